import { useState } from "react";
import { Button } from "react-aria-components";
import { commands, events } from "../bindings";
import type { Queue } from "../engine/records";
import { useEvent } from "../engine/useEvent";
import { Sheet } from "../parts/Sheet";
import { useAttempt } from "../parts/trouble";
import { counted } from "../parts/units";

/** Shown when the window is asked to close while there is work. */
export function ClosingSheet({ queue }: { queue: Queue }) {
  const attempt = useAttempt();
  const [asked, setAsked] = useState(false);
  useEvent(events.closing, () => setAsked(true));
  const answer = (close: boolean) => commands.answerClosing(close).then(() => setAsked(false));
  if (!asked) return null;
  return (
    <Sheet title="Jobs go on without the window" onClose={() => attempt(() => answer(false))}>
      <p>
        {counted(queue.active + queue.due, "job")} will run in the background. Open Olive Press again at any time to
        follow the log or see the results.
      </p>
      <div className="buttons">
        <Button onPress={() => attempt(() => answer(false))}>Stay</Button>
        <Button onPress={() => attempt(() => commands.stopQueue().then(() => answer(true)))}>
          Stop the queue and close
        </Button>
        <Button className="primary" autoFocus onPress={() => attempt(() => answer(true))}>
          Close the window
        </Button>
      </div>
    </Sheet>
  );
}
