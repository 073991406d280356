import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button, Form } from "react-aria-components";
import { asProblem } from "../engine/records";
import { Notice } from "./Notice";
import { Sheet } from "./Sheet";

interface Props {
  title: string;
  /** On the button that carries it out. */
  verb: string;
  isIncomplete?: boolean;
  children: ReactNode;
  onSubmit(): Promise<unknown>;
  onClose(): void;
}

/** A dialog that closes when its action succeeds, and shows the reason when it does not. */
export function FormSheet({ title, verb, isIncomplete, children, onSubmit, onClose }: Props) {
  const send = useMutation({ mutationFn: onSubmit, onSuccess: onClose, networkMode: "always" });
  return (
    <Sheet title={title} onClose={onClose}>
      <Form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          send.mutate();
        }}
      >
        {children}
        {send.error && <Notice tone="error" problem={asProblem(send.error)} />}
        <div className="buttons">
          <Button onPress={onClose}>Cancel</Button>
          <Button className="primary" type="submit" isDisabled={isIncomplete || send.isPending}>
            {verb}
          </Button>
        </div>
      </Form>
    </Sheet>
  );
}
