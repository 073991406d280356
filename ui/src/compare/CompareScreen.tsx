import "./compare.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, X } from "lucide-react";
import { useState } from "react";
import { Button, Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { commands } from "../bindings";
import { asProblem, type Overview } from "../engine/records";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { counted, fileName } from "../parts/units";
import { useSaving } from "../use/SaveButton";
import { Findings } from "./Findings";
import { JobPicker } from "./JobPicker";
import { MeasureSheet } from "./MeasureSheet";
import { MeasuringProgress } from "./MeasuringProgress";
import { QuestionBar } from "./QuestionBar";
import type { ExportFormat } from "./records";
import type { Comparing } from "./useComparing";

const FORMATS: Record<ExportFormat, string> = {
  html: "HTML report",
  md: "Markdown, for a pull request",
  xlsx: "Excel workbook",
  csv: "CSV",
  json: "JSON, with every sample",
  "pareto-svg": "Pareto plot as SVG",
  "pareto-png": "Pareto plot as PNG",
  "latency-svg": "Latencies as SVG",
  "latency-png": "Latencies as PNG",
};

export function CompareScreen({ overview, comparing }: { overview: Overview; comparing: Comparing }) {
  const attempt = useAttempt();
  const { picks, question, axes, measuring } = comparing;
  const [sheet, setSheet] = useState<"jobs" | "measure">();
  const [saved, setSaved] = useState<string | null>(null);
  const saving = useSaving();
  const isEmpty = picks.jobs.length + picks.exports.length === 0;
  const found = useQuery({
    queryKey: ["comparison", picks, question, axes, overview.list_revision, overview.settings],
    queryFn: () => commands.compare(picks, question, axes),
    enabled: !isEmpty,
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const shown = isEmpty ? undefined : found.data;
  const openExports = () => attempt(() => commands.chooseFiles("export").then(comparing.addExports));
  const save = (write: Promise<string | null>) => attempt(() => write.then(setSaved));

  return (
    <>
      <header className="toolbar">
        <h1>Compare</h1>
        <span className="quiet one-line" role="status">
          {shown && counted(shown.comparison.rows.length, "model")}
          {saved && ` · Saved as ${fileName(saved)}`}
        </span>
        <div className="buttons">
          <Button onPress={() => setSheet("jobs")}>Choose jobs…</Button>
          <Button onPress={openExports}>Open an export…</Button>
          <Button onPress={() => setSheet("measure")}>Measure together…</Button>
          {shown && (
            <MenuTrigger>
              <Button className="primary">
                Export
                <ChevronDown size={14} aria-hidden />
              </Button>
              <Popover className="menu" placement="bottom end">
                <Menu
                  onAction={(format) =>
                    save(commands.exportComparison(picks, question, shown.charts.axes, format as ExportFormat))
                  }
                >
                  {Object.entries(FORMATS).map(([format, label]) => (
                    <MenuItem key={format} id={format}>
                      {label}
                    </MenuItem>
                  ))}
                </Menu>
              </Popover>
            </MenuTrigger>
          )}
        </div>
      </header>
      {!isEmpty && (
        <QuestionBar question={question} comparison={shown?.comparison} onChange={comparing.setQuestion}>
          {picks.exports.map((file) => (
            <span key={file} className="data-file" title={file}>
              <span className="one-line">{fileName(file)}</span>
              <Button
                className="plain"
                aria-label={`Take out ${fileName(file)}`}
                onPress={() => comparing.pick({ exports: picks.exports.filter((other) => other !== file) })}
              >
                <X size={14} aria-hidden />
              </Button>
            </span>
          ))}
        </QuestionBar>
      )}
      <div className="compare">
        {measuring && <MeasuringProgress job={measuring} onDismiss={comparing.dismissMeasuring} />}
        {found.error && (
          <Notice tone="error" problem={asProblem(found.error)}>
            <Button onPress={() => comparing.pick({ jobs: [], exports: [] })}>Start afresh</Button>
          </Notice>
        )}
        {isEmpty && !measuring && (
          <div className="compare-empty stack">
            <h2>Choose the models to compare</h2>
            <p className="quiet">
              Pick completed jobs, or drop a colleague's JSON export here. You get them side by side against one
              baseline, and the best one within your budgets.
            </p>
            <div>
              <Button className="primary" data-focus={1} onPress={() => setSheet("jobs")}>
                Choose jobs…
              </Button>
            </div>
          </div>
        )}
        {shown && (
          <Findings
            shown={shown}
            onAxes={comparing.setAxes}
            onMeasure={picks.jobs.length > 0 && !measuring ? () => setSheet("measure") : undefined}
            onSave={(job) => saving.save(job, [picks, question])}
          />
        )}
      </div>
      {saving.sheet}
      {sheet === "jobs" && (
        <JobPicker
          overview={overview}
          chosen={picks.jobs}
          onPick={(jobs) => comparing.pick({ jobs })}
          onClose={() => setSheet(undefined)}
        />
      )}
      {sheet === "measure" && (
        <MeasureSheet comparing={comparing} comparison={shown?.comparison} onClose={() => setSheet(undefined)} />
      )}
    </>
  );
}
