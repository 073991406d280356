import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useMemo, useRef } from "react";
import type { Overview } from "../engine/records";
import { BatchRow, JobRow } from "./JobRow";
import type { ListRow } from "./rows";
import { arrive, only, type Selection } from "./selection";
import type { Steering } from "./useSteering";

const ROW_HEIGHT = 76;
const MOVES: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -8,
  PageDown: 8,
  Home: -Infinity,
  End: Infinity,
};

interface Props {
  overview: Overview;
  listed: ListRow[];
  selection: Selection;
  steering: Steering;
  onSelect(selection: Selection): void;
  onOpen(id: number, isOpen: boolean): void;
}

/** Our own tree, because the component library's builds a node for every job before it shows the first. */
export function JobList({ overview, listed, selection, steering, onSelect, onOpen }: Props) {
  const ids = useMemo(() => listed.map(({ id }) => id), [listed]);
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: ids.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 3,
  });
  const selected = useMemo(() => new Set(selection.ids), [selection]);
  const cursor = ids.indexOf(selection.cursor ?? -1);
  const reveal = useEffectEvent((id?: number) => id !== undefined && cursor >= 0 && rows.scrollToIndex(cursor));
  useEffect(() => void reveal(selection.cursor), [selection.cursor]);

  function open({ id, parent = id }: ListRow, isOpen: boolean) {
    onOpen(parent, isOpen);
    // A row stays open while one of its runs is selected.
    if (!isOpen) onSelect(only(parent));
  }

  function onKeyDown(event: KeyboardEvent) {
    const row = listed[cursor];
    const move = MOVES[event.key];
    const next = move && ids[Math.min(Math.max(cursor + move, 0), ids.length - 1)];
    if (event.altKey && (move === 1 || move === -1)) steering.actions[move < 0 ? "up" : "down"].run?.();
    else if (next && event.ctrlKey && !event.shiftKey) onSelect({ ...selection, cursor: next });
    else if (next) onSelect(arrive(selection, ids, next, event));
    else if (event.key === " " && selection.cursor) onSelect(arrive(selection, ids, selection.cursor, event));
    else if (event.key === "a" && event.ctrlKey) onSelect({ ...selection, ids });
    else if (row && ["ArrowLeft", "ArrowRight"].includes(event.key)) open(row, event.key === "ArrowRight");
    else if (event.key === "Delete") steering.actions.delete.run?.();
    else if (event.key === "F2") steering.actions.rename.run?.();
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={scroller}
      className="jobs"
      role="tree"
      data-focus={2}
      aria-label="Jobs"
      aria-multiselectable
      aria-activedescendant={cursor < 0 ? undefined : `job-${selection.cursor}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const row = listed[index] as ListRow;
          const { id, runs, parent } = row;
          const isOpen = listed[index + 1]?.parent === id;
          const Chevron = isOpen ? ChevronDown : ChevronRight;
          return (
            // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list takes the keys.
            <div
              key={id}
              id={`job-${id}`}
              className={index === cursor ? "job-row cursor" : "job-row"}
              role="treeitem"
              aria-level={parent === undefined ? 1 : 2}
              aria-expanded={runs && isOpen}
              aria-selected={selected.has(id)}
              aria-posinset={index + 1}
              aria-setsize={ids.length}
              style={{ top: start }}
              onClick={(event) => onSelect(arrive(selection, ids, id, event))}
            >
              {runs && <Chevron className="opener quiet" size={16} aria-hidden onClick={() => open(row, !isOpen)} />}
              {id < 0 ? <BatchRow id={-id} overview={overview} /> : <JobRow row={row} />}
            </div>
          );
        })}
      </div>
    </div>
  );
}
