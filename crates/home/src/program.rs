//! Which program runs the queue, and how an older one hands over to it.
//!
//! Each client notes the program that it would start. A runner that is not that very file takes no further job. It sees
//! its jobs to their end, and then starts the other.

use std::{
    env::consts::EXE_SUFFIX,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::SystemTime,
};

use press_records::{Context, Result};

use crate::Home;

/// The window's program passes what follows this to the command line, which an AppImage has no other way to reach.
pub const TO_COMMAND_LINE: &str = "--cli";

/// A program's file, as it was at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program {
    path: PathBuf,
    stamp: Option<(u64, SystemTime)>,
}

impl Program {
    /// The command line of this installation, whether the caller is that or the window.
    pub fn own() -> Result<Self> {
        let running = std::env::current_exe().doing("find", "the olive-press program")?;
        // An AppImage's files go when its first process ends, so a runner must open the image for itself.
        let is_in_image = std::env::var_os("APPDIR").is_some_and(|image| running.starts_with(image));
        let image = std::env::var_os("APPIMAGE").filter(|_| is_in_image).map(PathBuf::from);
        let name = running.file_name().unwrap_or_default().to_string_lossy();
        // Linux marks the path of a program that an upgrade has replaced.
        let name = name.trim_end_matches(" (deleted)").replace(&format!("-desktop{EXE_SUFFIX}"), EXE_SUFFIX);
        Ok(Self::at(image.unwrap_or_else(|| running.with_file_name(name))))
    }

    fn at(path: PathBuf) -> Self {
        Self { stamp: path.metadata().and_then(|facts| Ok((facts.len(), facts.modified()?))).ok(), path }
    }

    /// The disk may be full, and a client must be able to clean it all the same.
    pub fn note(&self, home: &Home) {
        if self.stamp.is_some() && noted(home).is_none_or(|path| path != self.path) {
            let _ = press_files::replace(&home.runner_program(), self.path.display().to_string());
        }
    }

    /// The program that is to take over from this one, which an upgrade may have put at the same path.
    pub fn successor(&self, home: &Home) -> Option<Self> {
        Some(Self::at(noted(home)?)).filter(|other| other.stamp.is_some() && other != self)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_image(&self) -> bool {
        self.path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("appimage"))
            || std::env::var_os("APPIMAGE").is_some_and(|image| self.path == image)
    }

    /// What a command line starts with.
    pub fn words(&self) -> Vec<String> {
        [self.path.display().to_string()]
            .into_iter()
            .chain(self.is_image().then(|| TO_COMMAND_LINE.to_owned()))
            .collect()
    }

    /// Starts it as `olive-press runner`, apart from any terminal or window.
    pub fn start_runner(&self, home: &Home) -> Result<()> {
        let log =
            File::options().create(true).append(true).open(home.runner_log()).doing("write", home.runner_log())?;
        let mut command = Command::new(&self.path);
        command.args(self.is_image().then_some(TO_COMMAND_LINE)).arg("runner");
        command.envs(home.variables()).current_dir(home.root());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        let mut runner = press_runtime::spawn_detached(&mut command).doing("start", &self.path)?;
        std::thread::spawn(move || runner.wait());
        Ok(())
    }
}

fn noted(home: &Home) -> Option<PathBuf> {
    fs::read_to_string(home.runner_program()).ok().map(PathBuf::from)
}
