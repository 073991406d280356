import { useState } from "react";
import { Button, Input, Label, TextField } from "react-aria-components";
import { commands } from "../bindings";
import { FormSheet } from "../parts/FormSheet";
import { useAttempt } from "../parts/trouble";

export function DataFolderSheet({ onClose }: { onClose(): void }) {
  const attempt = useAttempt();
  const [folder, setFolder] = useState("");
  const browse = async () => setFolder((await commands.chooseFiles("folder"))[0] ?? folder);
  return (
    <FormSheet
      title="Use another data folder"
      verb="Use it and restart"
      onSubmit={() => commands.chooseDataFolder(folder.trim() || null)}
      onClose={onClose}
    >
      <p className="quiet">
        Jobs, environments and settings are kept there from now on. What the present folder holds stays in it, and is
        back when you choose it again.
      </p>
      <TextField className="field" value={folder} onChange={setFolder}>
        <Label>Folder (empty: the usual one)</Label>
        <Input autoFocus />
      </TextField>
      <div>
        <Button onPress={() => attempt(browse)}>Browse…</Button>
      </div>
    </FormSheet>
  );
}
