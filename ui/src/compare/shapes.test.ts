import { expect, test } from "vitest";
import { shapesIn } from "./shapes";

test("shapes are read as people type them, and anything else is refused", () => {
  expect(shapesIn(" input_ids = 1×128, width=224 ")).toEqual({ input_ids: [1, 128], width: [224] });
  expect(shapesIn("")).toEqual({});
  for (const text of ["128", "x=1x", "x=-1", "x=1.5"]) expect(() => shapesIn(text)).toThrow();
});
