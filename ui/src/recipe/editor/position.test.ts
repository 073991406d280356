import { expect, test } from "vitest";
import { positionAfter } from "./position";

test("a key and a value are told apart, whatever strings and comments hold", () => {
  const start = '{ "a": "{[,", // }\n "passes": { "q": { "type": "Rtn", "list": [1, 2], ';
  expect(positionAfter(start)).toMatchObject({ path: ["passes", "q"], key: undefined, siblings: { type: "Rtn" } });
  expect(positionAfter(`${start}"bits": `).key).toBe("bits");
  expect(positionAfter('{"target": {"accelerators": [{"execution_providers": ["a", ')).toMatchObject({
    path: ["target", "accelerators"],
    key: "execution_providers",
  });
});
