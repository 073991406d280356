//! Puts a failure's root cause first, in plain words, and says what can be done about it.

use press_recipe::{CPU_PROVIDER, Fix, cure};
use press_records::{Error, Job, Remedy, Status};
use press_runtime::{Log, environment::package_of_module};

/// These say where a job failed, not why.
const UNEXPLAINED: [&str; 11] = [
    "crashed",
    "download-failed",
    "evaluation-failed",
    "input-does-not-load",
    "no-model",
    "olive-failed",
    "output-does-not-load",
    "output-does-not-run",
    "pass-failed",
    "provider-broken",
    "provider-fell-back",
];
/// What the checks found in the input model, each with what a failure says when that was its cause.
const FORESEEN: [(&str, &str); 5] = [
    ("custom-operators", "is not a registered function/op"),
    ("duplicate-opset", "ai.onnx domain"),
    ("not-a-tensor", "SerdeError"),
    ("already-reduced", "float16"),
    ("opset-too-old", "DequantizeLinear"),
];
const TRANSFORMERS_4: &str = "transformers<5";
const DATASETS_3: &str = "datasets<4";
const REPAIR: &str = "Repair the environment. With your own interpreter, install onnxruntime-gpu[cuda,cudnn].";
const MOST_QUOTED: usize = 300;

struct Cause {
    code: &'static str,
    signs: &'static [&'static str],
    words: &'static str,
    hint: &'static str,
    /// ONNX Runtime also prints such signs when it then carries on without harm, so they count only off the CPU.
    of_a_gpu: bool,
}

const fn cause(code: &'static str, signs: &'static [&str], words: &'static str, hint: &'static str) -> Cause {
    Cause { code, signs, words, hint, of_a_gpu: false }
}

const fn gpu_cause(code: &'static str, signs: &'static [&str], words: &'static str, hint: &'static str) -> Cause {
    Cause { code, signs, words, hint, of_a_gpu: true }
}

/// The first that matches counts, so a particular sign stands before a general one that comes with it.
const CAUSES: [Cause; 14] = [
    gpu_cause(
        "gpu-unsupported",
        &["cudaErrorNoKernelImageForDevice", "no kernel image is available"],
        "This build of ONNX Runtime or torch has no kernels for this GPU.",
        "Choose another GPU, or name a build that supports it in a requirements.txt beside the recipe.",
    ),
    gpu_cause(
        "cuda-mismatch",
        &["CUDA failure 35", "libcudart.so.13", "cublasLt64_13.dll"],
        "The CUDA that ONNX Runtime was built for does not match the NVIDIA driver or torch.",
        "CUDA 13 needs driver 580 or newer. Upgrade the driver, or let Olive Press choose the environment.",
    ),
    gpu_cause(
        "library-missing",
        &["libnvinfer.so.10", "nvinfer_10.dll"],
        "TensorRT 10 is missing, and ONNX Runtime cannot load TensorRT 11.",
        "Repair the environment. With your own interpreter, install TensorRT 10.",
    ),
    gpu_cause(
        "library-missing",
        &[
            "libcudnn.so.9: cannot open",
            "cudnn_ops64_9.dll",
            "LoadLibrary failed with error 126",
            "Failed to create CUDAExecutionProvider",
        ],
        "A CUDA or cuDNN library is missing, or is not on the path.",
        REPAIR,
    ),
    gpu_cause(
        "library-missing",
        &["Falling back to ["],
        "The provider did not load, most often because TensorRT is missing or is version 11.",
        REPAIR,
    ),
    cause(
        "hub-refused",
        &[
            "GatedRepoError",
            "LocalTokenNotFoundError",
            "401 Client Error",
            "403 Client Error",
            "401 Unauthorized",
            "403 Forbidden",
        ],
        "A download was refused: there is no token, or the licence has not been accepted.",
        "Accept the licence on Hugging Face, and add your token (olive-press token set, or the Machine screen).",
    ),
    cause(
        "needs-transformers-4",
        &[
            "from_legacy_cache",
            "invalid unordered_map<K, T> key",
            "multiple values for argument 'use_cache'",
            "has been removed from transformers",
        ],
        "This model's export needs transformers 4.",
        "Retry it in an environment with transformers 4 (--with 'transformers<5').",
    ),
    cause(
        "needs-datasets-3",
        &["Dataset scripts are no longer supported"],
        "This data set is loaded by a script, which the datasets package dropped in version 4.",
        "Retry it in an environment with datasets 3 (--with 'datasets<4').",
    ),
    cause(
        "weights-with-three-axes",
        &["IsBQuantParamSupported"],
        "A MatMul has weights with three axes, for which ONNX Runtime cannot take a scale for each channel.",
        "Turn per_channel off, or put that node in nodes_to_exclude.",
    ),
    cause(
        "onnx-too-new",
        &["Unsupported model IR version"],
        "The model was written by an onnx that is newer than this ONNX Runtime.",
        "Save the model with a lower ir_version, or name an older onnx or a newer onnxruntime in the requirements.",
    ),
    cause(
        "path-too-long",
        &["WinError 206"],
        "A path is longer than the 260 characters that Windows allows.",
        "Turn on long paths in Windows, or set OLIVE_PRESS_HOME to a short path such as C:\\op.",
    ),
    cause(
        "text-encoding",
        &["'charmap' codec can't"],
        "A program read or wrote text in Windows' legacy encoding, which lacks one of its characters.",
        "Set PYTHONUTF8=1 for any other Python that the recipe starts, and give scripts' open() an encoding.",
    ),
    cause(
        "out-of-memory",
        &["std::bad_alloc", "MemoryError", "memory allocation of"],
        "The job ran out of memory.",
        "Close other programs, or use fewer calibration samples or a smaller model.",
    ),
    cause("disk-full", &["No space left on device"], "The disk is full.", "Free some space, then retry."),
];

