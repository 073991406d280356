import { useEffect, useRef, useState } from "react";

const PAUSE_MS = 1000;

/** Follows a value at most once a second, for a view that is costly to read again. */
export function useTick<T>(value: T): T {
  const [shown, setShown] = useState(value);
  const last = useRef(0);
  useEffect(() => {
    const timer = setTimeout(
      () => {
        last.current = Date.now();
        setShown(value);
      },
      Math.max(last.current + PAUSE_MS - Date.now(), 0),
    );
    return () => clearTimeout(timer);
  }, [value]);
  return shown;
}
