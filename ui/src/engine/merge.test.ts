import { expect, test } from "vitest";
import { merge } from "./merge";

const at = (revision, ...jobs) => ({ revision, jobs: jobs.map(([id, status]) => ({ id, status })) });

test("a batch replaces changed jobs and adds new ones in order", () => {
  const merged = merge(at(4, [1, "running"], [2, "queued"]), at(7, [3, "queued"], [1, "completed"]));
  expect(merged).toEqual(at(7, [1, "completed"], [2, "queued"], [3, "queued"]));
});

test("a batch from before the history was loaded does not turn it back", () => {
  const history = at(7, [1, "completed"]);
  expect(merge(history, at(5, [1, "running"]))).toBe(history);
});