/// `log` is the end of the attempt's log. An error with no known sign is left as it is: the real exception and its pass.
pub fn diagnose(error: Error, log: &str, provider: &str) -> Error {
    if !UNEXPLAINED.contains(&error.code.as_str()) {
        return error;
    }
    let last_stage = log.rfind(&format!("{}Stage: ", Log::OURS)).unwrap_or(0);
    // An indented line is a traceback's source code, and a warning is something that was survived.
    let said = log[last_stage..].lines().rev().filter(|line| !line.starts_with(' ') && !line.contains("Warning:"));
    let lines: Vec<&str> = [error.message.as_str()].into_iter().chain(said).collect();
    for cause in
        CAUSES.iter().filter(|cause| !cause.of_a_gpu || provider != CPU_PROVIDER || names(cause, &error.message))
    {
        if let Some(line) = lines.iter().find(|line| names(cause, line)) {
            let quoted = if *line == error.message { String::new() } else { format!(" The log says: {}", cut(line)) };
            return Error::new(cause.code, format!("{} {}{quoted}", cause.words, error.message)).hint(cause.hint);
        }
    }
    error
}

/// Puts first the warning of the job's checks that has come true.
pub fn foreseen(error: Error, warnings: &[Error]) -> Error {
    let has_come_true =
        |it: &&Error| FORESEEN.iter().any(|(code, sign)| it.code == *code && error.message.contains(sign));
    match warnings.iter().find(has_come_true).filter(|_| UNEXPLAINED.contains(&error.code.as_str())) {
        Some(cause) => Error { message: format!("{} {}", cause.message, error.message), ..cause.clone() },
        None => error,
    }
}

/// For its error, or else for the first of its notes that a change to the recipe cures.
pub fn fix(job: &Job) -> Option<Fix> {
    let problems = job.error.iter().chain(&job.notes).filter(|_| job.kind().is_build() && job.status.has_ended());
    problems.into_iter().find_map(|problem| cure(&problem.code, &job.recipe))
}

fn names(cause: &Cause, line: &str) -> bool {
    cause.signs.iter().any(|sign| line.contains(sign))
}

fn cut(line: &str) -> String {
    let start = &line[..line.floor_char_boundary(MOST_QUOTED)];
    if start == line { line.to_owned() } else { format!("{start}…") }
}

