import type { ReactNode } from "react";
import { Meter } from "../parts/Meter";
import { percent } from "../parts/units";
import { cutAt, type Piece, type Span, withChangesMarked } from "./marks";

interface Scored {
  label: string;
  score: number | null;
}

/** A line of `predict.py`. Its keys say what kind it is. */
export interface Answer extends Partial<Span> {
  classes?: Scored[];
  labels?: string[];
  entities?: Span[];
  answer?: string;
  text?: string;
  ranking?: number[];
  scores?: (number | null)[];
  boxes?: (Scored & { box: number[] })[];
  size?: number[];
}

interface Props {
  answer: Answer;
  other?: Answer;
  inWords: string;
  texts: string[];
  picture: string | null;
}

/** The context that is shown on each side of an answer, in letters. */
const AROUND = 240;

export function AnswerView({ answer, other, inWords, texts, picture }: Props): ReactNode {
  const { classes, labels, entities, start = 0, end = 0, ranking, scores, boxes, size } = answer;
  if (classes) {
    return (
      <ul className="scored">
        {[...classes.entries()].map(([place, { label, score }]) => (
          <li key={place} className={(labels ? labels.includes(label) : place === 0) ? "chosen" : "quiet"}>
            <span className="one-line" title={label}>
              {label}
            </span>
            <Meter done={score ?? 0} label={`The score of ${label}`} />
            <span className="figure">{score == null ? "NaN" : percent(score)}</span>
          </li>
        ))}
      </ul>
    );
  }
  if (entities) return <Marked pieces={cutAt(texts.join(" "), entities)} />;
  if (answer.answer) {
    const [letters, from] = [Array.from(texts.at(-1) ?? ""), Math.max(start - AROUND, 0)];
    const near = letters.slice(from, end + AROUND).join("") + (end + AROUND < letters.length ? "…" : "");
    return <Marked before={from > 0 ? "…" : ""} pieces={cutAt(near, [{ start: start - from, end: end - from }])} />;
  }
  if (answer.text) return <Marked pieces={withChangesMarked(answer.text, other?.text ?? answer.text)} />;
  if (ranking) {
    return (
      <ol className="scored">
        {ranking.map((at) => (
          <li key={at}>
            <span className="passage">{texts[at + 1]}</span>
            <span className="figure">{scores?.[at]?.toFixed(3) ?? "NaN"}</span>
          </li>
        ))}
      </ol>
    );
  }
  if (boxes && size && picture) {
    const share = (length: number, axis: number) => `${(100 * length) / (size[axis] ?? 1)}%`;
    return (
      <figure className="boxed">
        <div>
          <img src={picture} alt="The input" />
          {[...boxes.entries()].map(
            ([
              place,
              {
                label,
                score,
                box: [left = 0, top = 0, right = 0, bottom = 0],
              },
            ]) => (
              <div
                key={place}
                className="box"
                style={{
                  left: share(left, 0),
                  top: share(top, 1),
                  width: share(right - left, 0),
                  height: share(bottom - top, 1),
                }}
              >
                <small>
                  {label} {percent(score ?? 0, 0)}
                </small>
              </div>
            ),
          )}
        </div>
        <figcaption>{inWords}</figcaption>
      </figure>
    );
  }
  return <p className="marked">{inWords}</p>;
}

function Marked({ pieces, before }: { pieces: Piece[]; before?: string }) {
  return (
    <p className="marked">
      {before}
      {pieces.map(({ at, text, mark }) =>
        mark ? (
          <mark key={at}>
            {text}
            {mark.label && <small>{mark.label}</small>}
          </mark>
        ) : (
          text
        ),
      )}
    </p>
  );
}
