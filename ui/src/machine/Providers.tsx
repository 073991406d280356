import { CircleCheck, CircleDashed, CircleMinus, CircleX } from "lucide-react";
import { Button } from "react-aria-components";
import { commands } from "../bindings";
import type { Provider } from "../engine/records";
import { bytes } from "../parts/units";
import type { Operation } from "./MachineScreen";

const LOOKS = {
  working: ["Working", CircleCheck, "good"],
  broken: ["Broken", CircleX, "bad"],
  not_set_up: ["Not set up", CircleDashed, "quiet"],
  absent: ["Absent", CircleMinus, "quiet"],
} as const;

const TITLES: Record<string, string> = { Tensorrt: "TensorRT", Dml: "DirectML", NvTensorRTRTX: "TensorRT for RTX" };

export function Providers({
  providers,
  onOperation,
}: {
  providers: Provider[];
  onOperation?(operation: Operation): void;
}) {
  return (
    <ul className="entries">
      {providers.map(({ name, provider, device, state, detail, download_bytes: download }) => {
        const [label, Icon, tone] = LOOKS[state];
        const stem = provider.replace("ExecutionProvider", "");
        const title = stem === "OpenVINO" ? `${stem} on the ${device.toUpperCase()}` : (TITLES[stem] ?? stem);
        return (
          <li key={name}>
            <strong>{title}</strong>
            <span className={`status ${tone}`}>
              <Icon size={14} aria-hidden />
              {label}
            </span>
            <span className="quiet">
              {detail}
              {download ? ` That downloads an estimated ${bytes(download)}.` : ""}
            </span>
            {state === "not_set_up" && (
              <Button
                aria-label={`Set up now: ${title}`}
                isDisabled={!onOperation}
                onPress={() => onOperation?.({ title: `Setting up ${title}`, run: () => commands.setUpProvider(name) })}
              >
                Set up now
              </Button>
            )}
          </li>
        );
      })}
    </ul>
  );
}
