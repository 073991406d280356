//! Turns a blueprint that no committed lock covers into a lock of its own.

use std::{fs, path::Path};

use press_recipe::Requirements;
use press_records::{Context, Error, Result};

use super::{
    base::{Base, GENAI_DIRECTML, IN_EVERY_ENVIRONMENT, OVERRIDES},
    blueprint::Blueprint,
    needs::MOBIUS_ONCE,
    uv::{Uv, reason_in},
};

/// Each of a family writes the same files, so an environment may hold only one.
const RUNTIMES: [&str; 9] = [
    "onnxruntime",
    "onnxruntime-gpu",
    "onnxruntime-openvino",
    "onnxruntime-directml",
    "onnxruntime-webgpu",
    "onnxruntime-migraphx",
    "onnxruntime-rocm",
    "onnxruntime-trt-rtx",
    "onnxruntime-vitisai",
];
const GENAI_RUNTIMES: [&str; 4] =
    ["onnxruntime-genai", "onnxruntime-genai-cuda", "onnxruntime-genai-directml", "onnxruntime-genai-winml"];

/// An older Olive breaks with today's transformers and torch, so it gets the packages of its own time if it can.
const OLIVE_ERAS: [(&str, &str); 5] = [
    ("0.8", "2025-05-01"),
    ("0.9", "2025-10-01"),
    ("0.10", "2026-01-20"),
    ("0.11", "2026-03-01"),
    ("0.12", "2026-06-10"),
];

/// The files and flags that uv resolves.
#[derive(Debug, PartialEq, Eq)]
struct Request {
    requirements: Vec<String>,
    constraints: Vec<String>,
    overrides: Vec<String>,
    flags: Vec<String>,
    era: Option<&'static str>,
}

/// Requirements with hashes. Nothing is installed, though a package with no wheel is built to learn what it needs.
pub async fn resolve(
    blueprint: &Blueprint,
    uv: &Uv<'_>,
    python: &str,
    scratch: &Path,
    flags: &[&str],
) -> Result<String> {
    let request = Request::for_blueprint(blueprint);
    let write = |name: &str, text: &str| {
        let path = scratch.join(name);
        fs::write(&path, text).doing("write", &path).map(|()| path)
    };
    let requirements = write("requirements.in", &request.requirements.join("\n"))?;
    let constraints = write("constraints.in", &request.constraints.join("\n"))?;
    let overrides = write("overrides.in", &request.overrides.join("\n"))?;
    let mut reason = String::new();
    for era in request.era.map(Some).into_iter().chain([None]) {
        // uv keeps the versions that it finds in its output file where it can, so environments share their files.
        let output = write("resolved.txt", if era.is_some() { "" } else { blueprint.base.lock() })?;
        let mut command = uv.command();
        command.args(["pip", "compile", "--quiet", "--generate-hashes", "--no-header", "--no-annotate"]);
        command
            .args(["--emit-index-url", "--emit-find-links", "--python", python])
            .args(&request.flags)
            .args(flags)
            .arg(&requirements);
        command
            .arg("--constraint")
            .arg(&constraints)
            .arg("--override")
            .arg(&overrides)
            .arg("--output-file")
            .arg(&output);
        command.args(era.map(|date| format!("--exclude-newer={date}")));
        if let Some(own) = &blueprint.requirements {
            command.current_dir(&own.folder);
        }
        let finished = uv.run(command, |_| {}).await?;
        if finished.succeeded {
            return fs::read_to_string(&output).doing("read", &output);
        }
        reason = reason_in(&finished);
    }
    Err(if reason.contains("No solution found") {
        Error::new("requirements-conflict", format!("No set of packages satisfies the recipe. {reason}"))
            .hint("Loosen or remove a requirement that it names, or run without the file (--no-requirements).")
    } else {
        Error::new("environment-failed", format!("The recipe's packages could not be resolved. {reason}"))
            .hint("Check the connection and the addresses in the requirements file.")
    })
}

