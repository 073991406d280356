import { useState } from "react";
import { Button } from "react-aria-components";
import { useAttempt } from "../parts/trouble";

/** The text must be there beforehand, because the clipboard can be written only during the click itself. */
export function CopyButton({ label, text }: { label: string; text?: string }) {
  const attempt = useAttempt();
  const [copied, setCopied] = useState<string>();
  const copy = () => navigator.clipboard.writeText(text ?? "").then(() => setCopied(text));
  return (
    <Button isDisabled={!text} onPress={() => attempt(copy)}>
      {text && copied === text ? "Copied" : label}
    </Button>
  );
}
