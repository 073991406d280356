import { expect, test } from "vitest";
import { rowsOf, runsOfSearches } from "./rows";

test("a search or a batch is one row, where its first job would be", () => {
  const groups = [
    { of: "search" as const, id: 1, runs: [2, 3, 9] },
    { of: "batch" as const, id: 1, runs: [5, 6] },
    { of: "batch" as const, id: 2, runs: [8] },
  ];
  const ids = (open: number) => rowsOf([3, 6, 4, 1, 5, 2], groups, ({ id }) => id === open).map(({ id }) => id);
  expect(ids(0)).toEqual([1, -1, 4]);
  expect(ids(1)).toEqual([1, 2, 3, -1, 4]);
  expect(ids(-1)).toEqual([1, -1, 5, 6, 4]);
});

test("the runs of a search count with it, and those of a batch by themselves", () => {
  const groups = [
    { of: "search" as const, id: 1, runs: [2, 3, 9] },
    { of: "batch" as const, id: 5, runs: [5, 6] },
  ];
  expect(runsOfSearches([1, 2, 3, 5, 6], groups)).toBe(2);
  expect(runsOfSearches([2, 5], groups)).toBe(0);
});
