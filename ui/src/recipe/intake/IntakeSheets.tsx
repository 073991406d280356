import { useEffect, useEffectEvent } from "react";
import { Button } from "react-aria-components";
import { commands, events } from "../../bindings";
import { useEvent } from "../../engine/useEvent";
import { useAttempt } from "../../parts/trouble";
import { DataPicker, useDataReading } from "../../queue/DataPicker";
import { ReviewSheet } from "../../queue/ReviewSheet";
import { useDrop } from "../../queue/useDrop";
import type { Intake } from "../../queue/useIntake";
import { ImportSheet } from "./ImportSheet";

const MOST_BUTTONS = 5;
const INVITATION = "Drop recipes, a model, data, a batch file or a comparison";

/** Takes drops, pastes and the files of a launch on any screen, and asks whatever must be asked on the way to the queue. */
export function IntakeSheets({ intake }: { intake: Intake }) {
  const attempt = useAttempt();
  const { options, setOptions, offers, held } = intake;
  const dataIsUnclear = Boolean(useDataReading(options.data)?.error);
  const over = useDrop(INVITATION, (paths) => attempt(() => intake.take(paths)));
  const takeHanded = () => attempt(() => commands.takeHandedFiles().then(intake.take));
  const takeAtStart = useEffectEvent(takeHanded);
  useEvent(events.handed, takeHanded);
  useEffect(() => takeAtStart(), []);
  usePaste((text) => attempt(() => intake.start(text)));
  const broken = held.filter(({ error, warnings }) => error || warnings.length > 0).slice(0, MOST_BUTTONS);

  return (
    <>
      {over && <div className="drop-here">{over}</div>}
      {offers && (
        <ImportSheet
          key={offers.map(({ report }) => report.path).join()}
          offers={offers}
          onKeep={intake.keep}
          onQueue={intake.queue}
          onOpen={intake.open}
          onClose={intake.dismiss}
        />
      )}
      {held.length > 0 && (
        <ReviewSheet reviews={held} blocked={dataIsUnclear} onAnswer={intake.answer} onClose={intake.dismiss}>
          {options.data && (
            <div className="new-jobs in-sheet">
              <DataPicker data={options.data} onChange={(data) => setOptions({ ...options, data })} />
            </div>
          )}
          {broken.length > 0 && (
            <div className="new-jobs in-sheet">
              {broken.map(({ path, name }) => (
                <Button key={path} onPress={() => attempt(() => intake.open(path))}>
                  Mend {name} in the editor
                </Button>
              ))}
            </div>
          )}
        </ReviewSheet>
      )}
    </>
  );
}

/** Text that is pasted where nothing else would take it. */
function usePaste(take: (text: string) => void): void {
  const onPaste = useEffectEvent((event: ClipboardEvent) => {
    const isTaken = document.activeElement?.closest("input, textarea, .editor, [role=dialog]");
    const text = event.clipboardData?.getData("text/plain");
    if (!isTaken && text?.trim()) take(text);
  });
  useEffect(() => {
    document.addEventListener("paste", onPaste);
    return () => document.removeEventListener("paste", onPaste);
  }, []);
}
