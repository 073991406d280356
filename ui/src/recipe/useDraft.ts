import { useRef, useState } from "react";
import { commands } from "../bindings";
import { keptDraft, useKeeping } from "../engine/drafts";
import type { Draft, Edit } from "./records";

export type Desk = ReturnType<typeof useDraft>;

/** The recipe on the Recipe screen. Its text is the one truth: the form and the editor both change that. */
export function useDraft() {
  const [kept] = useState(() => keptDraft<{ draft: Draft; clean: Draft }>("recipe"));
  const [draft, setShown] = useState(kept?.draft);
  /** As it was opened or last saved. */
  const [clean, setClean] = useState(kept?.clean);
  /** Another recipe, which waits until the user has said what becomes of unsaved changes. */
  const [waiting, setWaiting] = useState<Draft>();
  /** Counts the recipes opened, so that undo never reaches into the one before. */
  const [opened, setOpened] = useState(0);
  const [inLibrary, setInLibrary] = useState(false);
  const latest = useRef(draft);
  const pending = useRef<Promise<unknown>>(Promise.resolve());
  const isDirty = (["name", "text", "folder"] as const).some((key) => draft?.[key] !== clean?.[key]);
  useKeeping("recipe", isDirty ? { draft, clean } : undefined);

  function change(changes: Partial<Draft>) {
    latest.current = latest.current && { ...latest.current, ...changes };
    setShown(latest.current);
  }

  function replace(next: Draft) {
    latest.current = next;
    setShown(next);
    setClean(next);
    setWaiting(undefined);
    setOpened((count) => count + 1);
  }

  /** Leaving a field edits the recipe, and the click that left it must see that edit. */
  function inOrder<T>(action: (current: Draft) => Promise<T>): Promise<T | undefined> {
    const result = pending.current.then(() => latest.current && action(latest.current));
    pending.current = result.catch(() => {});
    return result;
  }

  return {
    draft,
    opened,
    isDirty,
    waiting,
    inLibrary,
    setInLibrary,
    change,
    replace,
    inOrder,
    async begin() {
      const blank = await commands.startDraft("");
      if (!latest.current) replace(blank);
    },
    open: (next: Draft) => (isDirty ? setWaiting(next) : replace(next)),
    stay: () => setWaiting(undefined),
    edit: (...edits: Edit[]) =>
      inOrder(async (current) => {
        const text = await commands.editDraft(current, edits);
        // What was typed meanwhile wins.
        if (latest.current?.text === current.text) change({ text });
      }),
    save: () =>
      inOrder(async (current) => {
        const { id } = await commands.saveDraft(current);
        change({ id });
        setClean({ ...current, id });
      }),
  };
}
