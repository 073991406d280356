// What the user has typed and not saved. The engine keeps it in a file, so that it survives a close and a crash.
import { useEffect } from "react";
import { commands } from "../bindings";

const drafts: Record<string, unknown> = {};
let kept = "{}";
let writing = Promise.resolve();

/** Before the first render. Where the data folder cannot be read, the window says so by itself. */
export async function loadDrafts(): Promise<void> {
  try {
    Object.assign(drafts, JSON.parse(await commands.windowDrafts()));
    kept = JSON.stringify(drafts);
  } catch {}
}

export function keptDraft<T>(name: string): T | undefined {
  return drafts[name] as T | undefined;
}

/** `value` is undefined while there is nothing to lose. */
export function useKeeping(name: string, value: unknown): void {
  useEffect(() => {
    drafts[name] = value;
    writing = writing.then(write);
  }, [name, value]);
}

async function write(): Promise<void> {
  const json = JSON.stringify(drafts);
  if (json === kept) return;
  // A write that fails is tried again with the next change.
  await commands.keepWindowDrafts(json).then(
    () => {
      kept = json;
    },
    () => {},
  );
}
