import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { useState } from "react";
import { Button } from "react-aria-components";
import { Sheet } from "../../parts/Sheet";
import { counted } from "../../parts/units";
import { Mark } from "../Problems";
import { Rows } from "../Rows";
import { type Catalogue, type Edit, type Finding, type Outline, type PassKind, type Step, within } from "../records";
import { ParameterField } from "./ParameterField";
import { TextInput } from "./TextInput";

interface Props {
  outline: Outline;
  catalogue: Catalogue;
  problems: Finding[];
  edit(...edits: Edit[]): void;
}

export function Pipeline(props: Props) {
  const { outline, catalogue, edit } = props;
  const [adding, setAdding] = useState(false);
  const add = (kind: string) => {
    setAdding(false);
    edit({ op: "add_pass", kind, place: null });
  };
  return (
    <section>
      <h3>Passes</h3>
      {outline.passes.length === 0 && <p className="quiet">Choose a preset, or add passes one by one.</p>}
      <ol className="pipeline">
        {outline.passes.map((step, place) => (
          <PassCard key={step.name} {...props} step={step} place={place} />
        ))}
      </ol>
      <div>
        <Button onPress={() => setAdding(true)}>
          <Plus size={14} aria-hidden />
          Add a pass…
        </Button>
      </div>
      {adding && <PassPicker catalogue={catalogue} onPick={add} onClose={() => setAdding(false)} />}
    </section>
  );
}

function PassCard({ outline, catalogue, problems, edit, step, place }: Props & { step: Step; place: number }) {
  const [showsAll, setShowsAll] = useState(false);
  const [search, setSearch] = useState("");
  const { name, at } = step;
  const kind = catalogue.passes.find((pass) => pass.name === step.kind);
  const known = kind?.parameters ?? [];
  const given = step.parameters.map(({ key }) => key);
  const own = within(problems, at);
  const isAskedFor = (key: string) => own.some(({ pointer }) => pointer.at(-1) === key);
  const keys = [...new Set([...known.map((parameter) => parameter.name), ...given])].filter((key) =>
    showsAll ? key.includes(search.trim().toLowerCase()) : given.includes(key) || isAskedFor(key),
  );

  return (
    <li aria-label={name}>
      <div className="pass-head">
        <span className="quiet figure">{place + 1}</span>
        <strong className="one-line" title={kind?.help}>
          {step.kind || "No type"}
        </strong>
        <Mark problems={own} />
        <TextInput aria-label={`Name of ${name}`} value={name} onCommit={(to) => edit({ op: "rename", at, to })} />
        <Button
          className="plain"
          aria-label={`Move ${name} up`}
          isDisabled={place === 0}
          onPress={() => edit({ op: "move", at, place: place - 1 })}
        >
          <ArrowUp size={14} aria-hidden />
        </Button>
        <Button
          className="plain"
          aria-label={`Move ${name} down`}
          isDisabled={place === outline.passes.length - 1}
          onPress={() => edit({ op: "move", at, place: place + 1 })}
        >
          <ArrowDown size={14} aria-hidden />
        </Button>
        <Button className="plain" aria-label={`Remove ${name}`} onPress={() => edit({ op: "remove", at })}>
          <X size={14} aria-hidden />
        </Button>
      </div>
      {step.alternatives > 0 && (
        <p className="quiet">The search also tries {counted(step.alternatives, "alternative")}, in the editor.</p>
      )}
      {showsAll && (
        <input
          type="search"
          aria-label={`Filter the parameters of ${name}`}
          placeholder="Filter"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
      )}
      {keys.map((key) => {
        const entry = step.parameters.find((parameter) => parameter.key === key);
        const where = entry?.at ?? [...step.parameters_at, key];
        return (
          <ParameterField
            key={key}
            name={key}
            parameter={known.find((parameter) => parameter.name === key)}
            json={entry?.json}
            data={outline.data}
            problems={within(own, where)}
            showsHelp={showsAll}
            onChange={(json) =>
              edit(json === undefined ? { op: "remove", at: where } : { op: "set_json", at: where, json })
            }
          />
        );
      })}
      {known.length > 0 && (
        <Button className="plain quiet more" aria-expanded={showsAll} onPress={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show only what is set" : `Show all ${counted(known.length, "parameter")}`}
        </Button>
      )}
    </li>
  );
}

interface PickerProps {
  catalogue: Catalogue;
  onPick(kind: string): void;
  onClose(): void;
}

function PassPicker({ catalogue, onPick, onClose }: PickerProps) {
  const [search, setSearch] = useState("");
  const words = search.toLowerCase().split(/\s+/);
  const holds = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const byName = catalogue.passes.filter(({ name }) => holds(name));
  const passes = [...new Set([...byName, ...catalogue.passes.filter(({ name, help }) => holds(`${name} ${help}`))])];
  const row = ({ name, help, takes, gives, needs_gpu }: PassKind) => (
    <>
      <div className="row-text" title={help}>
        <p className="one-line">
          <strong>{name}</strong>{" "}
          <span className="quiet">
            {takes.join(", ")} → {gives.join(", ")}
            {needs_gpu && " · needs a GPU"}
          </span>
        </p>
        <p className="quiet one-line">{help}</p>
      </div>
      <Button aria-label={`Add ${name}`} onPress={() => onPick(name)}>
        Add
      </Button>
    </>
  );
  return (
    <Sheet wide title={`Passes of Olive ${catalogue.olive}`} onClose={onClose}>
      <input
        type="search"
        aria-label="Search the passes"
        placeholder="Search. Enter adds the first"
        // biome-ignore lint/a11y/noAutofocus: it is the first control of a dialog that was opened to search
        autoFocus
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !passes[0]) return;
          // Focus returns to the button that opened this, which the same key would press.
          event.preventDefault();
          onPick(passes[0].name);
        }}
      />
      <Rows items={passes} keyOf={({ name }) => name} row={row} empty="No pass matches." />
      <div className="buttons">
        <Button onPress={onClose}>Cancel</Button>
      </div>
    </Sheet>
  );
}
