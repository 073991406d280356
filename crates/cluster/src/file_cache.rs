//! Receives files in chunks, by their content. One that is here already, or the part of it that is, never travels again.
//!
//! A file that has been delivered is not kept twice: a note says where it went, and is checked before it is believed.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom, Write},
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use press_home::Home;
use press_recipe::digests;
use press_records::{Context, Error, Result};
use press_runtime::aside;
use serde::{Deserialize, Serialize};

pub const CHUNK_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Below some folder, with slashes.
    pub path: String,
    pub digest: String,
    pub size: u64,
}

impl Entry {
    pub fn of(file: &Path, path: String, memory: &Path) -> Result<Self> {
        let digest = digests::of_file(file, Some(memory)).doing("read", file)?.to_string();
        Ok(Self { path, digest, size: file.metadata().doing("read", file)?.len() })
    }
}

/// A path from another machine must not lead out of the folder that it is meant for.
pub fn below(folder: &Path, path: &str) -> Result<PathBuf> {
    let parts = Path::new(path).components().map(|part| match part {
        Component::Normal(name) => Ok(name),
        _ => Err(Error::new("invalid-path", format!("The other machine named the path {path:?}, which is refused."))),
    });
    parts
        .collect::<Result<Vec<_>>>()
        .map(|names| names.into_iter().fold(folder.to_owned(), |path, name| path.join(name)))
}

pub fn read_chunk(file: &Path, offset: u64) -> Result<Vec<u8>> {
    let (mut opened, mut chunk) = (File::open(file).doing("read", file)?, Vec::new());
    opened
        .seek(SeekFrom::Start(offset))
        .and_then(|_| opened.take(CHUNK_BYTES).read_to_end(&mut chunk))
        .doing("read", file)?;
    Ok(chunk)
}

#[derive(Clone)]
pub struct FileCache(Arc<Mutex<CacheFolder>>);

pub struct CacheFolder {
    folder: PathBuf,
    memory: PathBuf,
}

impl FileCache {
    pub fn of(home: &Home) -> Self {
        Self(Arc::new(Mutex::new(CacheFolder { folder: home.transfers(), memory: home.digests() })))
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&CacheFolder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let cache = self.0.clone();
        aside(move || work(&cache.lock().unwrap_or_else(PoisonError::into_inner))).await
    }

    /// How many bytes of each are here.
    pub async fn held(&self, files: Vec<Entry>) -> Result<Vec<u64>> {
        self.with(move |cache| files.iter().map(|file| cache.held(file)).collect()).await
    }
}

impl CacheFolder {
    fn held(&self, entry: &Entry) -> Result<u64> {
        if self.whole(entry)?.is_some() { Ok(entry.size) } else { self.append(entry, u64::MAX, &[]) }
    }

    /// A chunk that does not follow what is here is passed over. Returns how many bytes are here now.
    pub fn append(&self, entry: &Entry, offset: u64, chunk: &[u8]) -> Result<u64> {
        let (part, whole) = (self.path(entry, "part")?, self.path(entry, "whole")?);
        let mut length = part.metadata().map_or(0, |facts| facts.len());
        if length != offset && self.whole(entry)?.is_some() {
            return Ok(entry.size);
        }
        if length == offset || entry.size == 0 {
            fs::create_dir_all(&self.folder).doing("create", &self.folder)?;
            let file = File::options().create(true).append(true).open(&part);
            file.and_then(|mut file| file.write_all(chunk)).doing("write", &part)?;
            length += chunk.len() as u64;
        }
        if length < entry.size {
            return Ok(length);
        }
        if !digests::of_file(&part, None).is_ok_and(|found| found.to_string() == entry.digest) {
            press_files::remove(&part)?;
            return Err(changed(entry));
        }
        press_files::rename(&part, &whole).map(|()| entry.size)
    }

    /// For a file that is held whole.
    pub fn deliver(&self, entry: &Entry, place: &Path) -> Result<()> {
        if self.is_it(entry, place) {
            return Ok(());
        }
        let source = self.whole(entry)?.ok_or_else(|| changed(entry))?;
        let (folder, whole) = (place.parent().unwrap_or(place), self.path(entry, "whole")?);
        fs::create_dir_all(folder).doing("create", folder)?;
        if source != whole {
            // A copy, since either may be changed later.
            return fs::copy(&source, place).map(drop).doing("write", place);
        }
        press_files::rename(&whole, place)?;
        press_files::replace(&self.path(entry, "at")?, place.display().to_string())
    }

    fn whole(&self, entry: &Entry) -> Result<Option<PathBuf>> {
        let (whole, note) = (self.path(entry, "whole")?, self.path(entry, "at")?);
        let noted = || fs::read_to_string(note).ok().map(PathBuf::from).filter(|place| self.is_it(entry, place));
        Ok(whole.exists().then_some(whole).or_else(noted))
    }

    fn is_it(&self, entry: &Entry, file: &Path) -> bool {
        digests::of_file(file, Some(&self.memory)).is_ok_and(|found| found.to_string() == entry.digest)
    }

    fn path(&self, entry: &Entry, kind: &str) -> Result<PathBuf> {
        let digest = blake3::Hash::from_hex(&entry.digest).map_err(Error::internal)?;
        Ok(self.folder.join(format!("{}.{kind}", &digest.to_hex()[..32])))
    }
}

pub fn changed(entry: &Entry) -> Error {
    Error::new("file-changed", format!("{} changed while it was on its way.", entry.path)).hint("Retry the job.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_resumes_arrives_once_and_is_never_taken_on_trust() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        let cache = CacheFolder { folder: at("cache"), memory: at("memory") };
        let entry_of = |content: &[u8]| Entry {
            path: "m".into(),
            digest: blake3::hash(content).to_string(),
            size: content.len() as u64,
        };
        let entry = entry_of(b"abcdef");
        assert_eq!(cache.held(&entry), Ok(0));
        assert_eq!([0, 0, 5].map(|offset| cache.append(&entry, offset, b"abc")), [Ok(3), Ok(3), Ok(3)]);
        assert_eq!((cache.held(&entry), cache.append(&entry, 3, b"def")), (Ok(3), Ok(6)));
        assert_eq!(cache.append(&entry, 3, b"def"), Ok(6));
        ["a/m", "b/m"].iter().for_each(|place| cache.deliver(&entry, &at(place)).unwrap());
        assert_eq!((cache.held(&entry), fs::read(at("b/m")).unwrap()), (Ok(6), b"abcdef".to_vec()));

        fs::write(at("a/m"), "ABCDEF").unwrap();
        assert_eq!((cache.held(&entry), fs::read(at("b/m")).unwrap()), (Ok(0), b"abcdef".to_vec()));
        assert_eq!(cache.append(&entry, 0, b"abcdeX").unwrap_err().code, "file-changed");
        assert_eq!((cache.held(&entry), cache.held(&entry_of(b""))), (Ok(0), Ok(0)));
        cache.deliver(&entry_of(b""), &at("empty")).unwrap();
        assert!(at("empty").is_file() && ["../m", "/m", "a/../../m"].iter().all(|path| below(&at("a"), path).is_err()));
    }
}
