import "./shell.css";
import { ListOrdered, Settings2, X } from "lucide-react";
import { useState } from "react";
import { Button } from "react-aria-components";
import icon from "../../../src-tauri/icons/icon.svg";
import { events } from "../bindings";
import type { Problem } from "../engine/records";
import { useEvent } from "../engine/useEvent";
import { useHistory } from "../engine/useHistory";
import { Notice } from "../parts/Notice";
import { ReportTrouble } from "../parts/trouble";
import { QueueScreen } from "../queue/QueueScreen";
import { SettingsSheet } from "./SettingsSheet";

export function Shell() {
  const { history, problem } = useHistory();
  const [trouble, setTrouble] = useState<Problem>();
  const [inSettings, setInSettings] = useState(false);
  useEvent(events.trouble, setTrouble);
  const unfinished = history ? history.queue.queued + history.queue.active : 0;

  return (
    <ReportTrouble value={setTrouble}>
      <div className="shell">
        <nav className="sidebar" aria-label="Places">
          <div className="brand">
            <img src={icon} alt="" width={22} height={22} />
            Olive Press
          </div>
          <div className="place" aria-current="page">
            <ListOrdered size={16} aria-hidden />
            Queue
            {unfinished > 0 && <span className="count figure">{unfinished}</span>}
          </div>
          <Button className="plain settings" isDisabled={!history} onPress={() => setInSettings(true)}>
            <Settings2 size={16} aria-hidden />
            Settings
          </Button>
        </nav>
        <main>
          {problem && <Notice tone="error" problem={problem} />}
          {trouble && (
            <Notice tone="error" problem={trouble}>
              <Button className="plain" aria-label="Dismiss" onPress={() => setTrouble(undefined)}>
                <X size={14} aria-hidden />
              </Button>
            </Notice>
          )}
          {history && <QueueScreen history={history} />}
        </main>
      </div>
      {inSettings && history && <SettingsSheet settings={history.settings} onClose={() => setInSettings(false)} />}
    </ReportTrouble>
  );
}
