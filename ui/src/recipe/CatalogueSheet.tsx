import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { bytes, counted, fileName } from "../parts/units";
import { Activity, useActivity } from "../use/Activity";
import { Rows } from "./Rows";
import { awaitingACheck, type CatalogueEntry, shortProvider } from "./records";
import type { Desk } from "./useDraft";

const RUNS = {
  yes: ["Runs here", "good"],
  perhaps: ["May run here", "quiet"],
  elsewhere: ["Only builds here", "warn"],
  no: ["Does not run here", "bad"],
} as const;

export function CatalogueSheet({ desk, search = "", onClose }: { desk: Desk; search?: string; onClose(): void }) {
  const [words, setWords] = useState(search);
  const source = useQuery({ queryKey: ["catalogue"], queryFn: commands.catalogueSource, gcTime: 0 });
  const found = useQuery({
    queryKey: ["catalogue", source.data?.updated_at, words],
    queryFn: () => commands.searchCatalogue(words),
    enabled: Boolean(source.data),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const update = useMutation({
    async mutationFn(wanted?: "folder" | "any_file") {
      const [from] = wanted ? await commands.chooseFiles(wanted) : [null];
      if (from !== undefined) await commands.updateCatalogue(from);
      await source.refetch();
      if (from === null) check.mutate(awaitingACheck(await commands.searchCatalogue("")));
    },
  });
  const check = useMutation({ mutationFn: commands.checkCatalogue, onSettled: () => found.refetch() });
  const open = awaitingACheck(found.data ?? []);
  const [checked] = check.data?.length === 1 ? check.data : [];
  const [progress] = useActivity();
  const copy = useMutation({
    async mutationFn(name: string) {
      const [first] = await commands.copyCatalogueEntry(name);
      if (first) desk.open(await commands.openEntry(first.id));
      onClose();
    },
  });
  const error = update.error ?? copy.error ?? check.error ?? found.error ?? source.error;

  const row = ({ name, model, provider, precisions, runs, reason }: CatalogueEntry) => (
    <>
      <div className="row-text" title={`${name}\n${reason}`}>
        <p className="one-line">
          <strong>{model}</strong> <span className="quiet">{fileName(name)}</span>
        </p>
        <p className="quiet one-line">
          <span className={RUNS[runs][1]}>{RUNS[runs][0]}</span>
          {["", shortProvider(provider), ...precisions, reason].join(" · ").replace(/ · $/, "")}
        </p>
      </div>
      <Button aria-label={`Check ${name}`} isDisabled={check.isPending} onPress={() => check.mutate([name])}>
        Check
      </Button>
      <Button aria-label={`Copy and open ${name}`} isDisabled={copy.isPending} onPress={() => copy.mutate(name)}>
        Copy and open
      </Button>
    </>
  );

  return (
    <Sheet wide title="Microsoft's public recipes" onClose={onClose}>
      <input
        type="search"
        aria-label="Search the catalogue"
        placeholder="Search by model, task, provider, precision or pass"
        value={words}
        onChange={(event) => setWords(event.target.value)}
      />
      {error && <Notice tone="error" problem={asProblem(error)} />}
      <Rows
        items={found.data ?? []}
        keyOf={({ name }) => name}
        row={row}
        empty={source.data ? "No recipe matches." : "Download the catalogue once, and search it offline from then on."}
      />
      {check.isPending && <Activity {...progress} onCancel={commands.cancelOperation} />}
      {checked && <Notice tone="note" problem={described(checked)} />}
      <div className="sheet-foot">
        <span className="quiet one-line" role="status" title={source.data?.from}>
          {source.data &&
            [
              counted(found.data?.length ?? source.data.recipes, "recipe"),
              source.data.commit && `commit ${source.data.commit.slice(0, 7)}`,
              source.data.licence,
            ]
              .filter(Boolean)
              .join(" · ")}
        </span>
        <div className="buttons">
          {open.length > 0 && (
            <Button isDisabled={check.isPending} onPress={() => check.mutate(open)}>
              Check the {open.length} that may run
            </Button>
          )}
          <Button isDisabled={update.isPending} onPress={() => update.mutate("folder")}>
            Folder…
          </Button>
          <Button isDisabled={update.isPending} onPress={() => update.mutate("any_file")}>
            Archive…
          </Button>
          <Button isDisabled={update.isPending} onPress={() => update.mutate(undefined)}>
            {update.isPending ? "Updating…" : source.data ? "Update" : "Download"}
          </Button>
          <Button onPress={onClose}>Close</Button>
        </div>
      </div>
    </Sheet>
  );
}

function described(entry: CatalogueEntry) {
  const sizes = [
    entry.model_bytes !== null && `${bytes(entry.model_bytes)} to download for the model`,
    entry.packages_bytes ? `${bytes(entry.packages_bytes)} for packages` : null,
    entry.memory_bytes !== null && `at least ${bytes(entry.memory_bytes)} of memory`,
  ].filter(Boolean);
  const hint = [
    sizes.length > 0 && `Estimates: ${sizes.join(", ")}.`,
    entry.runs_code && "It runs code, which needs your consent.",
    entry.steps.length > 0 &&
      `It is one of ${entry.steps.length} steps, which are copied together. Queue them in their order.`,
  ];
  const message = `${fileName(entry.name)}: ${RUNS[entry.runs][0]}. ${entry.reason}`;
  return { code: entry.runs, message, hint: hint.filter(Boolean).join(" ") };
}
