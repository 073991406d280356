import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { type CodeKind, commands } from "../bindings";
import { asProblem, type Code } from "../engine/records";

const FILES: Partial<Record<CodeKind, string>> = { script: "Runs", importable: "Can import", requirements: "Installs" };

const OTHER_CODE: Partial<Record<CodeKind, string>> = {
  remote_code: "Code published with",
  pickle: "A pickled model, which can run code as it loads:",
  interpreter: "Another interpreter or container:",
  library: "A native library:",
};

/** The code that a recipe would run, with the text of each file that has any. */
export function CodeView({ code }: { code: Code }) {
  const files = code.items.filter(({ kind }) => kind in FILES);
  const [chosen, setChosen] = useState(files[0]?.name);
  const source = useQuery({
    queryKey: ["source", code.digest, chosen],
    queryFn: () => (chosen ? commands.sourceOf(chosen) : ""),
    // The text must stay the one that the digest stands for.
    staleTime: Number.POSITIVE_INFINITY,
  });

  return (
    <div className="field">
      {code.items.map(
        ({ kind, name }) =>
          kind in OTHER_CODE && (
            <p key={name}>
              {OTHER_CODE[kind]} <code>{name}</code>
            </p>
          ),
      )}
      {chosen && (
        <>
          <select aria-label="File to read" value={chosen} onChange={(event) => setChosen(event.target.value)}>
            {files.map(({ kind, name }) => (
              <option key={name} value={name}>
                {FILES[kind]} {name}
              </option>
            ))}
          </select>
          <textarea
            className="source"
            aria-label="The file's text"
            readOnly
            wrap="off"
            value={source.error ? asProblem(source.error).message : (source.data ?? "")}
          />
        </>
      )}
      <p className="quiet">
        It would run with your rights on this machine.{" "}
        {code.pinned
          ? "Your consent is remembered until any of it changes."
          : "It can change without notice, so your consent holds for this job only."}
      </p>
    </div>
  );
}
