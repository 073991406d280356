//! What is settled before there is a window.

use std::{
    env::{self, consts::EXE_SUFFIX},
    path::{self, Path},
    process::{Command, ExitCode},
};

use press_engine::TO_COMMAND_LINE;

const USAGE: &str = "Usage: olive-press-desktop [FILE]...   Opens the window, and hands it these files
       olive-press-desktop --cli ...   The command line, as `olive-press`";
/// With NVIDIA's driver WebKitGTK's DMA-BUF renderer paints nothing, and on Wayland explicit sync ends the program.
const NVIDIA_REMEDIES: [&str; 2] = ["WEBKIT_DISABLE_DMABUF_RENDERER", "__NV_DISABLE_EXPLICIT_SYNC"];

/// The exit status, if the arguments ask for something other than the window.
pub fn answer_in_terminal() -> Option<ExitCode> {
    match env::args_os().nth(1)?.to_str()? {
        "--help" | "-h" => println!("{USAGE}"),
        "--version" | "-V" => println!("olive-press-desktop {}", env!("CARGO_PKG_VERSION")),
        TO_COMMAND_LINE => return Some(command_line()),
        _ => return None,
    }
    Some(ExitCode::SUCCESS)
}

fn command_line() -> ExitCode {
    let program = env::current_exe().map(|own| own.with_file_name(format!("olive-press{EXE_SUFFIX}")));
    match program.and_then(|program| Command::new(program).args(env::args_os().skip(2)).status()) {
        Ok(status) => ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)),
        Err(cause) => {
            eprintln!("error: The olive-press program did not start: {cause}.");
            ExitCode::FAILURE
        }
    }
}

/// Absolute, since the window that takes them may have another working folder.
pub fn files() -> Vec<String> {
    let given = env::args_os().skip(1).filter(|argument| !argument.to_string_lossy().starts_with("--"));
    given.filter_map(|file| Some(path::absolute(file).ok()?.to_string_lossy().into_owned())).collect()
}

/// Call it before any thread is started.
pub fn avoid_a_blank_window() {
    for name in remedies(Path::new("/"), |name| env::var_os(name).is_some()) {
        // SAFETY: there is no other thread yet that could read the variables.
        unsafe { env::set_var(name, "1") };
    }
}

/// A variable that the user has set is left as it is.
fn remedies(root: &Path, is_set: impl Fn(&str) -> bool) -> Vec<&'static str> {
    let has_nvidia = cfg!(target_os = "linux")
        && ["sys/module/nvidia", "proc/driver/nvidia", "dev/nvidiactl"].iter().any(|sign| root.join(sign).exists());
    NVIDIA_REMEDIES.into_iter().filter(|name| has_nvidia && !is_set(name)).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_remedies_apply_only_with_nvidias_driver_and_never_over_the_users_word() {
        let root = tempfile::tempdir().unwrap();
        assert!(remedies(root.path(), |_| false).is_empty());
        std::fs::create_dir_all(root.path().join("sys/module/nvidia")).unwrap();
        assert_eq!(remedies(root.path(), |_| false), NVIDIA_REMEDIES);
        assert_eq!(remedies(root.path(), |name| name.starts_with("WEBKIT")), ["__NV_DISABLE_EXPLICIT_SYNC"]);
    }
}
