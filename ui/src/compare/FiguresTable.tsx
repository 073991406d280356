import { ArrowDown, ArrowUp, Download } from "lucide-react";
import { useState } from "react";
import { Button } from "react-aria-components";
import { Tick } from "../parts/Tick";
import type { Shown } from "./records";
import { type Sorting, sorted } from "./sorting";

export function FiguresTable({
  shown: { comparison, roles, ranked },
  onSave,
}: {
  shown: Shown;
  onSave(job: number): void;
}) {
  const [sorting, setSorting] = useState<Sorting>();
  const [showsAll, setShowsAll] = useState(false);
  const { winners } = comparison;
  const all = comparison.columns.map((column, at) => ({ ...column, at }));
  const columns = all.filter(({ is_brief }) => showsAll || is_brief);
  const hasOwnScore = comparison.rows.some(({ main_score }) => main_score && main_score !== "agreement");
  // A narrow table does without these.
  const minor = showsAll ? [] : ["latency_ms", "peak_memory_bytes", ...(hasOwnScore ? ["agreement"] : [])];
  const classOf = (key: string) => (minor.includes(key) ? "minor" : "");
  const place = all.findIndex(({ key }) => key === sorting?.by);
  const rows = sorted(
    ranked.flatMap((at) => (comparison.rows[at] ? [{ ...comparison.rows[at], role: roles[at] }] : [])),
    sorting?.descending ?? false,
    (row) => (sorting?.by === "name" ? row.name : row.cells[place]?.value),
  );
  const head = (by: string, label: string, bestIsHigh: boolean) => {
    const descending = sorting?.by === by ? sorting.descending : undefined;
    const Arrow = descending ? ArrowDown : ArrowUp;
    return (
      <th
        key={by}
        scope="col"
        className={classOf(by)}
        aria-sort={descending === undefined ? undefined : descending ? "descending" : "ascending"}
      >
        <Button
          className="plain"
          onPress={() => setSorting({ by, descending: descending === undefined ? bestIsHigh : !descending })}
        >
          {label}
          {descending !== undefined && <Arrow size={12} aria-hidden />}
        </Button>
      </th>
    );
  };

  return (
    <>
      <div className="figures">
        <table aria-label="The models' figures">
          {comparison.subject && <caption className="quiet">All are runs of {comparison.subject}.</caption>}
          <thead>
            <tr>
              {head("name", "Model", false)}
              {columns.map(({ key, label, higher_is_better }) => head(key, label, higher_is_better))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, short_name, job, role, misses, ruled_out, is_finalist, is_ranked, cells }) => (
              <tr
                key={name}
                className={
                  winners.includes(name)
                    ? "winner"
                    : !is_finalist && (misses.length > 0 || ruled_out || !is_ranked)
                      ? "out"
                      : undefined
                }
              >
                <th scope="row">
                  <div className="model">
                    <div>
                      <strong title={name}>{short_name}</strong>
                      <small>{role}</small>
                    </div>
                    {job !== null && (
                      <Button
                        className="plain quiet"
                        aria-label={`Save ${name} with its recipe and results`}
                        onPress={() => onSave(job)}
                      >
                        <Download size={14} aria-hidden />
                        Save…
                      </Button>
                    )}
                  </div>
                </th>
                {columns.map(({ key, at }) => (
                  <td
                    key={key}
                    className={`figure ${classOf(key)}`}
                    title={cells[at]?.value == null ? "Not measured" : undefined}
                  >
                    {cells[at]?.text}
                    <small>{cells[at]?.detail}</small>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Tick checked={showsAll} onChange={setShowsAll}>
        Show all figures
      </Tick>
    </>
  );
}
