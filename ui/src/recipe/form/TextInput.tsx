import { type ComponentProps, useId, useState } from "react";

interface Props extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  value: string;
  suggestions?: string[];
  onCommit(value: string): void;
}

/** Commits on Enter or on leaving, so that a half-typed value never reaches the recipe. Escape takes it back. */
export function TextInput({ value, suggestions = [], onCommit, ...rest }: Props) {
  const [typed, setTyped] = useState<string>();
  const list = useId();
  const commit = () => {
    if (typed !== undefined && typed !== value) onCommit(typed);
    setTyped(undefined);
  };
  return (
    <>
      <input
        {...rest}
        spellCheck={false}
        list={suggestions.length > 0 ? list : undefined}
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => (key === "Enter" ? commit() : key === "Escape" && setTyped(undefined))}
      />
      {suggestions.length > 0 && (
        <datalist id={list}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </>
  );
}
