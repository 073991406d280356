import { useState } from "react";
import { Input, Label, TextField } from "react-aria-components";
import { commands } from "../bindings";
import type { Job } from "../engine/records";
import { useJob } from "../engine/useJobs";
import { FormSheet } from "../parts/FormSheet";
import { TimeLimitField } from "../parts/TimeLimitField";
import { counted } from "../parts/units";
import { ReviewSheet } from "./ReviewSheet";
import type { Steering } from "./useSteering";

interface Props {
  ids: number[];
  first: Job;
  onClose(): void;
}

export function SteeringSheets({ steering: { question, dismiss } }: { steering: Steering }) {
  const { data: first } = useJob(question && "ids" in question ? question.ids[0] : undefined);
  if (question?.about === "retry") {
    return (
      <ReviewSheet
        reviews={question.reviews}
        onAnswer={({ recipes, trusted }) =>
          commands
            .retry(
              recipes.map(({ path }) => Number(path)),
              question.how,
              trusted,
            )
            .then(dismiss)
        }
        onClose={dismiss}
      />
    );
  }
  if (!question || !first || question.about === "repair") return null;
  const Ask = { name: Rename, limit: Limit, delete: Delete }[question.about];
  return <Ask ids={question.ids} first={first} onClose={dismiss} />;
}

function Rename({ first, onClose }: Props) {
  const [name, setName] = useState(first.name);
  return (
    <FormSheet title="Rename the job" verb="Rename" onSubmit={() => commands.rename(first.id, name)} onClose={onClose}>
      <TextField className="field" value={name} onChange={setName} autoFocus>
        <Label>Name</Label>
        <Input onFocus={(event) => event.target.select()} />
      </TextField>
    </FormSheet>
  );
}

function Limit({ ids, first, onClose }: Props) {
  const [seconds, setSeconds] = useState(first.time_limit_seconds);
  return (
    <FormSheet
      title={`Time limit for ${named(ids, first)}`}
      verb="Set"
      onSubmit={() => commands.limitTime(ids, seconds ?? 0)}
      onClose={onClose}
    >
      <TimeLimitField label="Minutes" seconds={seconds} onChange={setSeconds} autoFocus />
    </FormSheet>
  );
}

function Delete({ ids, first, onClose }: Props) {
  return (
    <FormSheet
      title={`Delete ${named(ids, first)}?`}
      verb="Delete"
      onSubmit={() => commands.deleteJobs(ids)}
      onClose={onClose}
    >
      <p>Models, logs and measurements go too, and cannot be brought back. Jobs that are pinned or at work stay.</p>
    </FormSheet>
  );
}

function named(ids: number[], first: Job): string {
  return ids.length === 1 ? first.name : counted(ids.length, "job");
}
