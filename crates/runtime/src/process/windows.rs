use std::{
    io,
    os::windows::{io::AsRawHandle, process::CommandExt},
    process::{Child, Command, ExitStatus},
};

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation},
    System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW},
};

/// A Job Object, which ends every process in it when our handle to it closes.
pub fn contain(command: &mut CommandWrap) {
    command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(JobObject);
}

/// A process with no console cannot be asked.
pub fn ask_to_end(child: &mut dyn ChildWrapper) {
    let _ = child.start_kill();
}

pub fn has_ended(child: &mut dyn ChildWrapper) -> bool {
    !matches!(child.inner_mut().try_wait(), Ok(None))
}

/// A pipe's size is fixed when it is made.
pub fn widen<T>(_pipe: &T) {}

/// Windows refuses an allocation; it does not kill.
pub fn was_killed(_status: ExitStatus) -> bool {
    false
}

/// With no console and outside our own Job Object, so that it outlives its terminal.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    // A child inherits every inheritable handle, and whoever reads our output would wait for the runner to end.
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call changes one flag of a handle, and fails harmlessly on one that is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // Not every Job Object lets a child break away.
    command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(flags).spawn())
}
