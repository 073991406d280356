import { useEffect } from "react";

export interface Command {
  label: string;
  keys?: string | null;
  /** Absent while it does not apply. */
  run?(): void;
}

const offered = new Set<Command[]>();

/** Offers the command palette what a screen has in menus, for as long as it is shown. */
export function useCommands(commands: Command[]): void {
  useEffect(() => {
    offered.add(commands);
    return () => void offered.delete(commands);
  });
}

export function offeredCommands(): Command[] {
  return [...offered].flat();
}
