import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { Setup } from "../engine/records";
import { useAttempt } from "../parts/trouble";
import { fileName } from "../parts/units";

export const AUTOMATIC: Setup = {
  requirements: null,
  ignore_requirements: false,
  extra_packages: [],
  python: null,
  gpu: null,
};

/** The environment and the GPU for new jobs. */
export function SetupPicker({ setup, onChange }: { setup: Setup; onChange(setup: Setup): void }) {
  const attempt = useAttempt();
  const gpus = useQuery({ queryKey: ["hardware"], queryFn: commands.hardware }).data?.gpus ?? [];
  const file = setup.python ?? setup.requirements;
  const kind = setup.python ? "python" : file ? "requirements" : setup.ignore_requirements ? "plain" : "automatic";
  const choose = async (chosen: string) => {
    const base = { ...AUTOMATIC, gpu: setup.gpu };
    if (chosen !== "python" && chosen !== "requirements") {
      return onChange({ ...base, ignore_requirements: chosen === "plain" });
    }
    const [path] = await commands.chooseFiles(chosen);
    if (path) onChange({ ...base, [chosen]: path });
  };

  return (
    <>
      <label className="tick">
        <span className="quiet">Environment</span>
        <select value={kind} onChange={({ target: { value } }) => attempt(() => choose(value))}>
          <option value="automatic">Automatic</option>
          <option value="plain">Ignore requirements files</option>
          <option value="requirements">From a requirements file…</option>
          <option value="python">My own Python…</option>
        </select>
      </label>
      {file && (
        <Button className="plain" aria-label={`Change ${file}`} onPress={() => attempt(() => choose(kind))}>
          <span title={file}>{fileName(file)}</span>
        </Button>
      )}
      {setup.extra_packages.length > 0 && (
        <Button
          className="plain"
          aria-label="Install no further packages"
          onPress={() => onChange({ ...setup, extra_packages: [] })}
        >
          With {setup.extra_packages.join(", ")}
          <X size={14} aria-hidden />
        </Button>
      )}
      {gpus.length > 1 && (
        <label className="tick">
          <span className="quiet">GPU</span>
          <select
            value={setup.gpu ?? ""}
            onChange={({ target: { value } }) => onChange({ ...setup, gpu: value === "" ? null : Number(value) })}
          >
            <option value="">Any</option>
            {gpus.map(({ index, name }) => (
              <option key={index} value={index}>
                {index}: {name}
              </option>
            ))}
          </select>
        </label>
      )}
    </>
  );
}
