import "./use.css";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem } from "../engine/records";
import { CopyButton } from "../parts/CopyButton";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { bytes, counted } from "../parts/units";
import { useShortcut } from "../parts/useShortcut";
import { Activity, useActivity } from "./Activity";

type Among = Parameters<typeof commands.saveModel>[1];

/** Asks for a folder, and saves a job's model there. Its `sheet` shows how that goes. */
export function useSaving() {
  const [activity, forget] = useActivity();
  const saving = useMutation({
    mutationFn: ([id, among]: [number, Among]) => commands.saveModel(id, among),
    onMutate: forget,
    networkMode: "always",
  });
  const { data: saved, error, reset } = saving;
  const close = (
    <Button className="primary" autoFocus onPress={reset}>
      Close
    </Button>
  );
  const sheet = saved ? (
    <Sheet title="The model is saved" wide onClose={reset}>
      <p>
        <code className="path">{saved.folder}</code> holds {counted(saved.files.length + 1, "file")}, of{" "}
        {bytes(saved.files.reduce((sum, file) => sum + file.size_bytes, 0))}. Its README.md is the model card.
      </p>
      {saved.notes.map((note) => (
        <Notice key={note.message} tone="warning" problem={note} />
      ))}
      {saved.commands.length > 0 && <p>To run it, in that folder:</p>}
      {saved.commands.length > 0 && <pre className="command">{saved.commands.join("\n")}</pre>}
      <div className="buttons">
        {saved.commands.length > 0 && <CopyButton label="Copy the commands" text={saved.commands.join("\n")} />}
        {close}
      </div>
    </Sheet>
  ) : error && asProblem(error).code !== "cancelled" ? (
    <Sheet title="The model was not saved" onClose={reset}>
      <Notice tone="error" problem={asProblem(error)} />
      <div className="buttons">{close}</div>
    </Sheet>
  ) : (
    saving.isPending &&
    activity && (
      <Sheet title="Saving the model" onClose={commands.cancelOperation}>
        <Activity {...activity} onCancel={commands.cancelOperation} />
      </Sheet>
    )
  );
  return { save: (id: number, among: Among = null) => saving.mutate([id, among]), sheet };
}

export function SaveButton({ job }: { job: number }) {
  const { save, sheet } = useSaving();
  useShortcut("s", () => save(job));
  return (
    <>
      <Button className="primary" onPress={() => save(job)}>
        <Download size={14} aria-hidden />
        Save…
      </Button>
      {sheet}
    </>
  );
}
