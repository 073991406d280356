import { Ellipsis } from "lucide-react";
import { Button, Keyboard, Menu, MenuItem, MenuTrigger, Popover, Text } from "react-aria-components";
import { counted } from "../parts/units";
import type { Action } from "./useSteering";

export function ActionButton({ action: { label, run } }: { action: Action }) {
  return run && <Button onPress={run}>{label}</Button>;
}

export function ActionMenu({ actions }: { actions: Action[] }) {
  return (
    <MenuTrigger>
      <Button aria-label="More actions">
        <Ellipsis size={14} aria-hidden />
      </Button>
      <Popover className="menu" placement="bottom end">
        <Menu>
          {actions.map(
            ({ label, keys, run }) =>
              run && (
                <MenuItem key={label} aria-label={label} textValue={label} onAction={run}>
                  <Text slot="label">{label}</Text>
                  {keys && <Keyboard className="quiet">{keys}</Keyboard>}
                </MenuItem>
              ),
          )}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}

/** In the place of a job's view, while several are selected. */
export function SeveralJobs({ count, actions }: { count: number; actions: Action[] }) {
  return (
    <section className="several stack" aria-label="Selected jobs">
      <h2>{counted(count, "job")} selected</h2>
      <p className="quiet">Each action applies to those of the selected jobs that it can.</p>
      <div className="wrapped">
        {actions.map((action) => (
          <ActionButton key={action.label} action={action} />
        ))}
      </div>
    </section>
  );
}
