import { CircleCheck, CircleMinus, CircleX } from "lucide-react";
import type { Proof } from "../engine/records";
import { CopyButton } from "../parts/CopyButton";
import { Prose } from "../parts/Notice";

export function ProofView({ proof }: { proof: Proof }) {
  return (
    <section className="stack proof" aria-label="Proof">
      <ul className="entries">
        {proof.steps.map(({ provider, name, detail, problem }) => (
          <li key={`${provider} ${name}`}>
            <strong>{`${provider}: ${name}`}</strong>
            <span className={`status ${problem ? "bad" : "good"}`}>
              {problem ? <CircleX size={14} aria-hidden /> : <CircleCheck size={14} aria-hidden />}
              {problem ? "Failed" : "Passed"}
            </span>
            <span className={problem ? undefined : "quiet"}>
              <Prose text={problem ? `${problem.message} ${problem.hint}` : detail} />
            </span>
          </li>
        ))}
        {proof.skipped.map(({ provider, reason }) => (
          <li key={provider}>
            <strong>{provider}</strong>
            <span className="status quiet">
              <CircleMinus size={14} aria-hidden />
              Skipped
            </span>
            <span className="quiet">{reason}</span>
          </li>
        ))}
      </ul>
      <div className="proof-report">
        <span className="quiet">The report holds no secrets, and is kept in {proof.report_file}.</span>
        <CopyButton label="Copy report" text={proof.report} />
      </div>
    </section>
  );
}
