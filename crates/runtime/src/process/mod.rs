//! Process trees that end together. What differs between operating systems is in the two files beside this one.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::{
    process::{ExitStatus, Stdio},
    time::Duration,
};

use press_records::{Context, Error, Result};
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
pub use system::spawn_detached;
pub(crate) use system::was_killed;
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
};

use crate::Scope;

/// How long a tree has to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(2);
const LAST_LINES: usize = 60;

pub(crate) struct Tree(Box<dyn ChildWrapper>);

pub(crate) struct Pipes {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub errors: ChildStderr,
}

impl Tree {
    pub fn spawn(mut command: Command) -> Result<(Self, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.as_std().get_program().to_owned();
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        system::contain(&mut command);
        let mut child = command.spawn().doing("start", program)?;
        match (child.stdin().take(), child.stdout().take(), child.stderr().take()) {
            (Some(input), Some(output), Some(errors)) => Ok((Self(child), Pipes { input, output, errors })),
            _ => Err(Error::internal("a child process has no pipes")),
        }
    }

    /// Asks, waits briefly, then kills. Signals are sent only while the first process is ours to reap, so that
    /// they can never reach a process that has been given its id.
    pub async fn stop(&mut self) -> Option<ExitStatus> {
        system::ask_to_end(self.0.as_mut());
        self.wait_briefly().await
    }

    /// For a tree that is expected to end by itself.
    pub async fn wait_briefly(&mut self) -> Option<ExitStatus> {
        if let Ok(status) = tokio::time::timeout(GRACE, self.0.wait()).await {
            return status.ok();
        }
        let _ = self.0.start_kill();
        self.0.wait().await.ok()
    }
}

pub(crate) struct Finished {
    pub succeeded: bool,
    pub output: String,
    /// The end of what it wrote to standard error.
    pub last_lines: Vec<String>,
}

/// Runs a command to its end. Its standard error goes to the log, and line by line to `each`.
pub(crate) async fn run(command: Command, scope: &Scope, mut each: impl FnMut(&str)) -> Result<Finished> {
    let (mut tree, Pipes { input, mut output, errors }) = Tree::spawn(command)?;
    drop(input);
    let (mut bytes, mut last_lines) = (Vec::new(), Vec::new());
    let note = |line: &str| {
        each(line);
        last_lines.push(line.to_owned());
        last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
    };
    let work = async {
        let _ = tokio::join!(output.read_to_end(&mut bytes), scope.log.capture(errors, note));
        tree.0.wait().await.map_err(Error::internal)
    };
    match scope.unless_cancelled(work).await {
        Ok(status) => {
            let output = String::from_utf8_lossy(&bytes).trim().to_owned();
            Ok(Finished { succeeded: status.success(), output, last_lines })
        }
        Err(error) => {
            tree.stop().await;
            Err(error)
        }
    }
}
