import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { Button } from "react-aria-components";
import { Notice } from "../parts/Notice";
import { useLog } from "./useLog";

const LINE_HEIGHT = 18;

export function LogView({ job }: { job: number }) {
  const { lines, clipped, problem } = useLog(job);
  const scroller = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const rows = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 30,
  });
  useLayoutEffect(() => {
    if (following && lines.length > 0 && scroller.current) scroller.current.scrollTop = scroller.current.scrollHeight;
  }, [following, lines]);

  return (
    <div className="log-frame">
      {problem && <Notice tone="error" problem={problem} />}
      {clipped && <p className="quiet">This is the end of a long log. The job's folder has all of it.</p>}
      <div
        ref={scroller}
        className="log"
        role="log"
        aria-label="Log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it must take focus to be scrolled from the keyboard.
        tabIndex={0}
        onScroll={({ currentTarget: box }) =>
          setFollowing(box.scrollHeight - box.scrollTop - box.clientHeight < 2 * LINE_HEIGHT)
        }
      >
        {lines.length === 0 && <span className="quiet">Nothing has been logged yet.</span>}
        <div style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index, start }) => (
            <div key={index} className={`log-line ${tone(lines[index] ?? "")}`} style={{ top: start }}>
              {lines[index]}
            </div>
          ))}
        </div>
      </div>
      {!following && (
        <Button className="to-end" onPress={() => setFollowing(true)}>
          <ArrowDown size={13} aria-hidden />
          Latest
        </Button>
      )}
    </div>
  );
}

function tone(line: string): string {
  const start = line.slice(0, 200);
  if (/\[(ERROR|CRITICAL)\]|^Traceback|^[\w.]*Error\b|^\[Olive Press\] Error/.test(start)) return "bad";
  if (/WARNING|\wWarning:/.test(start)) return "warn";
  return start.startsWith("[Olive Press]") ? "good" : "";
}
