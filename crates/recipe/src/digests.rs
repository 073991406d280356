//! Digests of files. That of a large one, such as a pickled model, is remembered until the file system shows a change.

use std::{
    fs::{self, File, Metadata},
    io,
    path::Path,
    time::Duration,
};

/// A smaller file is quicker to read again than to look up.
const REMEMBER_FROM_BYTES: u64 = 1 << 20;
/// A file that changed this recently could change again within the same tick of the file system's clock.
const SETTLED_AFTER: Duration = Duration::from_secs(2);

pub fn of_file(path: &Path, memory: Option<&Path>) -> io::Result<blake3::Hash> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    let is_settled = facts.modified()?.elapsed().is_ok_and(|age| age > SETTLED_AFTER);
    let memory = memory.filter(|_| facts.len() >= REMEMBER_FROM_BYTES && is_settled);
    let identity = format!("{path:?} {} {:?} {:?}", facts.len(), facts.modified()?, unforgeable(&file, &facts));
    let memo = memory.map(|folder| folder.join(&blake3::hash(identity.as_bytes()).to_hex()[..32]));
    if let Some(known) = memo.as_ref().and_then(|memo| blake3::Hash::from_hex(fs::read(memo).ok()?).ok()) {
        return Ok(known);
    }
    let digest = blake3::Hasher::new().update_reader(file)?.finalize();
    if let Some((folder, memo)) = memory.zip(memo) {
        let _ = fs::create_dir_all(folder).and_then(|()| fs::write(memo, digest.to_hex().as_bytes()));
    }
    Ok(digest)
}

/// What a copy that keeps the modification time still changes.
#[cfg(unix)]
fn unforgeable(_: &File, facts: &Metadata) -> impl std::fmt::Debug {
    use std::os::unix::fs::MetadataExt;
    (facts.ino(), facts.ctime(), facts.ctime_nsec())
}

/// Windows gives a file that takes another's name that one's creation time, but not its index.
#[cfg(windows)]
fn unforgeable(file: &File, facts: &Metadata) -> impl std::fmt::Debug {
    (winapi_util::file::information(file).map(|it| it.file_index()).ok(), facts.created().ok())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_large_file_is_read_again_only_when_it_changes() {
        let folder = tempfile::tempdir().unwrap();
        let (model, memory) = (folder.path().join("model.pt"), folder.path().join("memory"));
        let replace = |byte: u8| {
            let new = folder.path().join("new");
            fs::write(&new, vec![byte; 2 << 20]).unwrap();
            File::options().write(true).open(&new).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            fs::rename(new, &model).unwrap();
        };
        replace(1);
        assert_eq!(of_file(&model, Some(&memory)).unwrap(), blake3::hash(&vec![1; 2 << 20]));
        let memo = fs::read_dir(&memory).unwrap().next().unwrap().unwrap().path();
        fs::write(memo, "f".repeat(64)).unwrap();
        assert_eq!(of_file(&model, Some(&memory)).unwrap().to_hex().as_str(), "f".repeat(64));
        replace(2);
        assert_eq!(of_file(&model, Some(&memory)).unwrap(), blake3::hash(&vec![2; 2 << 20]));
    }
}
