//! Process trees that end together. What differs between operating systems is in the two files beside this one.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(crate) mod system;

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
pub(crate) const GRACE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
const LAST_LINES: usize = 60;

pub(crate) struct Tree {
    child: Box<dyn ChildWrapper>,
    killed: bool,
    status: Option<ExitStatus>,
}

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
            (Some(input), Some(output), Some(errors)) => {
                system::widen(&errors);
                Ok((Self { child, killed: false, status: None }, Pipes { input, output, errors }))
            }
            _ => Err(Error::internal("a child process has no pipes")),
        }
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Asks every process to end, and waits briefly for the first to do so.
    pub async fn ask_to_end(&mut self) {
        if !self.killed {
            system::ask_to_end(self.child.as_mut());
            let _ = tokio::time::timeout(GRACE, self.wait()).await;
        }
    }

    /// For a tree that is expected to end by itself. It is killed if it does not.
    pub async fn wait_briefly(&mut self) -> Option<ExitStatus> {
        let _ = tokio::time::timeout(GRACE, self.wait()).await;
        self.kill().await
    }

    /// Until the first process has ended, and then whatever it has left behind is killed.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        let mut pause = Duration::from_millis(1);
        while !self.killed && !system::has_ended(self.child.as_mut()) {
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        self.kill().await
    }

    /// Signals are sent only while the first process is ours to reap, so that they can never reach a process that
    /// has been given its id.
    async fn kill(&mut self) -> Option<ExitStatus> {
        if !std::mem::replace(&mut self.killed, true) {
            let _ = self.child.start_kill();
        }
        if self.status.is_none() {
            self.status = self.child.wait().await.ok();
        }
        self.status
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
    let _counted = tree.id().map(|id| scope.count_process(id));
    let (mut bytes, mut last_lines) = (Vec::new(), Vec::new());
    let note = |line: &str| {
        each(line);
        last_lines.push(line.to_owned());
        last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
    };
    let work = async {
        let (.., status) = tokio::join!(output.read_to_end(&mut bytes), scope.log.capture(errors, note), tree.wait());
        status.ok_or_else(|| Error::internal("a child process could not be waited for"))
    };
    match scope.unless_cancelled(work).await {
        Ok(status) => {
            let output = String::from_utf8_lossy(&bytes).trim().to_owned();
            Ok(Finished { succeeded: status.success(), output, last_lines })
        }
        Err(error) => {
            tree.ask_to_end().await;
            tree.kill().await;
            Err(error)
        }
    }
}

/// The same for a program of ours, whose own last line says why it has failed.
pub async fn run_logged(command: Command, scope: &Scope, each: impl FnMut(&str)) -> Result<()> {
    let Finished { succeeded, last_lines, .. } = run(command, scope, each).await?;
    let reason = last_lines.iter().rev().find_map(|line| line.strip_prefix("error: "));
    if succeeded { Ok(()) } else { Err(Error::new("crashed", reason.unwrap_or("A process ended without saying why."))) }
}
