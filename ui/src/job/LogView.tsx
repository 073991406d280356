import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Button, Input, SearchField } from "react-aria-components";
import { commands } from "../bindings";
import type { LogFilter, LogPage } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Tick } from "../parts/Tick";
import { useAttempt } from "../parts/trouble";
import { counted, fileName } from "../parts/units";
import { useLog } from "./useLog";

const LINE_HEIGHT = 18;
/** Browsers lay out nothing much taller, so the scroll bar of a longer log moves it faster. */
const TALLEST = 16_000_000;
/** Lines are fetched in steps, with one step to spare on each side. */
const STEP = 40;
/** What is spared while it follows, when a flood replaces every line each time. */
const FEW = 8;
const LINES_ABOVE_A_JUMP = 3;
const UNFILTERED: LogFilter = { search: "", level: "info" };
const LEVELS = { info: "Everything", stage: "Stages and problems", warning: "Warnings and errors", error: "Errors" };
const TONES = { info: "", stage: "good", warning: "warn", error: "bad" };

export function LogView({ job }: { job: number }) {
  const attempt = useAttempt();
  const scroller = useRef<HTMLDivElement>(null);
  const [filter, setFilter] = useState(UNFILTERED);
  const [following, setFollowing] = useState(true);
  /** The line at the top of the view, with its fraction, and how far the box is scrolled for it. */
  const [view, setView] = useState({ line: 0, top: 0, height: 600 });
  const [jump, setJump] = useState<{ number: number; done?: boolean }>();
  const [saved, setSaved] = useState<string | null>(null);

  const from = following ? null : Math.max(Math.floor(view.line / STEP) - 1, 0) * STEP;
  const shown = Math.ceil(view.height / LINE_HEIGHT);
  const log = useLog(job, filter, from, following ? shown + FEW : Math.ceil(shown / STEP + 3) * STEP);
  const { lines = 0, matches = 0, first_error: firstError } = log.page?.extent ?? {};
  const height = Math.min(matches * LINE_HEIGHT, TALLEST);
  const scale = height < TALLEST ? 1 : (matches * LINE_HEIGHT - view.height) / (height - view.height);
  const isFlooded = following && log.isFlooded;
  const isFiltered = filter.search !== "" || filter.level !== "info";

  function look(box: HTMLDivElement) {
    const seen = { line: (box.scrollTop * scale) / LINE_HEIGHT, top: box.scrollTop, height: box.clientHeight };
    if (seen.line !== view.line || seen.top !== view.top || seen.height !== view.height) setView(seen);
  }
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box) return;
    if (following) box.scrollTop = box.scrollHeight;
    else if (jump && !jump.done && log.filter === filter) {
      box.scrollTop = ((jump.number - 1 - LINES_ABOVE_A_JUMP) * LINE_HEIGHT) / scale;
      setJump({ ...jump, done: true });
    }
    look(box);
  });
  function goTo(number: number) {
    setFilter(UNFILTERED);
    setFollowing(false);
    setJump({ number });
  }

  return (
    <div className="log-frame">
      <div className="log-tools">
        <SearchField
          className="log-search"
          aria-label="Search the log"
          value={filter.search}
          onChange={(search) => setFilter({ ...filter, search })}
        >
          <Input placeholder="Search" />
        </SearchField>
        <select
          aria-label="Level"
          value={filter.level}
          onChange={({ target }) => setFilter({ ...filter, level: target.value as LogFilter["level"] })}
        >
          {Object.entries(LEVELS).map(([level, label]) => (
            <option key={level} value={level}>
              {label}
            </option>
          ))}
        </select>
        <Tick checked={following} onChange={setFollowing}>
          Follow
        </Tick>
        <div className="buttons">
          {firstError && <Button onPress={() => goTo(firstError)}>First error</Button>}
          <Button isDisabled={lines === 0} onPress={() => attempt(() => commands.saveLog(job).then(setSaved))}>
            Save the log…
          </Button>
        </div>
      </div>
      {log.problem && <Notice tone="error" problem={log.problem} />}
      <div
        ref={scroller}
        className="log"
        role="log"
        aria-label="Log"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it must take focus to be scrolled from the keyboard.
        tabIndex={0}
        onScroll={({ currentTarget: box }) => {
          // Not for our own scrolling, nor for a move sideways.
          if (box.scrollTop !== view.top)
            setFollowing(box.scrollHeight - box.scrollTop - box.clientHeight < LINE_HEIGHT);
          look(box);
        }}
      >
        <div style={{ height }}>
          {log.page && (
            <div className="log-lines" style={{ top: view.top + (log.page.from - view.line) * LINE_HEIGHT }}>
              {[...log.page.lines.entries()].map(([place, line]) => (
                <Line
                  // In a flood it is far cheaper to change the rows' text than to make them again.
                  key={isFlooded ? `row ${place}` : line.number}
                  line={line}
                  search={filter.search}
                  isMarked={line.number === jump?.number}
                  onShow={isFiltered ? goTo : undefined}
                />
              ))}
            </div>
          )}
        </div>
      </div>
      <p className="quiet figure log-count" role="status">
        {isFiltered && `${matches.toLocaleString("en")} of `}
        {log.page && counted(lines, "line")}
        {isFiltered && matches > 0 && ". Click a number to see that line in its place."}
        {saved && ` · Saved as ${fileName(saved)}`}
      </p>
    </div>
  );
}

interface LineProps {
  line: LogPage["lines"][number];
  search: string;
  isMarked: boolean;
  onShow?(number: number): void;
}

function Line({ line: { number, level, text }, search, isMarked, onShow }: LineProps) {
  return (
    <div className={`log-line ${TONES[level]}`} aria-current={isMarked || undefined}>
      {onShow ? (
        <button type="button" className="log-number" onClick={() => onShow(number)}>
          {number}
        </button>
      ) : (
        <span className="log-number">{number}</span>
      )}
      {highlighted(text, search)}
    </div>
  );
}

function highlighted(text: string, search: string): ReactNode {
  const at = search ? text.toLowerCase().indexOf(search.toLowerCase()) : -1;
  if (at < 0) return text;
  return (
    <>
      {text.slice(0, at)}
      <mark>{text.slice(at, at + search.length)}</mark>
      {text.slice(at + search.length)}
    </>
  );
}
