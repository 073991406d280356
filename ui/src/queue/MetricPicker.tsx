import { useMutation, useQuery } from "@tanstack/react-query";
import { FunctionSquare, X } from "lucide-react";
import { useState } from "react";
import { Button, Input, Label, TextField } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { useAttempt } from "../parts/trouble";
import { fileName } from "../parts/units";
import { CodeView } from "./CodeView";

interface Props {
  metric: string | null;
  onChange(metric: string | null): void;
}

/** The user's own metric. It is chosen only once they have consented to its code. */
export function MetricPicker({ metric, onChange }: Props) {
  const [isChoosing, setChoosing] = useState(false);
  if (metric) {
    return (
      <span className="data-file" title={metric}>
        <FunctionSquare size={14} aria-hidden />
        <span className="one-line">{fileName(metric)}</span>
        <Button className="plain" aria-label="Use no metric of my own" onPress={() => onChange(null)}>
          <X size={14} aria-hidden />
        </Button>
      </span>
    );
  }
  return (
    <>
      <Button className="plain" onPress={() => setChoosing(true)}>
        <FunctionSquare size={14} aria-hidden />
        Own metric
      </Button>
      {isChoosing && <MetricSheet onChoose={onChange} onClose={() => setChoosing(false)} />}
    </>
  );
}

/** It holds no form, since it opens over sheets whose own forms would be submitted with it. */
function MetricSheet({ onChoose, onClose }: { onChoose(file: string): void; onClose(): void }) {
  const attempt = useAttempt();
  const [file, setFile] = useState("");
  const review = useQuery({
    queryKey: ["metric", file],
    queryFn: () => commands.reviewMetric(file),
    enabled: file !== "",
    gcTime: 0,
  });
  const code = review.data;
  const use = useMutation({
    mutationFn: async () => code && (await commands.trustMetric(file, code.digest)),
    onSuccess: () => {
      onClose();
      onChoose(file);
    },
    onError: () => review.refetch(),
    networkMode: "always",
  });
  const error = use.error ?? review.error;
  return (
    <Sheet title="Judge by your own metric" onClose={onClose}>
      <div className="stack">
        <p className="quiet">
          It becomes the main score. The file defines <code>metric(predictions, labels)</code>, which returns a number,
          and sets <code>NAME</code> and <code>HIGHER_IS_BETTER</code>.
        </p>
        <TextField className="field" value={file} onChange={setFile}>
          <Label>A Python file</Label>
          <Input autoFocus spellCheck={false} />
        </TextField>
        <div className="wrapped">
          <Button onPress={() => attempt(async () => setFile((await commands.chooseFiles("any_file"))[0] ?? file))}>
            Browse…
          </Button>
        </div>
        {code && <CodeView key={code.digest} code={code} />}
        {error && <Notice tone="warning" problem={asProblem(error)} />}
        <div className="buttons">
          <Button onPress={onClose}>Cancel</Button>
          <Button className="primary" isDisabled={!review.isSuccess || use.isPending} onPress={() => use.mutate()}>
            {code ? "Trust and use it" : "Use it"}
          </Button>
        </div>
      </div>
    </Sheet>
  );
}
