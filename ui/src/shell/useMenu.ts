import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { type Action, commands, events } from "../bindings";
import { useEvent } from "../engine/useEvent";

export function useMenuEntries() {
  return useQuery({ queryKey: ["menu"], queryFn: commands.menuEntries }).data ?? [];
}

/** Carries out what is chosen from the menu bar, or by its keys where they reach the page. */
export function useMenu(carryOut: (action: Action) => void): void {
  const entries = useMenuEntries();
  useEvent(events.chosen, carryOut);
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const pressed = [
      event.ctrlKey && "Ctrl",
      event.shiftKey && "Shift",
      event.altKey && "Alt",
      event.key.toUpperCase(),
    ];
    const entry = entries.find(({ keys }) => keys === pressed.filter(Boolean).join("+"));
    if (!entry) return;
    event.preventDefault();
    if (!event.repeat) void commands.chooseFromMenu(entry.action);
  });
  useEffect(() => {
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);
}
