import { useState } from "react";
import { type BatchDraft, commands } from "../bindings";
import { HERE } from "../cluster/RunnerChoice";
import { keptDraft, useKeeping } from "../engine/drafts";

export type BatchFile = ReturnType<typeof useBatchFile>;

/** The file on the Batches screen. It lasts while the user looks at other screens. */
export function useBatchFile(onShow: () => void) {
  const [kept] = useState(() => keptDraft<{ draft: BatchDraft; clean: string }>("batch"));
  const [draft, setDraft] = useState(kept?.draft);
  /** Its text as it was opened or last saved. */
  const [clean, setClean] = useState(kept?.clean);
  /** Another file, which waits until the user has said what becomes of unsaved changes. */
  const [waiting, setWaiting] = useState<BatchDraft>();
  /** Counts the files opened, so that undo never reaches into the one before. */
  const [opened, setOpened] = useState(0);
  const [running, setRunning] = useState({ force: false, concurrency: null as number | null, dispatch: HERE });
  const isDirty = draft?.text !== clean;
  useKeeping("batch", isDirty ? { draft, clean } : undefined);

  function replace(next: BatchDraft) {
    setDraft(next);
    setClean(next.text);
    setWaiting(undefined);
    setOpened((count) => count + 1);
  }
  function open(next: BatchDraft) {
    (isDirty ? setWaiting : replace)(next);
    onShow();
  }

  return {
    draft,
    opened,
    isDirty,
    waiting,
    /** How its batches are to run. */
    running,
    changeRunning: (changes: Partial<typeof running>) => setRunning((was) => ({ ...was, ...changes })),
    replace,
    open,
    stay: () => setWaiting(undefined),
    type: (text: string) => setDraft((was) => was && { ...was, text }),
    /** With no path, the example. */
    read: (path: string | null) => commands.openBatch(path).then(open),
    async save(elsewhere: boolean) {
      const path = draft && (await commands.saveBatch(draft, elsewhere));
      if (!path) return;
      setDraft((was) => was && { ...was, path });
      setClean(draft.text);
    },
  };
}
