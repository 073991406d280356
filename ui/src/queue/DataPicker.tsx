import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Table2, X } from "lucide-react";
import { useState } from "react";
import { Button, Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { commands } from "../bindings";
import type { DataChoice } from "../engine/records";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { counted, fileName } from "../parts/units";
import { HubDataSheet } from "./HubDataSheet";
import { dataAt } from "./useIntake";

const NOUNS = {
  text: "row",
  images: "picture",
  arrays: "sample",
  entities: "sentence",
  questions: "question",
  retrieval: "query",
  parallel: "pair",
  clips: "clip",
  boxes: "picture",
};

interface Props {
  data: DataChoice | null;
  onChange(data: DataChoice | null): void;
}

export function useDataReading(data: DataChoice | null) {
  return useQuery({ queryKey: ["data", data], queryFn: () => data && commands.readData(data), gcTime: 0 }).data;
}

/** The evaluation data for new jobs, and which of its columns are read. */
export function DataPicker({ data, onChange }: Props) {
  const attempt = useAttempt();
  const reading = useDataReading(data);
  const [isNaming, setNaming] = useState(false);
  const choose = async (wanted: "data" | "folder") => {
    const [path] = await commands.chooseFiles(wanted);
    if (path) onChange(dataAt(path));
  };
  if (!data) {
    return (
      <>
        <MenuTrigger>
          <Button className="plain">
            <Table2 size={14} aria-hidden />
            Evaluation data
            <ChevronDown size={14} aria-hidden />
          </Button>
          <Popover className="menu" placement="bottom start">
            <Menu>
              <MenuItem onAction={() => attempt(() => choose("data"))}>A file of texts or arrays…</MenuItem>
              <MenuItem onAction={() => attempt(() => choose("folder"))}>
                A folder of pictures, clips, or a data set in several files…
              </MenuItem>
              <MenuItem onAction={() => setNaming(true)}>A data set on Hugging Face…</MenuItem>
            </Menu>
          </Popover>
        </MenuTrigger>
        {isNaming && <HubDataSheet onChoose={(name) => onChange(dataAt(name))} onClose={() => setNaming(false)} />}
      </>
    );
  }

  const summary = reading?.summary;
  // Other kinds have their columns by name, so there is nothing to choose.
  const columns =
    (summary && summary.kind !== "text" && summary.kind !== "parallel" ? undefined : reading?.columns) ?? [];
  const [text = "", second = ""] = summary?.text_columns ?? data.text_columns;
  const setTexts = (...names: string[]) => onChange({ ...data, text_columns: names.filter(Boolean) });
  return (
    <>
      <span className="data-file" title={data.path}>
        <Table2 size={14} aria-hidden />
        <span className="one-line">{fileName(data.path)}</span>
        {summary && <span className="quiet figure">{counted(summary.rows, NOUNS[summary.kind])}</span>}
        <Button className="plain" aria-label="Use no evaluation data" onPress={() => onChange(null)}>
          <X size={14} aria-hidden />
        </Button>
      </span>
      {columns.length > 1 && (
        <>
          <Column label="Text" columns={columns} value={text} onChange={(name) => setTexts(name, second)} />
          {columns.length > 2 && text && (
            <Column
              label="Paired with"
              columns={columns}
              value={second || "none"}
              optional
              onChange={(name) => setTexts(text, name === "none" ? "" : name)}
            />
          )}
          <Column
            label="Labels"
            columns={columns}
            value={summary ? (summary.label_column ?? "none") : (data.label_column ?? "")}
            optional
            onChange={(name) => onChange({ ...data, label_column: name })}
          />
        </>
      )}
      {reading?.error && <Notice tone="warning" problem={reading.error} />}
    </>
  );
}

interface ColumnProps {
  label: string;
  columns: string[];
  value: string;
  optional?: boolean;
  onChange(name: string): void;
}

function Column({ label, columns, value, optional, onChange }: ColumnProps) {
  return (
    <label className="tick">
      <span className="quiet">{label}</span>
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {value === "" && <option value="">Choose…</option>}
        {optional && <option value="none">None</option>}
        {[...new Set(columns)].filter(Boolean).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}
