import { useState } from "react";
import { commands } from "../bindings";
import type { DataChoice, Job } from "../engine/records";
import { FormSheet } from "../parts/FormSheet";
import { useAttempt } from "../parts/trouble";
import { counted, fileName } from "../parts/units";
import { DataPicker } from "../queue/DataPicker";
import { useOwnDrop } from "../queue/useDrop";
import { dataAt } from "../queue/useIntake";

interface Props {
  job: Job;
  onQueued(id: number): void;
  onClose(): void;
}

export function MoreDataSheet({ job, onQueued, onClose }: Props) {
  const [data, setData] = useState<DataChoice | null>(null);
  const attempt = useAttempt();
  const take = (file: DataChoice) => attempt(() => commands.withColumnsOf(job.id, file).then(setData));
  useOwnDrop("Drop the data to search on", ([path]) => path && take(dataAt(path)), { takesAll: true });
  const had = job.options.data;
  const search = () => commands.searchAgain(job.id, null, data).then(onQueued);
  return (
    <FormSheet title="Search again on more data" verb="Search" isIncomplete={!data} onSubmit={search} onClose={onClose}>
      <p className="quiet">
        {had ? `This search had ${counted(had.rows, "row")} from ${fileName(had.path)}.` : "This search had no data."}{" "}
        The new one has the same model, goal and limits. Drop its data here, or choose it.
      </p>
      <div className="wrapped">
        <DataPicker data={data} onChange={(chosen) => (chosen && !data ? take(chosen) : setData(chosen))} />
      </div>
    </FormSheet>
  );
}
