import { useState } from "react";
import { Autocomplete, Input, Menu, MenuItem, TextField } from "react-aria-components";
import { commands } from "../bindings";
import { Sheet } from "../parts/Sheet";
import { type Command, offeredCommands } from "../parts/useCommands";
import { isUsable } from "./useFocusKeeper";
import { useMenuEntries } from "./useMenu";

/** Every action by its name: the buttons and tabs of the screen, what its menus hold, and the menu bar. */
export function Palette({ onClose }: { onClose(): void }) {
  const [ofScreen] = useState(() => [...controls(), ...offeredCommands()]);
  const ofMenus = useMenuEntries()
    .filter(({ action }) => action !== "Palette")
    .map(({ action, label, keys }) => ({
      label: label.replace("&", ""),
      keys,
      run: () => void commands.chooseFromMenu(action),
    }));
  const all = [...ofScreen, ...ofMenus].filter(({ run }) => run);
  const distinct = all.filter(({ label }, at) => all.findIndex((other) => other.label === label) === at);
  return (
    <Sheet title="Find a command" onClose={onClose}>
      <Autocomplete filter={holdsEveryWord}>
        <TextField className="field" aria-label="Command" autoFocus>
          <Input placeholder="Type a few letters, then press Enter" />
        </TextField>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus. */}
        <div className="menu palette" tabIndex={0}>
          <Menu aria-label="Commands" renderEmptyState={() => "No command has that name."}>
            {distinct.map(({ label, keys, run }) => (
              <MenuItem
                key={label}
                textValue={label}
                onAction={() => {
                  onClose();
                  // The screen is inert until the dialog has gone.
                  requestAnimationFrame(() => requestAnimationFrame(() => run?.()));
                }}
              >
                {label}
                {keys && <kbd className="quiet"> {keys}</kbd>}
              </MenuItem>
            ))}
          </Menu>
        </div>
      </Autocomplete>
    </Sheet>
  );
}

function holdsEveryWord(label: string, typed: string): boolean {
  const words = typed.toLowerCase().split(" ");
  return words.every((word) => label.toLowerCase().includes(word));
}

function controls(): Command[] {
  const all = document.querySelectorAll<HTMLElement>("main :is(button, summary, [role=tab])");
  return [...all].filter(isUsable).flatMap((control) => {
    const label = control.getAttribute("aria-label") ?? control.textContent.trim();
    const run = () => {
      control.focus();
      control.click();
    };
    return label ? [{ label, run }] : [];
  });
}
