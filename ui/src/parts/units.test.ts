import { expect, test } from "vitest";
import { bytes, fileName, milliseconds, seconds } from "./units";

test("units change where rounding would overflow them", () => {
  expect([999, 999_600, 67_300_000, 267_000_000].map(bytes)).toEqual(["999 B", "1.00 MB", "67.3 MB", "267 MB"]);
  expect([0.0123, 0.9999, 11.24].map(milliseconds)).toEqual(["12.3 µs", "1.00 ms", "11.2 ms"]);
  expect([6.14, 59.7, 7260].map((value) => seconds(value))).toEqual(["6.1 s", "1 min 00 s", "2 h 01 min"]);
});

test("a file's name is found on either system", () => {
  expect(["C:\\data\\dev.tsv", "/data/dev.tsv"].map(fileName)).toEqual(["dev.tsv", "dev.tsv"]);
});
