import type { Problem } from "../engine/records";

/** Reads `input_ids=1x128 width=224`, as the command line's `--shape` does. */
export function shapesIn(text: string): Record<string, number[]> {
  const entries = text
    .replace(/\s*=\s*/g, "=")
    .split(/[\s;]+/)
    .filter(Boolean);
  return Object.fromEntries(
    entries.map((entry) => {
      const [, name, sizes] = /^(.+)=(\d{1,9}(?:[xX×,]\d{1,9})*),?$/.exec(entry) ?? [];
      if (name && sizes) return [name, sizes.split(/\D/).map(Number)];
      const hint = "Write it as input_ids=1x128, or as sequence_length=128.";
      throw { code: "invalid-shape", message: `\`${entry}\` is not a shape.`, hint } satisfies Problem;
    }),
  );
}
