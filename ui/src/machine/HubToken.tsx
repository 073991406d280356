import { useState } from "react";
import { Button, Form, Input } from "react-aria-components";
import { commands, type TokenSource } from "../bindings";
import type { Operation } from "./MachineScreen";

const SOURCES = {
  variable: "The token in HF_TOKEN is used.",
  keyring: "The token in the system keyring is used.",
  login: "Your Hugging Face login is used.",
};

export function HubToken({
  source,
  onOperation,
}: {
  source: TokenSource | null;
  onOperation?(operation: Operation): void;
}) {
  const [token, setToken] = useState("");
  const save = (value: string | null) => {
    onOperation?.({ title: "Waiting for the system keyring", run: () => commands.saveToken(value), brief: true });
    setToken("");
  };
  return (
    <div className="field">
      <p className="quiet">
        {source ? SOURCES[source] : "Public models need no token."} A token that you enter here goes to the system
        keyring, and to no database or log.
      </p>
      <Form
        className="token"
        onSubmit={(event) => {
          event.preventDefault();
          save(token);
        }}
      >
        <Input
          type="password"
          aria-label="Hugging Face token"
          placeholder="hf_…"
          autoComplete="off"
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
        <Button type="submit" isDisabled={!token || !onOperation}>
          Save token
        </Button>
        {source === "keyring" && (
          <Button isDisabled={!onOperation} onPress={() => save(null)}>
            Forget token
          </Button>
        )}
      </Form>
    </div>
  );
}
