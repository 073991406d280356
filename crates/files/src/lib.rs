//! Moves, replaces and removes files.
//!
//! On Windows that fails while another program has one open, as a virus scanner has every new file for a moment.

use std::{
    fs, io,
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
    let part = file.with_extension(format!("{}.part", std::process::id()));
    let written = fs::write(&part, content).doing("write", file).and_then(|()| rename(&part, file));
    written.inspect_err(|_| _ = fs::remove_file(&part))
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
