import "./batches.css";
import { yaml } from "@codemirror/lang-yaml";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { Button, type Key, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { type BatchDraft, commands } from "../bindings";
import type { Comparing } from "../compare/useComparing";
import { asProblem, type Overview } from "../engine/records";
import { Notice } from "../parts/Notice";
import { Sheet } from "../parts/Sheet";
import { useAttempt } from "../parts/trouble";
import { fileName } from "../parts/units";
import { useShortcut } from "../parts/useShortcut";
import type { Intake } from "../queue/useIntake";
import { Editor, type EditorHandle } from "../recipe/editor/Editor";
import { Problems } from "../recipe/Problems";
import { History } from "./History";
import { Runs } from "./Runs";
import type { BatchFile } from "./useBatchFile";

interface Props {
  overview: Overview;
  file: BatchFile;
  intake: Intake;
  comparing: Comparing;
}

export function BatchesScreen({ overview, file, intake, comparing }: Props) {
  const attempt = useAttempt();
  const { draft, waiting } = file;
  const editor = useRef<EditorHandle>(null);
  const [tab, setTab] = useState<Key>();
  const found = useQuery({
    queryKey: ["batch file", draft],
    queryFn: () => commands.inspectBatch(draft as BatchDraft),
    enabled: Boolean(draft),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const history = useQuery({
    queryKey: ["batches", overview.list_revision],
    queryFn: commands.batchIds,
    placeholderData: keepPreviousData,
    gcTime: 0,
  }).data;
  const choose = async () => {
    const [path] = await commands.chooseFiles("batches");
    if (path) await file.read(path);
    setTab(undefined);
  };
  useShortcut("s", () => attempt(() => file.save(false)));

  return (
    <>
      <header className="toolbar">
        <h1>Batches</h1>
        <span className="quiet one-line" role="status" title={draft?.path}>
          {draft && fileName(draft.path)}
          {file.isDirty && " · Unsaved changes"}
        </span>
        <div className="buttons">
          <Button data-focus={1} onPress={() => attempt(choose)}>
            Open…
          </Button>
          <Button isDisabled={!draft} onPress={() => attempt(() => file.save(true))}>
            Save as…
          </Button>
          <Button isDisabled={!draft} onPress={() => attempt(() => file.save(false))}>
            Save
          </Button>
        </div>
      </header>
      <Tabs
        className="tabs batches"
        selectedKey={tab ?? (draft || !history?.length ? "file" : "history")}
        onSelectionChange={setTab}
      >
        <TabList aria-label="Batches">
          <Tab id="file">Batch file</Tab>
          <Tab id="history">Results and history</Tab>
        </TabList>
        <TabPanel id="file" className="batch-desk">
          {!draft && (
            <div className="compare-empty stack">
              <h2>A sweep in ten lines of YAML</h2>
              <p className="quiet">
                Drop a batch file here, or give a parameter several values with Sweep on the Recipe screen.
              </p>
              <div>
                <Button className="primary" onPress={() => attempt(() => file.read(null))}>
                  Start from an example
                </Button>
              </div>
            </div>
          )}
          {draft && (
            <>
              <div className="desk-text">
                <Editor
                  key={file.opened}
                  ref={editor}
                  text={draft.text}
                  problems={found.isPlaceholderData ? undefined : found.data?.problems}
                  label="The batch file as YAML"
                  language={yaml()}
                  onChange={file.type}
                  onFix={() => {}}
                />
                {found.data && (
                  <Problems
                    problems={found.data.problems}
                    onShow={(it) => editor.current?.reveal(it)}
                    onFix={() => {}}
                  />
                )}
              </div>
              <div className="batch-runs stack">
                {found.error && <Notice tone="error" problem={asProblem(found.error)} />}
                <Runs
                  draft={draft}
                  file={file}
                  batches={found.data?.batches ?? []}
                  intake={intake}
                  onQueued={() => setTab("history")}
                />
              </div>
            </>
          )}
        </TabPanel>
        <TabPanel id="history" className="batch-history">
          <History
            overview={overview}
            ids={history ?? []}
            onCompare={(jobs) => comparing.pick({ jobs, exports: [] })}
          />
        </TabPanel>
      </Tabs>
      {waiting && (
        <Sheet title="The batch file has unsaved changes" onClose={file.stay}>
          <div className="buttons">
            <Button onPress={file.stay}>Cancel</Button>
            <Button onPress={() => file.replace(waiting)}>Discard them</Button>
          </div>
        </Sheet>
      )}
    </>
  );
}
