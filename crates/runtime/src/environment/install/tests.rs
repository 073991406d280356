use press_records::StageKind;

use super::*;
use crate::{
    Log, Scope,
    environment::{Environments, base::Base, blueprint::OwnRequirements, packages::site_packages, python_in},
    variables,
};

fn blueprint(base: Base) -> Blueprint {
    let (runtime, cuda_torch) = (base.runtime().into(), base.is_cuda());
    Blueprint {
        base,
        runtime,
        packages: [].into(),
        tensorrt: false,
        cuda_torch,
        before_volta: false,
        requirements: None,
    }
}

#[test]
fn torch_comes_from_its_makers_only_where_pypi_has_the_wrong_build() {
    let choice = |base: Base, windows| {
        let found = torch_build(&blueprint(base), &entries(base.lock()), &Variables::new(), windows)?;
        Some(format!("{} {}", found.index.rsplit('/').next()?, found.pins.join(" ")))
    };
    assert_eq!(choice(Base::Cpu, false).as_deref(), Some("cpu torch==2.16.0+cpu torchvision==0.29.2+cpu"));
    assert_eq!(choice(Base::Cuda12, true).as_deref(), Some("cu128 torch==2.10.0+cu128 torchvision==0.25.0+cu128"));
    assert_eq!(choice(Base::Cuda13, true).as_deref(), Some("cu132 torch==2.16.0+cu132 torchvision==0.29.2+cu132"));
    assert_eq!((choice(Base::Cuda13, false), choice(Base::Directml, true)), (None, None));

    let pascal = Blueprint { before_volta: true, ..blueprint(Base::Cuda12) };
    for windows in [false, true] {
        let found = torch_build(&pascal, &entries(Base::Cuda12.lock()), &Variables::new(), windows).unwrap();
        assert_eq!(found.pins[0], "torch==2.10.0+cu126");
    }
}

struct Unwatched;

impl Observer for Unwatched {
    fn started(&self, _: StageKind, _: &str, _: &str) {}
    fn progress(&self, _: Option<f64>, _: &str) {}
    fn finished(&self, _: bool, _: bool) {}
    fn note(&self, _: Error) {}
}

/// Installs a small lock with real uv from indexes in a folder, and returns the packages that it left.
async fn install(mut blueprint: Blueprint, makers_answer: bool) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path();
    let tensorrt = Base::Cuda13.tensorrt();
    let (tensorrt, version) = tensorrt.split_once("==").unwrap();
    for wheel in [
        ["pypi", "torch", "9"],
        ["pypi", "nvidia-cublas", "9"],
        ["torch/cpu", "torch", "9+cpu"],
        ["nvidia", tensorrt, version],
    ] {
        let python = if cfg!(windows) { "python" } else { "python3" };
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/end_to_end/rig/make_wheel.py");
        let made = std::process::Command::new(python).arg(script).args(wheel).current_dir(root).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let makers = if makers_answer { format!("file://{}", root.display()) } else { format!("http://{closed_port}") };
    let scope = Scope::new(variables::current(), Log::nowhere())
        .with("UV_DEFAULT_INDEX", &format!("file://{}/pypi", root.display()))
        // Which reads an index in a folder all the same.
        .with("UV_OFFLINE", if makers_answer { "1" } else { "0" })
        .with("UV_CACHE_DIR", &root.join("cache").to_string_lossy())
        .with("OLIVE_PRESS_TORCH_INDEX", &format!("{makers}/torch"))
        .with("OLIVE_PRESS_NVIDIA_INDEX", &format!("{makers}/nvidia"));
    let environments = Environments { folder: root.into(), tools: root.into(), launchers: root.into() };
    let uv = Uv::obtain(&environments.folder, &environments.tools, &scope, &Unwatched).await?;
    let (folder, python) = (root.join("env"), python_in(&root.join("env")));
    uv.create(&folder, &Unwatched).await?;
    // These wheels have no hashes, which only a recipe's own requirements may lack.
    blueprint.requirements =
        Some(OwnRequirements { folder: root.into(), lines: vec![], constraints: vec![], own_olive: false });
    let installer = Installer {
        blueprint: &blueprint,
        uv: &uv,
        folder: &folder,
        python: &python,
        variables: &scope.variables,
        observer: &Unwatched,
    };
    installer.install("nvidia-cublas==9\ntorch==9\n").await?;

    let names = fs::read_dir(site_packages(&folder).unwrap()).unwrap().map(|entry| entry.unwrap().file_name());
    let mut found: Vec<String> =
        names.filter_map(|name| Some(name.to_str()?.strip_suffix(".dist-info")?.to_owned())).collect();
    found.sort();
    Ok(found)
}

#[tokio::test]
#[cfg_attr(windows, ignore = "PyPI's torch for Windows is already the CPU build")]
async fn a_cpu_environment_takes_the_small_torch_where_it_can_and_else_pypis() {
    assert_eq!(install(blueprint(Base::Cpu), true).await.unwrap(), ["torch-9+cpu"]);
    assert_eq!(install(blueprint(Base::Cpu), false).await.unwrap(), ["nvidia_cublas-9", "torch-9"]);
}

#[tokio::test]
async fn tensorrt_10_comes_from_nvidia_or_the_build_fails_by_name() {
    let with_tensorrt = Blueprint { tensorrt: true, ..blueprint(Base::Cuda13) };
    let found = install(with_tensorrt.clone(), true).await.unwrap();
    assert!(found.iter().any(|name| name.starts_with("tensorrt_cu13_libs-10.")), "{found:?}");
    assert!(install(with_tensorrt, false).await.unwrap_err().message.starts_with("TensorRT could not be downloaded"));
}
