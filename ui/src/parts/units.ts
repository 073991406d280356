// These read the same as the command line's, in crates/analysis/src/units.rs.
import type { ScoreFormat } from "../bindings";

export function threeFigures(value: number): string {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

export function bytes(count: number): string {
  const units = Object.entries({ GB: 1e9, MB: 1e6, kB: 1e3 });
  const [unit, size] = units.find(([, size]) => count >= size * 0.9995) ?? [];
  return size ? `${threeFigures(count / size)} ${unit}` : `${count} B`;
}

export function milliseconds(value: number): string {
  return value < 0.9995 ? `${threeFigures(value * 1000)} µs` : `${threeFigures(value)} ms`;
}

export function seconds(value: number, decimals = 1): string {
  const whole = Math.round(value);
  const two = (part: number) => String(Math.floor(part)).padStart(2, "0");
  if (whole < 60) return `${value.toFixed(decimals)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${two(whole % 60)} s`;
  return `${Math.floor(whole / 3600)} h ${two((whole % 3600) / 60)} min`;
}

/** An estimate, with no more precision than it has. */
export function roughly(count: number): string {
  if (count < 55) return `${Math.max(Math.ceil(count / 5), 1) * 5} s`;
  return count < 5400 ? `${Math.round(count / 60)} min` : `${Math.round(count / 3600)} h`;
}

export function percent(share: number, decimals = 1): string {
  return `${(share * 100).toFixed(decimals)}%`;
}

/** `decimals` are those of a percentage. */
export function score(value: number, format: ScoreFormat, decimals: number): string {
  if (format === "percent") return percent(value, decimals);
  if (format === "decimal") return value.toFixed(4);
  const size = Math.abs(value);
  return size >= 1 || size === 0 ? threeFigures(value) : value.toFixed(Math.min(2 - Math.floor(Math.log10(size)), 12));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : `${noun.replace(/ry$/, "rie")}s`}`;
}

export function fileName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}
