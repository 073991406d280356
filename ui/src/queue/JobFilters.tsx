import { Input, SearchField } from "react-aria-components";
import type { JobFilter } from "../engine/records";

export const VIEWS = {
  "All jobs": {},
  Unfinished: { statuses: ["queued", "setting_up", "running", "measuring"] },
  Completed: { statuses: ["completed"] },
  Degraded: { statuses: ["completed"], degraded: true },
  Failed: { statuses: ["failed"] },
  Interrupted: { statuses: ["interrupted"] },
  Cancelled: { statuses: ["cancelled"] },
  Pinned: { pinned: true },
} satisfies Record<string, Partial<JobFilter>>;

export interface Narrowing {
  search: string;
  view: keyof typeof VIEWS;
}

export const UNNARROWED: Narrowing = { search: "", view: "All jobs" };

export function JobFilters({ narrowing, onChange }: { narrowing: Narrowing; onChange(narrowing: Narrowing): void }) {
  return (
    <div className="job-filters">
      <SearchField
        aria-label="Search the jobs"
        value={narrowing.search}
        onChange={(search) => onChange({ ...narrowing, search })}
      >
        <Input placeholder="Search" />
      </SearchField>
      <select
        aria-label="Show"
        value={narrowing.view}
        onChange={({ target }) => onChange({ ...narrowing, view: target.value as Narrowing["view"] })}
      >
        {Object.keys(VIEWS).map((view) => (
          <option key={view}>{view}</option>
        ))}
      </select>
    </div>
  );
}
