import { expect, test } from "vitest";
import { sorted } from "./sorting";

test("what was not measured comes last in both directions, and is never taken for zero", () => {
  const values = [2, null, -1, 10];
  expect(sorted(values, false, (value) => value)).toEqual([-1, 2, 10, null]);
  expect(sorted(values, true, (value) => value)).toEqual([10, 2, -1, null]);
});

test("the numbers in names count as numbers", () => {
  expect(sorted(["int16", "int4", "int8"], false, (name) => name)).toEqual(["int4", "int8", "int16"]);
});
