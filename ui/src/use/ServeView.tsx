import "./use.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button, Form, Input, Label, TextField } from "react-aria-components";
import { commands, type ServeRequest } from "../bindings";
import { Amount } from "../compare/Amount";
import { asProblem } from "../engine/records";
import { Facts } from "../job/Facts";
import { CopyButton } from "../parts/CopyButton";
import { Notice } from "../parts/Notice";
import { Tick } from "../parts/Tick";
import { counted, threeFigures } from "../parts/units";
import { Activity, useActivity } from "./Activity";

const USUAL: ServeRequest = {
  host: null,
  port: 8000,
  name: null,
  token: null,
  slo_ms: null,
  inexact_batches: false,
  max_body_bytes: null,
  max_queue: null,
};
const REFRESH_MS = 500;

/** Starts and stops an HTTP server for a job's model, and shows its traffic. */
export function ServeView({ job }: { job: number }) {
  const [asked, setAsked] = useState(USUAL);
  const [activity, forget] = useActivity();
  const change = (changes: Partial<ServeRequest>) => setAsked((was) => ({ ...was, ...changes }));
  const { data: server, refetch } = useQuery({
    queryKey: ["server", job],
    queryFn: () => commands.serverState(job),
    refetchInterval: REFRESH_MS,
    refetchIntervalInBackground: true,
  });
  const toggle = useMutation<unknown>({
    mutationFn: () => (server ? commands.stopServer(job) : commands.startServer(job, asked)),
    onMutate: forget,
    onSettled: () => refetch(),
    networkMode: "always",
  });
  const text = (key: "host" | "name" | "token", label: string, placeholder: string) => (
    <TextField
      className="tick"
      type={key === "token" ? "password" : "text"}
      value={asked[key] ?? ""}
      onChange={(value) => change({ [key]: value.trim() || null })}
    >
      <Label className="quiet">{label}</Label>
      <Input placeholder={placeholder} />
    </TextField>
  );
  return (
    <Form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        toggle.mutate();
      }}
    >
      <div className="wrapped">
        {server ? (
          <h3 className="figure" role="status">
            {threeFigures(server.requests_per_second ?? 0)} requests a second
          </h3>
        ) : (
          <p className="quiet">An HTTP endpoint for your application, in the Open Inference Protocol.</p>
        )}
        <div className="buttons">
          <Button type="submit" isPending={toggle.isPending}>
            {server ? "Stop the server" : "Start the server"}
          </Button>
        </div>
      </div>
      {toggle.isPending && !server && <Activity {...activity} />}
      {toggle.error && <Notice tone="error" problem={asProblem(toggle.error)} />}
      {server ? (
        <>
          {server.notes.map((note) => (
            <Notice key={note.message} tone="note" problem={note} />
          ))}
          <Facts
            facts={{
              Address: server.address,
              Tensors: `/v2/models/${server.name}/infer`,
              Prometheus: "/metrics",
              Settings: server.sentence,
              Traffic: `${counted(server.answered, "request")} answered, ${server.refused} refused, ${server.queued} waiting`,
            }}
          />
          <pre className="command">{server.curl}</pre>
          <div className="wrapped">
            <CopyButton label="Copy the command" text={server.curl} />
            <span className="quiet">The server stops when this window closes.</span>
          </div>
        </>
      ) : (
        <>
          <div className="wrapped">
            <Amount
              label="Port"
              whole
              value={asked.port || null}
              onChange={(port) => change({ port: Math.min(port ?? 0, 65535) })}
            />
            {text("name", "Name", "The model's")}
            <Amount label="p99 under" unit="ms" value={asked.slo_ms} onChange={(slo_ms) => change({ slo_ms })} />
          </div>
          <div className="wrapped">
            {text("host", "Listen on", "127.0.0.1")}
            {text("token", "Token", "For any other address")}
          </div>
          <div className="wrapped">
            <Amount
              label="Largest request"
              unit="MB"
              scale={1e6}
              value={asked.max_body_bytes}
              onChange={(max_body_bytes) => change({ max_body_bytes })}
            />
            <Amount
              label="Longest queue"
              whole
              value={asked.max_queue}
              onChange={(max_queue) => change({ max_queue })}
            />
          </div>
          <Tick checked={asked.inexact_batches} onChange={(inexact_batches) => change({ inexact_batches })}>
            Batch requests even where that changes their answers
          </Tick>
        </>
      )}
    </Form>
  );
}
