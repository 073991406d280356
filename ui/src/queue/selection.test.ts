import { expect, test } from "vitest";
import { among, arrive, only, step } from "./selection";

const LIST = [9, 4, 7, 2];
const [PLAIN, SHIFT, CTRL] = [{}, { shiftKey: true }, { ctrlKey: true }];

test("a range keeps its anchor, and Ctrl adds or takes one but never the last", () => {
  const range = arrive(only(7), LIST, 9, SHIFT);
  expect([range.ids, arrive(range, LIST, 2, SHIFT).ids, arrive(range, LIST, 2, PLAIN).ids]).toEqual([
    [9, 4, 7],
    [7, 2],
    [2],
  ]);
  expect([arrive(range, LIST, 4, CTRL).ids, arrive(only(4), LIST, 4, CTRL).ids]).toEqual([[9, 7], [4]]);
  expect(among(LIST, arrive(only(2), LIST, 9, CTRL).ids)).toEqual([9, 2]);
});

test("a step passes one neighbour, and stops at the ends", () => {
  expect([step(LIST, [7, 2], -1), step(LIST, [9], 1), step(LIST, [4, 7], 1)]).toEqual([
    { before: 4 },
    { before: 7 },
    "last",
  ]);
  expect([step(LIST, [9], -1), step(LIST, [2], 1), step(LIST, [], 1)]).toEqual([undefined, undefined, undefined]);
});
