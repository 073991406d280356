import type { ReactNode } from "react";
import { Amount } from "./Amount";
import type { Budgets, Comparison, Goal, Question } from "./records";

const GOALS: Record<Goal, string> = { speed: "Speed", size: "Size", memory: "Memory", quality: "Quality" };
const MB = 1e6;

interface Props {
  question: Question;
  comparison?: Comparison;
  children: ReactNode;
  onChange(question: Question): void;
}

export function QuestionBar({ question, comparison, children, onChange }: Props) {
  const has = (key: string) => comparison?.columns.some((column) => column.key === key);
  const budget = (key: keyof Budgets, label: string, unit: string, scale = 1) => (
    <Amount
      label={label}
      unit={unit}
      scale={scale}
      value={question.budgets[key]}
      onChange={(value) => onChange({ ...question, budgets: { ...question.budgets, [key]: value } })}
    />
  );
  return (
    <section className="question" aria-label="Baseline, goal and budgets">
      <div className="wrapped">
        <label className="tick">
          <span className="quiet">Baseline</span>
          <select
            aria-label="Baseline"
            value={comparison?.rows.find((row) => row.is_baseline)?.name ?? ""}
            onChange={({ target }) => {
              const job = comparison?.rows.find((row) => row.name === target.value)?.job;
              onChange({ ...question, baseline: job ? `#${job}` : target.value });
            }}
          >
            {comparison?.rows.map(({ name, short_name }) => (
              <option key={name} value={name}>
                {short_name}
              </option>
            ))}
          </select>
        </label>
        <label className="tick">
          <span className="quiet">Best in</span>
          <select
            aria-label="Best in"
            value={question.goal}
            onChange={({ target }) => onChange({ ...question, goal: target.value as Goal })}
          >
            {Object.entries(GOALS).map(([goal, label]) => (
              <option key={goal} value={goal}>
                {label}
              </option>
            ))}
          </select>
        </label>
        {children}
      </div>
      <div className="wrapped">
        {budget("max_quality_drop", "Quality drop ≤", comparison?.drop_unit === "percent" ? "%" : "pt")}
        {budget("max_size_bytes", "Size ≤", "MB", MB)}
        {budget("max_latency_ms", "Latency ≤", "ms")}
        {budget("max_memory_bytes", "Memory ≤", "MB", MB)}
        {(has("peak_vram_bytes") || question.budgets.max_vram_bytes !== null) &&
          budget("max_vram_bytes", "VRAM ≤", "MB", MB)}
        {budget("min_speedup", "Speed-up ≥", "×")}
      </div>
    </section>
  );
}
