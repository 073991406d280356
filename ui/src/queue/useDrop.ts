import { type EventCallback, listen, TauriEvent } from "@tauri-apps/api/event";
import { useEffect, useEffectEvent, useState } from "react";
import { useEvent } from "../engine/useEvent";

function source<T>(name: TauriEvent) {
  return { listen: (callback: EventCallback<T>) => listen(name, callback) };
}

const entered = source<{ paths: string[] }>(TauriEvent.DRAG_ENTER);
const left = source(TauriEvent.DRAG_LEAVE);
const dropped = source<{ paths: string[] }>(TauriEvent.DRAG_DROP);

/** These are for the queue, unless a dialog is asking for a file. */
const FOR_THE_QUEUE = /\.(jsonc?|ya?ml|onnx)$/i;

/** A view that takes dropped files itself for as long as it is shown. */
let taker: { invitation: string; takesAll: boolean; take(paths: string[]): void } | undefined;

const takerOf = (paths: string[]) =>
  taker?.takesAll || !paths.some((path) => FOR_THE_QUEUE.test(path)) ? taker : undefined;

/** Takes files that are dropped on the window. While some are held over it, it gives the words to show. */
export function useDrop(invitation: string, onDrop: (paths: string[]) => void): string | undefined {
  const [shown, setShown] = useState<string>();
  useEvent(entered, ({ paths }) => setShown(paths.length > 0 ? (takerOf(paths)?.invitation ?? invitation) : undefined));
  useEvent(left, () => setShown(undefined));
  useEvent(dropped, ({ paths }) => {
    setShown(undefined);
    if (paths.length > 0) (takerOf(paths)?.take ?? onDrop)(paths);
  });
  return shown;
}

export function useOwnDrop(invitation: string, onDrop: (paths: string[]) => void, { takesAll = false } = {}): void {
  const take = useEffectEvent(onDrop);
  useEffect(() => {
    const behind = taker;
    taker = { invitation, takesAll, take: (paths) => take(paths) };
    return () => {
      taker = behind;
    };
  }, [invitation, takesAll]);
}
