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
    // SAFETY: prctl is async-signal-safe, and the closure touches no memory.
    unsafe {
        command.command_mut().pre_exec(|| check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)));
    }
}

pub fn ask_to_end(child: &mut dyn ChildWrapper) {
    let _ = child.signal(libc::SIGTERM);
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
