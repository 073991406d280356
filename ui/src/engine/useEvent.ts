import type { EventCallback, UnlistenFn } from "@tauri-apps/api/event";
import { useEffect, useEffectEvent } from "react";

interface Source<T> {
  listen(callback: EventCallback<T>): Promise<UnlistenFn>;
}

/** Handles an event for as long as the component is shown. */
export function useEvent<T>(source: Source<T>, handle: (payload: T) => void): void {
  const onEvent = useEffectEvent(handle);
  useEffect(() => {
    const listening = source.listen((event) => onEvent(event.payload));
    return () => void listening.then((stop) => stop());
  }, [source]);
}
