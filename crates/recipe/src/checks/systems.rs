//! Hosts, targets and their accelerators.

use serde_json::json;

use super::{Checks, Step};
use crate::{
    CPU_PROVIDER, Edit, Finding, PROVIDERS, Provider, nearest,
    pointer::Spot,
    target::{SUFFIX, provider_in, system_of},
};

const SYSTEM_TYPES: [&str; 3] = ["LocalSystem", "PythonEnvironment", "Docker"];
const DEVICES: [&str; 3] = ["cpu", "gpu", "npu"];

impl Checks<'_> {
    pub(super) fn systems(&mut self, steps: &[Step]) {
        let named = self.recipe.get("systems");
        self.expect_object(&named, "names, each with its system");
        let uses = [self.engine("host"), self.engine("target")].into_iter();
        let uses: Vec<Spot> = uses.chain(steps.iter().map(|step| step.spot.get("host"))).collect();
        for used in &uses {
            self.reference(used, "systems");
        }
        let target = system_of(self.recipe.value).at;
        let inline = uses.into_iter().filter(|used| used.value.is_object());
        for system in named.fields().into_iter().map(|(_, system)| system).chain(inline) {
            self.system(&system, system.at == target);
        }
        self.target_not_named(&named);
    }

    fn target_not_named(&mut self, named: &Spot) {
        let (all, target) = (named.fields(), self.engine("target"));
        let [(name, system)] = all.as_slice() else { return };
        let provider = system.setting("accelerators").items().first().and_then(|it| provider_in(it)?.text());
        if let Some(provider) = provider.filter(|it| *it != CPU_PROVIDER && !target.is_set()) {
            let message = format!("The system `{name}` is not named as the target, so Olive builds for the CPU.");
            let finding = Finding::warning("target-not-named", &system.at, message).on_key();
            let edit = Edit::Set { at: target.at, value: (*name).into() };
            self.add(finding.hint(format!("Name it, to build for {provider}.")).fix("Make it the target", [edit]));
        }
    }

    fn system(&mut self, system: &Spot, is_target: bool) {
        let kind = system.get("type");
        let hint = format!("The types are: {}.", SYSTEM_TYPES.join(", "));
        match kind.text() {
            None => {
                let finding = Finding::error("missing-parameter", &system.at, "This system has no type.").hint(hint);
                self.add(
                    finding.fix("Make it a LocalSystem", [Edit::Set { at: kind.at, value: "LocalSystem".into() }]),
                );
            }
            Some(written) if !SYSTEM_TYPES.iter().any(|known| known.eq_ignore_ascii_case(written)) => {
                let finding = Finding::error("wrong-value", &kind.at, format!("Olive has no system type `{written}`."));
                let right =
                    nearest(written, SYSTEM_TYPES).or_else(|| nearest(&format!("{written}System"), SYSTEM_TYPES));
                self.add_by_catalogue(finding.hint(hint).suggest(right));
            }
            Some(_) => {}
        }
        let accelerators = system.setting("accelerators");
        if accelerators.is_set() && !accelerators.value.is_array() {
            let finding = Finding::error("wrong-type", &accelerators.at, "`accelerators` is not a list.");
            let edit = Edit::Set { at: accelerators.at.clone(), value: json!([accelerators.value]) };
            self.add(finding.hint("Put it in square brackets.").fix("Make it a list", [edit]));
        }
        self.only_one(&accelerators, "accelerator");
        for accelerator in accelerators.items() {
            self.only_one(&accelerator.get("execution_providers"), "provider");
            self.accelerator(&accelerator, is_target);
        }
    }

    fn only_one(&mut self, list: &Spot, noun: &str) {
        if list.value.get(1).is_some() {
            let finding =
                Finding::error("wrong-value", &list.at, format!("Olive takes one {noun}, and several are listed."));
            let edit = Edit::Set { at: list.at.clone(), value: json!([list.value[0]]) };
            self.add_by_catalogue(finding.hint("Use a recipe for each.").fix("Keep the first", [edit]));
        }
    }

    fn accelerator(&mut self, accelerator: &Spot, is_target: bool) {
        let (device, provider) = (accelerator.get("device"), provider_in(accelerator));
        let device_name = device.text().map(str::to_lowercase);
        if let Some(written) = device_name.as_deref().filter(|written| !DEVICES.contains(written)) {
            let finding = Finding::error("wrong-value", &device.at, format!("Olive has no device `{written}`."));
            let right = if written.starts_with("cuda") { Some("gpu") } else { nearest(written, DEVICES) };
            return self.add_by_catalogue(
                finding.hint("The devices are cpu, gpu and npu.").suggest(right).only_if_sure(is_target),
            );
        }
        let Some((written, spot)) = provider.and_then(|spot| Some((spot.text()?, spot))) else {
            if device_name.is_none() {
                let message = "This accelerator has neither a device nor a provider.";
                let hint = r#"Write it as {"device": "cpu", "execution_providers": ["CPUExecutionProvider"]}."#;
                self.add(Finding::error("missing-parameter", &accelerator.at, message).hint(hint));
            }
            return;
        };
        match Provider::named(written).filter(|known| !known.devices.is_empty()) {
            None => {
                let finding =
                    Finding::error("unknown-provider", &spot.at, format!("Olive has no provider `{written}`."))
                        .hint("It would build for the CPU in its place.");
                let stems = PROVIDERS.iter().filter(|it| it.name != written).map(|it| it.name.trim_end_matches(SUFFIX));
                let right =
                    nearest(written.trim_end_matches(SUFFIX), stems).and_then(Provider::named).map(|it| it.name);
                let right = right
                    .or_else(|| nearest(written, PROVIDERS.map(|it| it.name)).filter(|_| !written.ends_with(SUFFIX)));
                self.add(finding.suggest(right).only_if_sure(!written.ends_with(SUFFIX)));
            }
            Some(known) if is_target && device_name.as_deref().is_some_and(|name| !known.devices.contains(&name)) => {
                let message = format!("Olive does not take {written} with this device, and would build for the CPU.");
                self.add(Finding::warning("provider-device", &device.at, message).suggest(Some(known.devices[0])));
            }
            Some(_) => {}
        }
    }
}
