import { expect, test } from "vitest";
import { cutAt, type Piece, withChangesMarked } from "./marks";

const shown = (pieces: Piece[]) => pieces.map(({ text, mark }) => (mark ? `[${text}]` : text)).join("");

test("a span after an emoji lies where Python counted it", () => {
  expect(
    shown(
      cutAt(
        "😀 Ada met Bo",
        [2, 10].map((start) => ({ start, end: start + 3 })),
      ),
    ),
  ).toBe("😀 [Ada] met [Bo]");
});

test("only the words that differ are marked", () => {
  expect(shown(withChangesMarked("the cat sat down", "the hat sat"))).toBe("the [cat ]sat [down]");
});
