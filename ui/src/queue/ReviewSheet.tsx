import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Button } from "react-aria-components";
import { asProblem, type Review } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { Tick } from "../parts/Tick";
import { counted } from "../parts/units";
import { CodeView } from "./CodeView";
import { PlanView } from "./PlanView";
import type { Answer } from "./useIntake";

interface Props {
  reviews: Review[];
  /** Something else, shown in `children`, must be settled first. */
  blocked?: boolean;
  /** They stand for the runs of a batch, which is queued whole. */
  allOrNone?: boolean;
  children?: ReactNode;
  onAnswer(answer: Answer): Promise<void>;
  onClose(): void;
}

/** Asks for what stands between recipes and the queue. Nothing is ticked for the user. */
export function ReviewSheet({ reviews, blocked, allOrNone, children, onAnswer, onClose }: Props) {
  const [ticked, setTicked] = useState<string[]>([]);
  const send = useMutation({ mutationFn: onAnswer, networkMode: "always" });
  const tick = (key: string) => ({
    checked: ticked.includes(key),
    onChange: (on: boolean) => setTicked(on ? [...ticked, key] : ticked.filter((other) => other !== key)),
  });
  const ready = reviews.filter(
    ({ path, error, code, absent_provider }) =>
      !error && (!code || ticked.includes(code.digest)) && (!absent_provider || ticked.includes(path)),
  );
  const hopeless = reviews.every(({ error }) => error);

  return (
    <Sheet wide title={hopeless ? "This cannot be queued" : "Before this is queued"} onClose={onClose}>
      {children}
      {reviews.map(({ path, name, error, code, absent_provider, low_disk, plan, warnings }) => (
        <section key={path} className="review field" aria-label={name}>
          <h3 className="one-line">
            {name}
            {code && " would run code"}
          </h3>
          {error && <Notice tone="error" problem={error} />}
          {warnings.map((it) => (
            <Notice key={it.message} tone="warning" problem={it} />
          ))}
          {plan && !plan.ready && <PlanView plan={plan} />}
          {low_disk && <Notice tone="warning" problem={low_disk} />}
          {code && <CodeView key={code.digest} code={code} />}
          {code && <Tick {...tick(code.digest)}>I trust this code</Tick>}
          {absent_provider && <Notice tone="warning" problem={absent_provider} />}
          {absent_provider && <Tick {...tick(path)}>Build it without running it</Tick>}
          {!error && !code && !absent_provider && !low_disk && warnings.length === 0 && plan?.ready && (
            <p className="quiet">Ready.</p>
          )}
        </section>
      ))}
      {send.error && <Notice tone="error" problem={asProblem(send.error)} />}
      <div className="buttons">
        <Button onPress={onClose}>{hopeless ? "Close" : "Cancel"}</Button>
        {!hopeless && (
          <Button
            className="primary"
            isDisabled={ready.length < (allOrNone ? reviews.length : 1) || blocked || send.isPending}
            onPress={() => send.mutate({ recipes: ready, trusted: ready.flatMap(({ code }) => code?.digest ?? []) })}
          >
            Queue {reviews.length > 1 && !allOrNone && counted(ready.length, "recipe")}
          </Button>
        )}
      </div>
    </Sheet>
  );
}
