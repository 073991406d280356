import type { ReactNode } from "react";

interface Props {
  label: string;
  heads: string[];
  /** The first cell names its row. */
  rows: ReactNode[][];
}

export function Table({ label, heads, rows }: Props) {
  if (rows.length === 0) return null;
  return (
    <table className="by-model" aria-label={label}>
      <thead>
        <tr>
          {heads.map((head) => (
            <th key={head} scope="col">
              {head}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {[...rows.entries()].map(([place, [first, ...rest]]) => (
          <tr key={place}>
            <th scope="row">{first}</th>
            {[...rest.entries()].map(([column, cell]) => (
              <td key={column}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
