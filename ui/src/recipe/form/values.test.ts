import { expect, test } from "vitest";
import { toJson, toTyped } from "./values";

const taking = (...accepts) => ({ accepts });
const text = taking({ kind: "string" });
const number = taking({ kind: "number" });
const names = taking({ kind: "list", items: [{ kind: "string" }] });

test("what is typed becomes the parameter's type", () => {
  expect(toJson("1.0", number)).toBe("1.0");
  expect(toJson("1.0", text)).toBe('"1.0"');
  expect(toJson("many", number)).toBe('"many"');
  expect(toJson("MatMul, 7,", names)).toBe('["MatMul","7"]');
  expect(toJson('["a,b"]', names)).toBe('["a,b"]');
  expect(toJson(" ", text)).toBeUndefined();
});

test("what is shown reads back as the same value", () => {
  for (const parameter of [text, number, names, undefined]) {
    for (const json of ['"7"', '"a b"', '""', '"[1]"', '["a"]', '{"1":2}']) {
      expect(toJson(toTyped(json, parameter), parameter)).toBe(json);
    }
  }
});
