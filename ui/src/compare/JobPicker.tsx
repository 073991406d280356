import { useState } from "react";
import { Button, Input, SearchField } from "react-aria-components";
import type { Overview } from "../engine/records";
import { useJob, useJobIds } from "../engine/useJobs";
import { Sheet } from "../parts/Sheet";
import { Tick } from "../parts/Tick";
import { counted } from "../parts/units";

const AT_A_TIME = 60;

interface Props {
  overview: Overview;
  chosen: number[];
  onPick(jobs: number[]): void;
  onClose(): void;
}

export function JobPicker({ overview, chosen, onPick, onClose }: Props) {
  const [search, setSearch] = useState("");
  const [ticked, setTicked] = useState(chosen);
  const [shown, setShown] = useState(AT_A_TIME);
  const ids = useJobIds(overview, { statuses: ["completed"], search }).data ?? [];
  return (
    <Sheet title="Choose the jobs to compare" wide onClose={onClose}>
      <div className="wrapped">
        <SearchField aria-label="Search the jobs" value={search} onChange={setSearch} autoFocus>
          <Input placeholder="Search" />
        </SearchField>
        <Button isDisabled={ids.length === 0} onPress={() => setTicked([...new Set([...ticked, ...ids])])}>
          Tick all {ids.length.toLocaleString("en")}
        </Button>
        <Button isDisabled={ticked.length === 0} onPress={() => setTicked([])}>
          Tick none
        </Button>
      </div>
      <div className="job-ticks">
        {ids.length === 0 && <p className="quiet">No completed job {search ? "matches" : "is here yet"}.</p>}
        {ids.slice(0, shown).map((id) => (
          <Choice
            key={id}
            id={id}
            checked={ticked.includes(id)}
            onChange={(on) => setTicked(on ? [...ticked, id] : ticked.filter((it) => it !== id))}
          />
        ))}
        {ids.length > shown && <Button onPress={() => setShown(shown + AT_A_TIME)}>Show more</Button>}
      </div>
      <div className="buttons">
        <Button onPress={onClose}>Cancel</Button>
        <Button
          className="primary"
          onPress={() => {
            onPick(ticked.toSorted((a, b) => a - b));
            onClose();
          }}
        >
          Compare {counted(ticked.length, "job")}
        </Button>
      </div>
    </Sheet>
  );
}

function Choice({ id, checked, onChange }: { id: number; checked: boolean; onChange(on: boolean): void }) {
  const { data: job } = useJob(id);
  return (
    job && (
      <Tick checked={checked} onChange={onChange}>
        <strong className="one-line">{job.name}</strong>
        <span className="quiet figure">#{id}</span>
        <span className="quiet one-line">{job.summary?.replaceAll("`", "")}</span>
      </Tick>
    )
  );
}
