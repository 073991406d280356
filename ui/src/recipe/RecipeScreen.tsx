import "./recipe.css";
import { autocompletion } from "@codemirror/autocomplete";
import { json } from "@codemirror/lang-json";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Library, Play } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Button } from "react-aria-components";
import { type BatchDraft, commands } from "../bindings";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { useAttempt } from "../parts/trouble";
import { fileName } from "../parts/units";
import { useShortcut } from "../parts/useShortcut";
import type { Intake } from "../queue/useIntake";
import { complete, type Vocabulary } from "./editor/completion";
import { Editor, type EditorHandle } from "./editor/Editor";
import { Form } from "./form/Form";
import { LibrarySheet } from "./LibrarySheet";
import { Problems } from "./Problems";
import { PublicOffer } from "./PublicOffer";
import { type Draft, type Edit, type Finding, isError, type Outline } from "./records";
import { SweepSheet } from "./SweepSheet";
import type { Desk } from "./useDraft";

interface Props {
  desk: Desk;
  intake: Intake;
  onSweep(batch: BatchDraft): void;
}

export function RecipeScreen({ desk, intake, onSweep }: Props) {
  const attempt = useAttempt();
  const { draft, replace, inLibrary, setInLibrary } = desk;
  const [exported, setExported] = useState<{ text: string; file: string }>();
  const editor = useRef<EditorHandle>(null);
  const { data: choices } = useQuery({ queryKey: ["choices"], queryFn: commands.recipeChoices, staleTime: Infinity });
  const { inspection, outline, isCurrent } = useInspection(draft);
  const words = useRef<Vocabulary>(undefined);
  useEffect(() => {
    words.current = choices && { choices, outline };
  });
  const [sweeping, setSweeping] = useState(false);
  const all = inspection?.report.problems ?? [];
  // What a new recipe has yet to be given is no mistake.
  const nextStep = !draft?.source && inspection?.outline ? firstGap(inspection.outline) : undefined;
  const problems = nextStep ? all.filter((it) => !isGap(it, outline)) : all;
  async function queue() {
    // A file that had to be mended is kept as it is now, and not as it was dropped.
    if (draft?.id === intake.mending && desk.isDirty) await desk.save();
    await desk.inOrder(intake.takeDraft);
  }

  const begin = useEffectEvent(() => attempt(desk.begin));
  useEffect(() => begin(), []);
  const edit = (...edits: Edit[]) => attempt(() => desk.edit(...edits));
  const save = () => attempt(desk.save);
  const duplicate = () => attempt(() => desk.inOrder(async (it) => replace(await commands.duplicateDraft(it))));
  const exportIt = async (current: Draft) => {
    const file = await commands.exportDraft(current);
    if (file) setExported({ text: current.text, file });
  };
  useShortcut("s", save);

  const state = desk.isDirty ? "Unsaved changes" : draft?.id ? "In the library" : "";
  const isRecipe = Boolean(inspection?.outline);
  return (
    <>
      <header className="toolbar">
        <h1>Recipe</h1>
        <span className="quiet one-line" role="status" title={exported?.file}>
          {exported && exported.text === draft?.text ? `Exported as ${fileName(exported.file)}` : state}
        </span>
        <div className="buttons">
          <Button className="plain" onPress={() => attempt(async () => desk.open(await commands.startDraft("")))}>
            New
          </Button>
          <Button className="plain" onPress={() => attempt(intake.choose)}>
            Open…
          </Button>
          <Button className="plain" onPress={() => setInLibrary(true)}>
            <Library size={14} aria-hidden />
            Library
          </Button>
          <Button isDisabled={!isRecipe} onPress={duplicate}>
            Duplicate
          </Button>
          <Button isDisabled={!isRecipe} onPress={() => attempt(() => desk.inOrder(exportIt))}>
            Export…
          </Button>
          <Button isDisabled={!isRecipe || !outline?.passes.length} onPress={() => setSweeping(true)}>
            Sweep…
          </Button>
          <Button isDisabled={!isRecipe} onPress={save}>
            Save
          </Button>
          <Button
            className="primary"
            aria-label="Queue this recipe"
            data-focus={2}
            isDisabled={!isRecipe || all.some(isError)}
            onPress={() => attempt(queue)}
          >
            <Play size={13} aria-hidden />
            Queue
          </Button>
        </div>
      </header>
      {intake.beside.length > 0 && (
        <Notice
          tone="note"
          problem={{
            code: "beside",
            message: `Queue also adds what was dropped with this recipe: ${intake.beside.map(fileName).join(", ")}.`,
            hint: "",
          }}
        >
          <Button onPress={() => attempt(intake.queueBeside)}>Queue only those</Button>
          <Button onPress={intake.forgetBeside}>Leave them out</Button>
        </Notice>
      )}
      {draft && choices && (
        <div className="desk" key={desk.opened}>
          <div className="desk-form">
            {inspection && !isRecipe && <p className="form-paused">The form waits until the text is a recipe.</p>}
            {outline && !draft.source && <PublicOffer desk={desk} model={outline.model} />}
            {inspection && outline && (
              <Form
                {...{ draft, outline, choices, intake, edit }}
                report={inspection.report}
                onChange={desk.change}
                isPaused={!isRecipe}
              />
            )}
          </div>
          <div className="desk-text">
            <Editor
              ref={editor}
              text={draft.text}
              problems={isCurrent ? problems : undefined}
              label="The recipe as JSON"
              language={[
                json(),
                autocompletion({
                  override: [(context) => complete(context, words.current as Vocabulary)],
                  icons: false,
                }),
              ]}
              onChange={(text) => desk.change({ text })}
              onFix={edit}
            />
            {inspection && (
              <Problems
                problems={problems}
                nextStep={nextStep}
                onShow={(it) => editor.current?.reveal(it)}
                onFix={edit}
              />
            )}
          </div>
        </div>
      )}
      {inLibrary && <LibrarySheet desk={desk} intake={intake} onClose={() => setInLibrary(false)} />}
      {sweeping && draft && outline && choices && (
        <SweepSheet {...{ draft, outline, onSweep }} catalogue={choices.catalogue} onClose={() => setSweeping(false)} />
      )}
      {desk.waiting && <UnsavedSheet desk={desk} next={desk.waiting} canSave={isRecipe} />}
    </>
  );
}

