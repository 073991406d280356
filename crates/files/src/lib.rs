//! Moves, replaces and removes files.
//!
//! On Windows that fails while another program has one open, as a virus scanner has every new file for a moment.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use press_records::{Context, Result};

const PATIENCE: Duration = Duration::from_secs(3);
/// ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION and ERROR_DIR_NOT_EMPTY.
const HELD_OPEN: [i32; 4] = [5, 32, 33, 145];

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    patiently(|| fs::rename(from, to)).doing("write", to)
}

/// No reader sees half of the content, and a file that is there already stays whole if the write fails.
pub fn replace(file: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let start = format!(".{}.olive-press-", file.file_name().unwrap_or_default().to_string_lossy());
    remove_abandoned_parts(file, &start);
    let part = file.with_file_name(format!("{start}{}.part", std::process::id()));
    let once = || {
        let mut written = File::create(&part)?;
        // Some network drives have no locks, and then nothing is taken for abandoned either.
        let _ = written.lock();
        written.write_all(content.as_ref())?;
        drop(written);
        patiently(|| fs::rename(&part, file))
    };
    // Another writer can take the part for abandoned in the moment before or after its lock.
    let replaced = once().or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { once() } else { Err(cause) });
    replaced.inspect_err(|_| _ = fs::remove_file(&part)).doing("write", file)
}

/// Those of writers that were killed.
fn remove_abandoned_parts(file: &Path, start: &str) {
    let beside = fs::read_dir(file.with_file_name(".")).into_iter().flatten().flatten();
    for part in beside.filter(|it| it.file_name().to_string_lossy().starts_with(start)).map(|it| it.path()) {
        if File::open(&part).is_ok_and(|opened| opened.try_lock().is_ok()) {
            let _ = fs::remove_file(part);
        }
    }
}

/// The part of a path within a folder, with forward slashes on every system.
pub fn relative(path: &Path, within: &Path) -> String {
    Vec::from_iter(path.strip_prefix(within).unwrap_or(path).iter().map(|it| it.to_string_lossy())).join("/")
}

/// A file, a link or a folder, if it exists. No link is followed.
pub fn remove(path: &Path) -> Result<()> {
    let once = || {
        let facts = path.symlink_metadata()?;
        if facts.is_file() { fs::remove_file(path) } else { fs::remove_dir_all(path) }
    };
    match patiently(once) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.doing("remove", path),
    }
}

fn patiently(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(5));
    loop {
        let result = change();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error);
        if !(cfg!(windows) && code.is_some_and(|code| HELD_OPEN.contains(&code))) || started.elapsed() > PATIENCE {
            return result;
        }
        std::thread::sleep(pause);
        pause *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_what_was_there_and_no_part() {
        let folder = tempfile::tempdir().unwrap();
        let (file, occupied) = (folder.path().join("a.txt"), folder.path().join("b"));
        replace(&file, "old").and_then(|()| replace(&file, "new")).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
        fs::create_dir_all(occupied.join("inner")).unwrap();
        assert!(replace(&occupied, "text").is_err() && occupied.join("inner").is_dir());
        [&file, &occupied, &file].iter().for_each(|path| remove(path).unwrap());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn the_part_of_a_killed_writer_goes_with_the_next_write_and_that_of_a_live_one_stays() {
        let folder = tempfile::tempdir().unwrap();
        let [killed, live] = [1, 2].map(|id| folder.path().join(format!(".a.txt.olive-press-{id}.part")));
        fs::write(&killed, "half").unwrap();
        let writer = File::create(&live).unwrap();
        writer.lock().unwrap();
        replace(&folder.path().join("a.txt"), "new").unwrap();
        assert_eq!((killed.exists(), live.exists()), (false, true));
    }

    #[cfg(windows)]
    #[test]
    fn a_file_that_is_held_open_is_waited_for() {
        use std::{cell::Cell, os::windows::fs::OpenOptionsExt};
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.txt");
        fs::write(&file, "").unwrap();
        let (held, tries) = (Cell::new(fs::File::options().read(true).share_mode(1).open(&file).ok()), Cell::new(0));
        let removed = patiently(|| {
            tries.set(tries.get() + 1);
            fs::remove_file(&file).inspect_err(|_| drop(held.take()))
        });
        assert_eq!((removed.is_ok(), tries.get(), file.exists()), (true, 2, false));
    }
}
