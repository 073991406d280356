import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { useAttempt } from "../parts/trouble";
import { counted } from "../parts/units";
import type { Intake } from "../queue/useIntake";
import { CatalogueSheet } from "./CatalogueSheet";
import { Rows } from "./Rows";
import { type LibraryEntry, shortProvider } from "./records";
import type { Desk } from "./useDraft";

interface Props {
  desk: Desk;
  intake: Intake;
  onClose(): void;
}

export function LibrarySheet({ desk, intake, onClose }: Props) {
  const attempt = useAttempt();
  const [search, setSearch] = useState("");
  const [doomed, setDoomed] = useState<number>();
  const [inCatalogue, setInCatalogue] = useState(false);
  const {
    data: entries,
    error,
    refetch,
  } = useQuery({
    queryKey: ["library", search],
    queryFn: () => commands.library(search),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const leaveTo = (action: () => Promise<unknown>) => () => {
    onClose();
    attempt(action);
  };
  const remove = async (id: number) => {
    await commands.removeEntry(id);
    if (desk.draft?.id === id) desk.change({ id: null });
    await refetch();
  };

  const row = ({ id, name, model, provider, passes, source }: LibraryEntry) => (
    <>
      <div className="row-text" title={source ?? undefined}>
        <p className="one-line">
          <strong>{name}</strong> <span className="quiet">{model}</span>
        </p>
        <p className="quiet one-line">
          {[shortProvider(provider), passes.join(" → ") || "Evaluation only"].join(" · ")}
        </p>
      </div>
      <Button aria-label={`Open ${name}`} onPress={leaveTo(async () => desk.open(await commands.openEntry(id)))}>
        Open
      </Button>
      <Button
        aria-label={`Queue ${name}`}
        onPress={leaveTo(async () => intake.takeDraft(await commands.openEntry(id)))}
      >
        Queue
      </Button>
      <Button
        className={doomed === id ? "bad" : "plain"}
        aria-label={doomed === id ? `Really remove ${name}` : `Remove ${name}`}
        onPress={() => (doomed === id ? attempt(() => remove(id)) : setDoomed(id))}
        onBlur={() => setDoomed(undefined)}
      >
        {doomed === id ? "Remove?" : <Trash2 size={14} aria-hidden />}
      </Button>
    </>
  );

  if (inCatalogue) return <CatalogueSheet desk={desk} onClose={onClose} />;
  return (
    <Sheet wide title="Library" onClose={onClose}>
      <input
        type="search"
        aria-label="Search the library"
        placeholder="Search by name, model, provider or pass"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
      {error && <Notice tone="error" problem={asProblem(error)} />}
      <Rows
        items={entries ?? []}
        keyOf={({ id }) => id}
        row={row}
        empty={search ? "No recipe matches." : "Recipes that you drop, open or save are kept here."}
      />
      <div className="sheet-foot">
        <span className="quiet figure">{entries && counted(entries.length, "recipe")}</span>
        <div className="buttons">
          <Button onPress={() => setInCatalogue(true)}>Public recipes…</Button>
          <Button onPress={leaveTo(intake.chooseFolder)}>Import a folder…</Button>
          <Button onPress={onClose}>Close</Button>
        </div>
      </div>
    </Sheet>
  );
}
