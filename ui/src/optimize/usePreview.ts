import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { commands, type Optimization_Deserialize as Optimization } from "../bindings";
import { asProblem } from "../engine/records";

/** A name that is being typed is not looked up letter by letter. */
const PAUSE_MS = 400;

/** What the engine can tell of a search before it starts, and the model that this is about. */
export function usePreview(asked: Optimization) {
  const [model, setModel] = useState(asked.model);
  useEffect(() => {
    const timer = setTimeout(() => setModel(asked.model), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [asked.model]);
  const isSettled = model === asked.model && model.trim() !== "";
  const { data, error } = useQuery({
    queryKey: ["preview", model, asked.data, asked.task, asked.search.seconds],
    queryFn: () => commands.preview(asked),
    enabled: isSettled,
    gcTime: 0,
  });
  return { model, preview: isSettled ? data : undefined, problem: isSettled && error ? asProblem(error) : undefined };
}
