import { useQuery } from "@tanstack/react-query";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { Facts } from "../job/Facts";
import { CopyButton } from "../parts/CopyButton";
import { Sheet } from "../parts/Sheet";
import { useMenuEntries } from "./useMenu";

const OTHER_KEYS = {
  "Ctrl+S": "Save the model, the recipe or the batch file",
  "Ctrl+V": "Start a recipe from the clipboard: its text, a path or hf:org/name",
};

export function useAbout() {
  return useQuery({ queryKey: ["about"], queryFn: commands.about }).data;
}

export function AboutSheet({ onClose }: { onClose(): void }) {
  const found = useAbout();
  const facts = {
    "Olive Press": found?.about.version,
    Olive: found?.about.olive,
    "ONNX Runtime": found?.about.onnxruntime,
    PyTorch: found?.about.torch,
    uv: found?.about.uv,
    "Web view": found?.webview,
    System: found?.about.system,
    "Command line": found?.about.command_line,
    "Data folder": found?.about.data_folder.path,
  };
  const text = Object.entries(facts).map(([name, value]) => `${name}: ${value ?? ""}`);
  return (
    <Sheet title="About Olive Press" onClose={onClose}>
      <p>Makes models faster and smaller with Microsoft Olive, and measures what that costs in quality.</p>
      <Facts facts={facts} />
      <p className="quiet">
        The Python packages are those of the CPU environment. The licences of the parts that others made are in
        THIRD-PARTY-NOTICES.txt, which every package holds.
      </p>
      <div className="buttons">
        <CopyButton label="Copy" text={text.join("\n")} />
        <Button className="primary" autoFocus onPress={onClose}>
          Close
        </Button>
      </div>
    </Sheet>
  );
}

export function ShortcutsSheet({ onClose }: { onClose(): void }) {
  const inMenus = useMenuEntries().flatMap(({ keys, label }) => (keys ? [[keys, label.replace(/[&…]/g, "")]] : []));
  return (
    <Sheet title="Keyboard shortcuts" onClose={onClose}>
      <Facts facts={{ ...Object.fromEntries(inMenus), ...OTHER_KEYS }} />
      <div className="buttons">
        <Button className="primary" autoFocus onPress={onClose}>
          Close
        </Button>
      </div>
    </Sheet>
  );
}
