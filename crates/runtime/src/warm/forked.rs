//! Workers that a warm parent forks. We never signal one, since it is not ours to reap: its reaper does that.

use std::{
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    process::{self, ExitStatus, Stdio},
    time::Duration,
};

use press_records::{Context, Result};
use sendfd::SendWithFd;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use crate::process::{GRACE, Pipes, system};

const PAUSE: Duration = Duration::from_millis(10);

/// It leaves when its socket closes and its workers have ended.
pub struct Parent {
    socket: UnixStream,
}

pub struct Child {
    /// Its reaper writes the worker's exit code here, and takes any byte as the order to ask the worker to end.
    line: UnixStream,
    said: Vec<u8>,
}

impl Parent {
    pub fn start(mut command: Command) -> Result<Self> {
        let program = command.as_std().get_program().to_owned();
        let (socket, theirs) = UnixStream::pair().doing("start", &program)?;
        command.arg("--fork").stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        system::die_with_us(command.process_group(0));
        command.spawn().doing("start", &program)?;
        Ok(Self { socket })
    }

    /// Returns at once, even while the parent is still importing.
    pub fn fork(&self) -> io::Result<(Child, Pipes)> {
        let ((requests, input), (output, events), (errors, log)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let (line, theirs) = UnixStream::pair()?;
        self.socket
            .send_with_fd(b"w", &[requests.as_raw_fd(), events.as_raw_fd(), log.as_raw_fd(), theirs.as_raw_fd()])?;
        line.set_nonblocking(true)?;
        system::widen(&errors);
        let pipes = Pipes {
            input: ChildStdin::from_std(process::ChildStdin::from(OwnedFd::from(input)))?,
            output: ChildStdout::from_std(process::ChildStdout::from(OwnedFd::from(output)))?,
            errors: ChildStderr::from_std(process::ChildStderr::from(OwnedFd::from(errors)))?,
        };
        Ok((Child { line, said: Vec::new() }, pipes))
    }
}

impl Child {
    pub async fn ask_to_end(&mut self) {
        let _ = self.line.write_all(b"t");
        self.wait_briefly().await;
    }

    /// Until its reaper has gone, which is after every process below it.
    pub async fn wait(&mut self) -> Option<ExitStatus> {
        while self.line.read_to_end(&mut self.said).is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock) {
            tokio::time::sleep(PAUSE).await;
        }
        // A reaper that says nothing was killed.
        let code: i32 = String::from_utf8_lossy(&self.said).parse().unwrap_or(-libc::SIGKILL);
        Some(ExitStatus::from_raw(if code < 0 { -code } else { code << 8 }))
    }

    /// Its processes end when the pipe of its requests closes, so there is nothing to kill.
    pub async fn wait_briefly(&mut self) -> Option<ExitStatus> {
        tokio::time::timeout(GRACE, self.wait()).await.ok().flatten()
    }
}
