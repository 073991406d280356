import "./use.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useRef, useState } from "react";
import { Button, Form, Label, TextArea, TextField } from "react-aria-components";
import { commands, type Intake } from "../bindings";
import { asProblem, type Job } from "../engine/records";
import { Notice } from "../parts/Notice";
import { useAttempt } from "../parts/trouble";
import { fileName, milliseconds } from "../parts/units";
import { useOwnDrop } from "../queue/useDrop";
import { Activity, useActivity } from "./Activity";
import { type Answer, AnswerView } from "./AnswerView";
import { Disagreements } from "./Disagreements";

type Tried = Awaited<ReturnType<typeof commands.tryInput>>;

const FILES = { picture: "a picture", clip: "a sound clip", arrays: "an .npy or .npz file" };

/** The answers of a job's model beside those of its original. */
export function TryView({ job }: { job: Job }) {
  const [activity] = useActivity();
  const top = useRef<HTMLDivElement>(null);
  const loaded = useQuery({
    queryKey: ["models", job.id],
    queryFn: () => commands.loadModels(job.id),
    refetchOnWindowFocus: false,
  });
  const tried = useMutation({ mutationFn: (input: string) => commands.tryInput(job.id, input), networkMode: "always" });
  if (loaded.error) {
    return (
      <Notice tone="error" problem={asProblem(loaded.error)}>
        <Button onPress={() => loaded.refetch()}>Load again</Button>
      </Notice>
    );
  }
  if (!loaded.data) return <Activity {...activity} onCancel={commands.unloadModels} />;
  const { intake, notes } = loaded.data;
  const tryRow = (input: string) => {
    tried.mutate(input);
    top.current?.scrollIntoView();
  };
  return (
    <div className="stack" ref={top}>
      {notes.map((note) => (
        <Notice key={note.message} tone="note" problem={note} />
      ))}
      {intake.kind === "text" ? (
        <Texts intake={intake} onTry={tried.mutate} />
      ) : (
        <Files what={FILES[intake.kind]} onTry={tried.mutate} />
      )}
      {tried.isPending && <Activity activity="Answering" />}
      {tried.error && <Notice tone="error" problem={asProblem(tried.error)} />}
      {tried.data && <Answers tried={tried.data} />}
      {job.options.data && <Disagreements job={job.id} onTry={tryRow} />}
    </div>
  );
}

function Texts({ intake: { fields, example }, onTry }: { intake: Intake; onTry(input: string): void }) {
  const [texts, setTexts] = useState(fields.map(() => ""));
  const examples = [example].flat().map(String);
  const typed = texts.filter((text) => text.trim() !== "");
  const submit = () => onTry(JSON.stringify(typed.length > 0 ? typed : examples));
  function submitOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  }
  return (
    <Form
      className="try-texts"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      {fields.map((field, place) => (
        <TextField
          key={field}
          className="field"
          value={texts[place]}
          onChange={(text) => setTexts(texts.map((was, at) => (at === place ? text : was)))}
        >
          <Label className="quiet">{field}</Label>
          <TextArea rows={2} placeholder={examples[place]} onKeyDown={submitOnEnter} />
        </TextField>
      ))}
      <Button type="submit">Try it</Button>
    </Form>
  );
}

function Files({ what, onTry }: { what: string; onTry(input: string): void }) {
  const attempt = useAttempt();
  const first = ([file]: string[]) => file && onTry(file);
  useOwnDrop(`Drop ${what} to try it`, first);
  return (
    <div className="try-file">
      <span className="quiet">Drop {what} on the window, or</span>
      <Button onPress={() => attempt(() => commands.chooseFiles("any_file").then(first))}>Choose a file…</Button>
    </div>
  );
}

function Answers({ tried }: { tried: Tried }) {
  const [baseline, result] = [tried.baseline as Answer | null, tried.result as Answer];
  const { texts, picture, differ } = tried;
  const sides = [
    { name: "Original", answer: baseline, other: result, ms: tried.baseline_ms, inWords: tried.baseline_in_words },
    { name: "Result", answer: result, other: baseline, ms: tried.result_ms, inWords: tried.result_in_words },
  ];
  const shown = texts.length > 0 ? texts.join(" | ") : fileName(tried.input);
  return (
    <section className="stack" aria-label="Answers">
      <div className="tried" role="status">
        {picture && !result.boxes && <img src={picture} alt="The input" />}
        <span className="quiet one-line">{shown}</span>
        {differ != null && (
          <strong className={differ ? "warn" : "good"}>{differ ? "They differ." : "They agree."}</strong>
        )}
      </div>
      <div className="answers">
        {sides.map(
          ({ name, answer, other, ms, inWords }) =>
            answer && (
              <div key={name}>
                <h3>
                  {name} <span className="quiet figure">{milliseconds(ms ?? 0)}</span>
                </h3>
                <AnswerView {...{ answer, texts, picture }} other={other ?? undefined} inWords={inWords ?? ""} />
              </div>
            ),
        )}
      </div>
      <small className="quiet">
        {differ && "similarity" in result && "Similarities count as different when they are more than 0.01 apart. "}
        {differ && "embedding" in result && "Embeddings count as different when their cosine is under 0.99. "}
        The times are those of this one try, which vary. The Result tab has the measured speed.
      </small>
    </section>
  );
}
