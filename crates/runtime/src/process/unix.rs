use std::{
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Child, Command, ExitStatus},
};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};

/// A group of its own, whose first process dies with the thread that started it. The launcher ends the rest.
pub fn contain(command: &mut CommandWrap) {
    command.wrap(ProcessGroup::leader());
    #[cfg(target_os = "linux")]
    die_with_us(command.command_mut());
}

#[cfg(target_os = "linux")]
pub fn die_with_us(command: &mut tokio::process::Command) {
    // SAFETY: prctl is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL))) };
}

pub fn ask_to_end(child: &mut dyn ChildWrapper) {
    let _ = child.signal(libc::SIGTERM);
}

/// Leaves the process to be reaped, so that its id, which is its group's too, is not yet free.
pub fn has_ended(child: &mut dyn ChildWrapper) -> bool {
    let Some(id) = child.id() else { return true };
    // SAFETY: all zeros is a valid siginfo_t, which waitid fills in if the process has ended.
    unsafe {
        let mut found: libc::siginfo_t = std::mem::zeroed();
        let waited = libc::waitid(libc::P_PID, id, &raw mut found, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
        waited == -1 || found.si_pid() != 0
    }
}

/// Lets a process that prints a flood go on while we are busy elsewhere.
pub fn widen(pipe: &impl std::os::fd::AsRawFd) {
    // SAFETY: the call changes the size of a pipe that we hold open, and fails harmlessly past the user's quota.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
}

/// As the kernel does when memory runs out.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGKILL)
}

/// In a session of its own, so that it outlives its terminal.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    // SAFETY: setsid is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| check(libc::setsid())) }.spawn()
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
