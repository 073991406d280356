import { useId } from "react";
import { Prose } from "../../parts/Notice";
import { type Finding, isError, type Parameter } from "../records";
import { TextInput } from "./TextInput";
import { fixedValues, toJson, toTyped } from "./values";

interface Props {
  name: string;
  /** Absent for a key that the catalogue does not know. */
  parameter?: Parameter;
  /** Absent while it is not set. */
  json?: string;
  data: string[];
  problems: Finding[];
  showsHelp: boolean;
  onChange(json: string | undefined): void;
}

export function ParameterField({ name, parameter, json, data, problems, showsHelp, onChange }: Props) {
  const id = useId();
  const values = fixedValues(parameter, data);
  const [problem] = problems;
  const shared = { id, "aria-invalid": problems.some(isError), "aria-describedby": `${id}-note` };
  return (
    <div className="parameter">
      <label htmlFor={id} className={json === undefined ? "quiet" : undefined} title={parameter?.help}>
        {name}
      </label>
      {values ? (
        <select {...shared} value={json ?? ""} onChange={({ target }) => onChange(target.value || undefined)}>
          <option value="">{unset(parameter)}</option>
          {[...new Set([...values, ...(json ? [json] : [])])].map((value) => (
            <option key={value} value={value}>
              {toTyped(value)}
            </option>
          ))}
        </select>
      ) : (
        <TextInput
          {...shared}
          value={toTyped(json, parameter)}
          placeholder={unset(parameter)}
          suggestions={parameter?.usual?.map((value) => toTyped(JSON.stringify(value), parameter))}
          onCommit={(typed) => onChange(toJson(typed, parameter))}
        />
      )}
      {(problem || (showsHelp && parameter?.help)) && (
        <p id={`${id}-note`} className={problem ? (isError(problem) ? "bad" : "warn") : "quiet"}>
          <Prose text={problem?.message ?? parameter?.help ?? ""} />
        </p>
      )}
    </div>
  );
}

function unset(parameter?: Parameter): string {
  if (parameter?.required) return "Required";
  if (parameter?.default_varies) return "Default: depends on the others";
  const usual = parameter?.default ?? null;
  return usual === null ? "Not set" : `Default: ${toTyped(JSON.stringify(usual))}`;
}
