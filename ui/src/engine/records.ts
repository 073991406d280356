// The generated bindings name each type once per direction. These are the directions that the page uses.
import type { Problem, Status } from "../bindings";

export type {
  Cluster_Serialize as Cluster,
  Code,
  DataChoice_Serialize as DataChoice,
  Dispatch_Serialize as Dispatch,
  EnvironmentState_Serialize as EnvironmentState,
  Hardware_Serialize as Hardware,
  Job_Serialize as Job,
  JobFilter,
  LogFilter,
  LogPage_Serialize as LogPage,
  Metrics_Serialize as Metrics,
  Overview_Serialize as Overview,
  Plan,
  Problem,
  Proof,
  ProviderReport_Serialize as Provider,
  Queue,
  Retry_Serialize as Retry,
  Review_Serialize as Review,
  Settings_Serialize as Settings,
  Setup_Serialize as Setup,
  Stage_Serialize as Stage,
  Status,
  Usage_Serialize as Usage,
} from "../bindings";

export function isActive(status: Status): boolean {
  return status === "setting_up" || status === "running" || status === "measuring";
}

/** A command rejects with a Problem, unless it never reached the engine. */
export function asProblem(thrown: unknown): Problem {
  if (typeof thrown === "object" && thrown !== null && "code" in thrown && "hint" in thrown) {
    return thrown as Problem;
  }
  return { code: "internal", message: String(thrown), hint: "" };
}
