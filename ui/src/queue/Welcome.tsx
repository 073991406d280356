import { useQuery } from "@tanstack/react-query";
import { FileDown, Play } from "lucide-react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { Notice } from "../parts/Notice";
import { bytes } from "../parts/units";

interface Props {
  onChoose(): void;
  onExample(name: string): void;
}

export function useExamples() {
  return useQuery({ queryKey: ["examples"], queryFn: commands.examples }).data ?? [];
}

export function Welcome({ onChoose, onExample }: Props) {
  return (
    <div className="welcome stack">
      <div className="drop-target">
        <FileDown size={28} strokeWidth={1.5} aria-hidden />
        <h2>Drop an Olive recipe here</h2>
        <p className="quiet">
          Its model is built, and then timed against the original. Drop your data with it to measure quality too.
        </p>
        <Button data-focus={1} onPress={onChoose}>
          Choose recipes…
        </Button>
      </div>
      <FirstDownload />
      <h2>Or try an example</h2>
      <Examples areSearches={false} onRun={onExample} />
    </div>
  );
}

export function Examples({ areSearches, onRun }: { areSearches: boolean; onRun(name: string): void }) {
  const examples = useExamples().filter(({ is_search }) => is_search === areSearches);
  return (
    <ul className="examples">
      {examples.map(({ name, title, description }) => (
        <li key={name}>
          <div>
            <strong>{title}</strong>
            <p className="quiet">{description}</p>
          </div>
          <Button aria-label={`Run: ${title}`} onPress={() => onRun(name)}>
            <Play size={13} aria-hidden />
            Run
          </Button>
        </li>
      ))}
    </ul>
  );
}

/** Until an environment has been built. */
export function FirstDownload() {
  const plan = useQuery({ queryKey: ["first-download"], queryFn: commands.firstDownload, gcTime: 0 }).data;
  if (!plan) return null;
  const size = `an estimated ${bytes(plan.download_bytes)} at most`;
  const message = `The first job downloads Olive, ONNX Runtime, PyTorch and what they need: ${size}, and Python if there is none.`;
  const hint = "That happens once. It goes in the data folder, which you can choose in the settings.";
  return <Notice tone="note" problem={{ code: "first-download", message, hint }} />;
}