pub fn remedy(job: &Job) -> Option<Remedy> {
    let error = job.error.as_ref()?;
    let is_ours = job.options.python.is_none();
    let install = |requirement: &str| {
        let is_new = !job.options.extra_packages.iter().any(|package| package == requirement);
        (is_ours && is_new).then(|| Remedy::RetryWithPackage { requirement: requirement.to_owned() })
    };
    match error.code.as_str() {
        _ if job.status == Status::Interrupted => Some(Remedy::Retry),
        "killed" | "no-network" | "download-failed" | "environment-failed" | "code-changed" => Some(Remedy::Retry),
        "scheduler-unreachable" | "no-worker" | "worker-lost" => Some(Remedy::Retry),
        "needs-transformers-4" => install(TRANSFORMERS_4),
        "needs-datasets-3" => install(DATASETS_3),
        "missing-package" => install(package_of_module(error.message.rsplit('`').nth(1)?)?),
        "library-missing" | "provider-broken" if is_ours => {
            Some(Remedy::RepairEnvironment { environment: job.environment.as_ref()?.id.clone() })
        }
        "hub-refused" => Some(Remedy::AddToken),
        "disk-full" => Some(Remedy::FreeSpace),
        "time-limit" => Some(Remedy::RetryWithoutTimeLimit),
        _ if !job.kind().is_build() => None,
        "pass-failed"
        | "pass-refused"
        | "invalid-recipe"
        | "unknown-pass"
        | "out-of-memory"
        | "out-of-gpu-memory"
        | "output-does-not-load"
        | "output-does-not-run"
        | "provider-fell-back"
        | "evaluation-failed"
        | "missing-file"
        | "calibration-data"
        | "calibration-not-finite"
        | "nothing-to-calibrate"
        | "already-reduced"
        | "invalid-model" => Some(Remedy::EditRecipe),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CUDA: &str = "CUDAExecutionProvider";

    fn crashed(log: &str, provider: &str) -> Error {
        diagnose(Error::new("crashed", "Python ended without a result."), log, provider)
    }

    #[test]
    fn each_failure_that_users_report_is_named() {
        for (line, code, words) in [
            ("libcudnn.so.9: cannot open shared object file", "library-missing", "cuDNN"),
            ("LoadLibrary failed with error 126 \"\"", "library-missing", "cuDNN"),
            ("Could not locate cudnn_ops64_9.dll", "library-missing", "cuDNN"),
            (
                "libnvinfer.so.10: cannot open\nFalling back to ['CPUExecutionProvider']",
                "library-missing",
                "TensorRT 10",
            ),
            ("Falling back to ['CUDAExecutionProvider'] and retrying.", "library-missing", "version 11"),
            ("libcudart.so.13: cannot open\nFailed to create CUDAExecutionProvider", "cuda-mismatch", "does not match"),
            ("CUDA failure 35: CUDA driver version is insufficient", "cuda-mismatch", "does not match"),
            ("CUDA error cudaErrorNoKernelImageForDevice", "gpu-unsupported", "no kernels"),
            ("huggingface_hub.errors.GatedRepoError: 401", "hub-refused", "token"),
            ("AttributeError: no attribute 'from_legacy_cache'", "needs-transformers-4", "transformers 4"),
            ("RuntimeError: invalid unordered_map<K, T> key", "needs-transformers-4", "transformers 4"),
            (
                "KeyError: The task translation has been removed from transformers.",
                "needs-transformers-4",
                "transformers 4",
            ),
            ("RuntimeError: Dataset scripts are no longer supported", "needs-datasets-3", "version 4"),
            ("Unsupported model IR version: 99, max supported IR version: 13", "onnx-too-new", "newer"),
            ("FileNotFoundError: [WinError 206] The filename is too long", "path-too-long", "260"),
            ("UnicodeEncodeError: 'charmap' codec can't encode character", "text-encoding", "encoding"),
            ("terminate called after throwing an instance of 'std::bad_alloc'", "out-of-memory", "memory"),
        ] {
            let found = crashed(line, CUDA);
            let cause = found.message.split(" Python ended").next().unwrap();
            assert!(found.code == code && cause.contains(words), "{line}: {found:?}");
            assert!(found.message.contains(line.lines().next().unwrap()));
        }
    }

    #[test]
    fn a_sign_that_did_not_cause_the_failure_is_passed_over() {
        for (log, provider) in [
            ("Failed to create CUDAExecutionProvider", CPU_PROVIDER),
            ("    cache = DynamicCache.from_legacy_cache(past)", CUDA),
            ("x.py:1: FutureWarning: from_legacy_cache is deprecated", CUDA),
            ("401 Client Error\n[Olive Press] Stage: quantize\n", CUDA),
        ] {
            assert_eq!(crashed(log, provider).code, "crashed", "{log}");
        }
        assert_eq!(diagnose(Error::cancelled(), "std::bad_alloc", CUDA), Error::cancelled());
    }
}