function firstGap({ model, passes }: Outline): string | undefined {
  if (model === "") return "Start by naming a model.";
  return passes.length === 0 ? "Now choose a preset, or add a pass." : undefined;
}

function isGap({ pointer, code }: Finding, outline?: Outline): boolean {
  return code === "nothing-to-run" || (pointer[0] === "input_model" && outline?.model === "");
}

/** While the text is broken, the outline is the last one that it had. */
function useInspection(draft: Draft | undefined) {
  const { data: inspection, isPlaceholderData } = useQuery({
    queryKey: ["inspection", draft],
    queryFn: () => commands.inspectDraft(draft as Draft),
    enabled: Boolean(draft),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const [outline, setOutline] = useState<Outline>();
  if (inspection?.outline && inspection.outline !== outline) setOutline(inspection.outline);
  return { inspection, outline, isCurrent: Boolean(inspection) && !isPlaceholderData };
}

function UnsavedSheet({ desk, next, canSave }: { desk: Desk; next: Draft; canSave: boolean }) {
  const attempt = useAttempt();
  return (
    <Sheet title={`${desk.draft?.name} has unsaved changes`} onClose={desk.stay}>
      <div className="buttons">
        <Button onPress={desk.stay}>Cancel</Button>
        <Button onPress={() => desk.replace(next)}>Discard them</Button>
        <Button
          className="primary"
          isDisabled={!canSave}
          onPress={() => attempt(() => desk.save().then(() => desk.replace(next)))}
        >
          Save to the library
        </Button>
      </div>
    </Sheet>
  );
}
