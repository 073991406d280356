import { useState } from "react";
import { Button, Input, Label, TextField } from "react-aria-components";
import { Sheet } from "../parts/Sheet";

interface Props {
  onChoose(name: string): void;
  onClose(): void;
}

/** It holds no form, since it opens over sheets whose own forms would be submitted with it. */
export function HubDataSheet({ onChoose, onClose }: Props) {
  const [name, setName] = useState("");
  const [split, setSplit] = useState("");
  const choose = () => {
    onClose();
    onChoose(["hf", name.trim().replace(/^hf:/, ""), split.trim()].filter(Boolean).join(":"));
  };
  return (
    <Sheet title="A data set on Hugging Face" onClose={onClose}>
      <div className="stack">
        <p className="quiet">
          Write it as <code>org/name</code>, or as <code>org/name/subset</code> if it has several subsets.
        </p>
        <TextField className="field" value={name} onChange={setName}>
          <Label>Data set</Label>
          <Input autoFocus spellCheck={false} />
        </TextField>
        <TextField className="field" value={split} onChange={setSplit}>
          <Label>Split</Label>
          <Input spellCheck={false} placeholder="validation" />
        </TextField>
        <div className="buttons">
          <Button onPress={onClose}>Cancel</Button>
          <Button className="primary" isDisabled={name.trim() === ""} onPress={choose}>
            Use it
          </Button>
        </div>
      </div>
    </Sheet>
  );
}
