import { type EventCallback, listen, TauriEvent } from "@tauri-apps/api/event";
import { useState } from "react";
import { useEvent } from "../engine/useEvent";

function source<T>(name: TauriEvent) {
  return { listen: (callback: EventCallback<T>) => listen(name, callback) };
}

const entered = source<{ paths: string[] }>(TauriEvent.DRAG_ENTER);
const left = source(TauriEvent.DRAG_LEAVE);
const dropped = source<{ paths: string[] }>(TauriEvent.DRAG_DROP);

/** Takes files that are dropped on the window, and says whether some are being held over it. */
export function useDrop(onDrop: (paths: string[]) => void): boolean {
  const [over, setOver] = useState(false);
  useEvent(entered, ({ paths }) => setOver(paths.length > 0));
  useEvent(left, () => setOver(false));
  useEvent(dropped, ({ paths }) => {
    setOver(false);
    if (paths.length > 0) onDrop(paths);
  });
  return over;
}
