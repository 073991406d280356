//! Clears the pass store of what a killed process was writing.

use std::fs;

use press_runtime::lock::attempt;

use crate::Home;

/// An entry that is being built is locked, and one that is whole has its mark.
pub fn remove_unfinished(home: &Home) {
    let entries = fs::read_dir(home.pass_store()).into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path()) {
        let (lock, is_unmarked) = (entry.with_extension("lock"), || !entry.join(Home::PASS_MARK).exists());
        if is_unmarked()
            && lock.exists()
            && let Ok(Some(_held)) = attempt(&lock, false)
            && is_unmarked()
        {
            let _ = press_files::remove(&entry);
        }
    }
}
