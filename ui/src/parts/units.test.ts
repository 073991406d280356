import { expect, test } from "vitest";
import { bytes, fileName, milliseconds, score, seconds } from "./units";

test("units change where rounding would overflow them", () => {
  expect([999, 999_600, 67_300_000, 267_000_000].map(bytes)).toEqual(["999 B", "1.00 MB", "67.3 MB", "267 MB"]);
  expect([0.0123, 0.9999, 11.24].map(milliseconds)).toEqual(["12.3 µs", "1.00 ms", "11.2 ms"]);
  expect([6.14, 59.7, 7260].map((value) => seconds(value))).toEqual(["6.1 s", "1 min 00 s", "2 h 01 min"]);
});

test("a score keeps three figures however small it is", () => {
  const numbers = [0, 0.001234, -0.5, 41.23].map((value) => score(value, "number", 2));
  expect(numbers).toEqual(["0.00", "0.00123", "-0.500", "41.2"]);
});

test("a file's name is found on either system", () => {
  expect(["C:\\data\\dev.tsv", "/data/dev.tsv"].map(fileName)).toEqual(["dev.tsv", "dev.tsv"]);
});
