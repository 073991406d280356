import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef } from "react";

const HEIGHT = 52;

interface Props<T> {
  items: T[];
  keyOf(item: T): string | number;
  row(item: T): ReactNode;
  empty: string;
}

/** A list of two-line rows, of which only those in sight are drawn. */
export function Rows<T>({ items, keyOf, row, empty }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => HEIGHT,
    overscan: 8,
  });
  return (
    <div className="rows" ref={scroller}>
      {items.length === 0 && <p className="quiet">{empty}</p>}
      <ul style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <li key={keyOf(items[index] as T)} style={{ top: start, height: HEIGHT }}>
            {row(items[index] as T)}
          </li>
        ))}
      </ul>
    </div>
  );
}