impl Request {
    fn for_blueprint(blueprint: &Blueprint) -> Self {
        let own = blueprint.requirements.as_ref();
        let own_olive = own.is_some_and(|own| own.own_olive);
        // pip reads options only at the start of a line, and ignores them after a requirement.
        let lines = own.iter().flat_map(|own| &own.lines).map(|line| line.split(" --").next().unwrap_or(line).trim());
        let mut requirements: Vec<String> = lines.map(str::to_owned).collect();
        let named: Vec<String> = requirements.iter().filter_map(|line| Requirements::package_of(line)).collect();
        let is_named = |package: &str| named.iter().any(|name| name == package);

        // A plain `onnxruntime` in the file gives way to the build that has the recipe's provider.
        let runtime = RUNTIMES[1..].iter().copied().find(|it| is_named(it)).unwrap_or(&blueprint.runtime);
        let own_genai = GENAI_RUNTIMES.iter().rev().copied().find(|it| is_named(it));
        let genai = own_genai.unwrap_or(blueprint.base.genai());
        let others = RUNTIMES.iter().chain(&GENAI_RUNTIMES).filter(|other| ![runtime, genai].contains(other));
        let mut overrides: Vec<String> = others.map(|other| format!("{other}; sys_platform == 'never'")).collect();
        overrides.extend(requirement_lines(OVERRIDES).map(str::to_owned));
        overrides.push(format!("{MOBIUS_ONCE}; sys_platform == 'never'"));

        let mut ours: Vec<String> = ["olive-ai", "requests", "filelock", runtime].map(str::to_owned).into();
        let is_genai = |package: &str| GENAI_RUNTIMES.contains(&package);
        ours.extend(
            blueprint.packages.iter().map(|package| if is_genai(package) { genai } else { package }.to_owned()),
        );
        if blueprint.base.is_cuda() {
            ours.push("torch".to_owned());
        }
        // Our pins hold unless the user gives a version of the same package, or brings an Olive that they do not suit.
        let has_version = |package: &str| {
            let line = requirements.iter().find(|line| Requirements::package_of(line).as_deref() == Some(package));
            line.is_some_and(|line| line.split(';').next().is_some_and(|it| it.contains(['=', '<', '>', '@'])))
        };
        let pins =
            [IN_EVERY_ENVIRONMENT, blueprint.base.inputs(), Base::Cpu.inputs()].into_iter().flat_map(requirement_lines);
        let mut pinned = Vec::new();
        for pin in pins {
            let package = Requirements::package_of(pin).unwrap_or_default();
            let is_for_our_olive = IN_EVERY_ENVIRONMENT.contains(pin) || is_genai(&package);
            let is_wanted = ours.contains(&package) || IN_EVERY_ENVIRONMENT.contains(pin);
            if is_wanted && !has_version(&package) && !(own_olive && is_for_our_olive) {
                pinned.push(pin.to_owned());
            }
        }

        if ours.iter().any(|it| it == GENAI_DIRECTML) && !has_version(GENAI_DIRECTML) && !own_olive {
            pinned.push(format!("{GENAI_DIRECTML}==0.14.1"));
            // It asks for a runtime that was never published, and calls only what the latest one has.
            overrides.extend((!has_version(runtime)).then(|| runtime.to_owned()));
        }

        let olive = requirements.iter().find(|line| Requirements::package_of(line).as_deref() == Some("olive-ai"));
        let version = olive.and_then(|line| line.split_once("==")).map(|(_, version)| format!("{}.", version.trim()));
        let era = OLIVE_ERAS
            .iter()
            .find(|(minor, _)| version.as_ref().is_some_and(|it| it.starts_with(&format!("{minor}."))));
        let mut flags = Vec::new();
        if requirements.extract_if(.., |line| line == "--pre").count() > 0 {
            flags.push("--prerelease=allow".to_owned());
        }
        if requirements.iter().any(|line| line.starts_with("--extra-index-url")) {
            // As pip does, for which the file was written.
            flags.push("--index-strategy=unsafe-best-match".to_owned());
        }
        requirements.extend(ours.into_iter().chain(pinned));
        let constraints = own.map(|own| own.constraints.clone()).unwrap_or_default();
        Self { requirements, constraints, overrides, flags, era: era.map(|(_, date)| *date) }
    }
}

fn requirement_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::environment::blueprint::OwnRequirements;

    fn request(base: Base, packages: &[&str], lines: &[&str]) -> Request {
        let read = Requirements {
            files: vec!["requirements.txt".into()],
            lines: lines.iter().map(|it| (*it).into()).collect(),
            constraints: vec![],
        };
        Request::for_blueprint(&Blueprint {
            base,
            runtime: base.runtime().into(),
            packages: packages.iter().map(|it| (*it).into()).collect(),
            tensorrt: false,
            cuda_torch: false,
            before_volta: false,
            requirements: Some(OwnRequirements::from(&read)),
        })
    }

    fn leaves_out(request: &Request, package: &str) -> bool {
        request.overrides.iter().any(|line| line.starts_with(&format!("{package};")))
    }

    fn asks(request: &Request, line: &str) -> bool {
        request.requirements.iter().any(|asked| asked == line)
    }

    #[test]
    fn exactly_one_runtime_is_left_whatever_the_file_names() {
        for (base, lines, kept) in [
            (Base::Cuda12, ["onnxruntime"].as_slice(), "onnxruntime-gpu"),
            (Base::Cpu, &["onnxruntime", "onnxruntime_gpu==1.23.2"], "onnxruntime-gpu"),
            (Base::Cpu, &["onnxruntime-genai-cuda"], "onnxruntime"),
        ] {
            let request = request(base, &[], lines);
            assert_eq!(RUNTIMES.iter().filter(|runtime| !leaves_out(&request, runtime)).collect::<Vec<_>>(), [&kept]);
            assert!(asks(&request, kept));
        }
    }

    #[test]
    fn directml_gets_its_own_genai_with_the_runtime_that_exists() {
        let request = request(Base::Directml, &[Base::Directml.genai()], &[]);
        assert!(asks(&request, "onnxruntime-genai-directml==0.14.1") && leaves_out(&request, "onnxruntime-genai"));
        assert!(request.overrides.contains(&"onnxruntime-directml".to_owned()));
    }

    #[test]
    fn our_pins_yield_to_the_users_versions_but_not_to_bare_names() {
        let bare = request(Base::Cpu, &["onnxruntime-genai"], &["olive-ai", "onnxruntime-genai", "pydantic==2.8.2"]);
        assert!(
            asks(&bare, "olive-ai==0.13.0")
                && asks(&bare, "onnxruntime-genai==0.14.1")
                && !asks(&bare, "pydantic<2.14")
        );
        assert_eq!(bare.era, None);

        let older =
            request(Base::Cpu, &[], &["olive-ai==0.11.0", "--pre", "torch==2.1.2 --index-url https://example.org"]);
        assert!(!asks(&older, "olive-ai==0.13.0") && asks(&older, "torch==2.1.2") && !asks(&older, "--pre"));
        assert_eq!((older.era, older.flags), (Some("2026-03-01"), vec!["--prerelease=allow".to_owned()]));
    }
}
