import "./shell.css";
import { ChartScatter, Cpu, FileSliders, Gauge, Layers, ListOrdered, Search, Settings2, X } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "react-aria-components";
import icon from "../../../src-tauri/icons/icon.svg";
import { BatchesScreen } from "../batches/BatchesScreen";
import { useBatchFile } from "../batches/useBatchFile";
import { type Action, commands, events } from "../bindings";
import { CompareScreen } from "../compare/CompareScreen";
import { useComparing } from "../compare/useComparing";
import { asProblem, type Problem } from "../engine/records";
import { useEvent } from "../engine/useEvent";
import { useOverview } from "../engine/useOverview";
import { type Errand, MachineScreen } from "../machine/MachineScreen";
import { OptimizeScreen } from "../optimize/OptimizeScreen";
import { useSearchForm } from "../optimize/useSearchForm";
import { Notice } from "../parts/Notice";
import { ReportTrouble } from "../parts/trouble";
import { QueueScreen } from "../queue/QueueScreen";
import { only } from "../queue/selection";
import { useIntake } from "../queue/useIntake";
import { IntakeSheets } from "../recipe/intake/IntakeSheets";
import { RecipeScreen } from "../recipe/RecipeScreen";
import { useDraft } from "../recipe/useDraft";
import { ClosingSheet } from "./ClosingSheet";
import { DataFolderSheet } from "./DataFolderSheet";
import { AboutSheet, ShortcutsSheet } from "./HelpSheets";
import { Palette } from "./Palette";
import { SettingsSheet } from "./SettingsSheet";
import { useFocusKeeper } from "./useFocusKeeper";
import { useMenu } from "./useMenu";

const PLACES = [
  { name: "Optimize", Icon: Gauge },
  { name: "Queue", Icon: ListOrdered },
  { name: "Recipe", Icon: FileSliders },
  { name: "Batches", Icon: Layers },
  { name: "Compare", Icon: ChartScatter },
  { name: "Machine", Icon: Cpu },
] as const;

type Place = (typeof PLACES)[number]["name"];

export function Shell() {
  const { overview, problem } = useOverview();
  const [trouble, setTrouble] = useState<Problem>();
  const [sheet, setSheet] = useState<"Settings" | "Shortcuts" | "About" | "DataFolder" | "Palette">();
  const close = () => setSheet(undefined);
  const unfinished = overview ? overview.queue.queued + overview.queue.active : 0;
  const [place, setPlace] = useState<Place>();
  // It opens on what the user came for, which is the work that they left running if there is any.
  if (overview && !place) setPlace(unfinished > 0 ? "Queue" : "Optimize");
  useFocusKeeper(place ?? "");
  const [selection, setSelection] = useState(only(undefined));
  const [errand, setErrand] = useState<Errand>();
  const desk = useDraft();
  const comparing = useComparing(() => setPlace("Compare"));
  const batchFile = useBatchFile(() => setPlace("Batches"));
  function show(id?: number) {
    setSelection(only(id));
    setPlace("Queue");
  }
  const form = useSearchForm(show);
  const intake = useIntake({
    onBatchFile: batchFile.read,
    onExports: comparing.addExports,
    isEditing: place === "Recipe",
    isOptimizing: place === "Optimize",
    onSearch(given) {
      form.change(given);
      setPlace("Optimize");
    },
    onQueued: ([first]) => show(first),
    onDraft(draft) {
      desk.open(draft);
      setPlace("Recipe");
    },
    onImported() {
      desk.setInLibrary(true);
      setPlace("Recipe");
    },
  });
  useEvent(events.trouble, setTrouble);
  useMenu((action) => void carryOut(action)?.catch((thrown) => setTrouble(asProblem(thrown))));
  function carryOut(action: Action): Promise<unknown> | undefined {
    const tasks: Partial<Record<Action, () => Promise<unknown>>> = {
      AddRecipes: intake.choose,
      AddFolder: intake.chooseFolder,
      Start: commands.startQueue,
      Halt: commands.haltQueue,
      Stop: commands.stopQueue,
    };
    if (action === "Settings" || action === "Shortcuts" || action === "About" || action === "Palette") setSheet(action);
    setPlace(PLACES.find(({ name }) => name === action)?.name ?? place);
    return tasks[action]?.();
  }
  const theme = overview?.settings.theme ?? "system";
  useEffect(() => document.documentElement.setAttribute("data-theme", theme), [theme]);

  return (
    <ReportTrouble value={setTrouble}>
      <div className="shell">
        <nav className="sidebar" aria-label="Places">
          <div className="brand">
            <img src={icon} alt="" width={22} height={22} />
            Olive Press
          </div>
          {PLACES.map(({ name, Icon }) => (
            <Button
              key={name}
              className="plain place"
              aria-current={name === place ? "page" : undefined}
              onPress={() => setPlace(name)}
            >
              <Icon size={16} aria-hidden />
              {name}
              {name === "Queue" && unfinished > 0 && <span className="count figure">{unfinished}</span>}
            </Button>
          ))}
          <Button className="plain settings" onPress={() => setSheet("Palette")}>
            <Search size={16} aria-hidden />
            Commands <kbd className="quiet">Ctrl+K</kbd>
          </Button>
          <Button className="plain settings" isDisabled={!overview} onPress={() => setSheet("Settings")}>
            <Settings2 size={16} aria-hidden />
            Settings
          </Button>
        </nav>
        <main>
          {problem && (
            <Notice tone="error" problem={problem}>
              <Button onPress={() => setSheet("DataFolder")}>Use another data folder…</Button>
            </Notice>
          )}
          {trouble && (
            <Notice tone="error" problem={trouble}>
              <Button className="plain" aria-label="Dismiss" onPress={() => setTrouble(undefined)}>
                <X size={14} aria-hidden />
              </Button>
            </Notice>
          )}
          {overview && place === "Optimize" && <OptimizeScreen form={form} intake={intake} />}
          {overview && place === "Queue" && (
            <QueueScreen
              overview={overview}
              intake={intake}
              comparing={comparing}
              selection={selection}
              onSelect={setSelection}
              onErrand={(next) => {
                setErrand(next);
                setPlace("Machine");
              }}
            />
          )}
          {overview && place === "Recipe" && <RecipeScreen desk={desk} intake={intake} onSweep={batchFile.open} />}
          {overview && place === "Batches" && (
            <BatchesScreen key={batchFile.opened} file={batchFile} {...{ overview, intake, comparing }} />
          )}
          {overview && place === "Compare" && <CompareScreen overview={overview} comparing={comparing} />}
          {/* Kept while it is hidden, since a set-up goes on when the user looks elsewhere. */}
          <div className="screen" hidden={place !== "Machine"}>
            {overview && <MachineScreen shown={place === "Machine"} settings={overview.settings} errand={errand} />}
          </div>
          {overview && <IntakeSheets intake={intake} />}
        </main>
      </div>
      {sheet === "Settings" && overview && (
        <SettingsSheet settings={overview.settings} onDataFolder={() => setSheet("DataFolder")} onClose={close} />
      )}
      {sheet === "DataFolder" && <DataFolderSheet onClose={close} />}
      {sheet === "Palette" && <Palette onClose={close} />}
      {sheet === "Shortcuts" && <ShortcutsSheet onClose={close} />}
      {sheet === "About" && <AboutSheet onClose={close} />}
      {overview && <ClosingSheet queue={overview.queue} />}
    </ReportTrouble>
  );
}
