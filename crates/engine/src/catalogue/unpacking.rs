//! Copies the repository's plain files out of a folder or an archive. Links are left out, and no name may lead elsewhere.

use std::{
    fs::{self, File},
    io::{self, Read, Seek},
    path::{Component, Path, PathBuf},
    process::Command,
};

use flate2::read::MultiGzDecoder;
use press_records::{Context, Error, Result};
use walkdir::WalkDir;

pub const MOST_BYTES: u64 = 500_000_000;
const MOST_FILES: usize = 50_000;

/// Returns the commit, if the source says it.
pub fn take(from: &Path, to: &Path) -> Result<Option<String>> {
    if !from.is_dir() {
        return unpack(File::open(from).doing("read", from)?, &from.display().to_string(), to);
    }
    copy_folder(from, to)?;
    let asked = from
        .join(".git")
        .exists()
        .then(|| Command::new("git").arg("-C").arg(from).args(["rev-parse", "HEAD"]).output());
    Ok(asked.and_then(|it| as_commit(&it.ok()?.stdout)))
}

/// Without what is hidden. The new folder may lie inside the one that is copied.
pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let (mut writer, from) = (Writer::new(to), dunce::canonicalize(from).doing("read", from)?);
    let is_wanted = |it: &walkdir::DirEntry| {
        it.depth() == 0 || !(it.file_name().to_string_lossy().starts_with('.') || it.path() == to)
    };
    for entry in WalkDir::new(&from).into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(io::Error::from).doing("read", &from)?;
        if let (true, Ok(name)) = (entry.file_type().is_file(), entry.path().strip_prefix(&from)) {
            File::open(entry.path()).and_then(|file| writer.write(name, file)).doing("copy", entry.path())?;
        }
    }
    Ok(())
}

/// A .zip or a .tar.gz file, as `git archive` writes them.
pub fn unpack(mut archive: File, name: &str, to: &Path) -> Result<Option<String>> {
    let (mut writer, mut start) = (Writer::new(to), [0; 2]);
    let read = archive.rewind().and_then(|()| archive.read_exact(&mut start)).and_then(|()| archive.rewind());
    let unpacked =
        read.and_then(|()| if &start == b"PK" { unzip(archive, &mut writer) } else { untar(archive, &mut writer) });
    unpacked.map_err(|cause| match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::io("write to", to, &cause),
        _ => Error::new("invalid-archive", format!("{name} cannot be unpacked: {cause}."))
            .hint("It must be a whole .zip or .tar.gz file of the repository. The catalogue is as it was."),
    })
}

/// An archive holds the repository in one folder.
pub fn root_in(folder: &Path) -> PathBuf {
    match Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten()).as_slice() {
        [only] if only.path().join("LICENSE").is_file() => only.path(),
        _ => folder.to_owned(),
    }
}

fn unzip(file: File, writer: &mut Writer) -> io::Result<Option<String>> {
    let mut archive = zip::ZipArchive::new(file)?;
    for at in 0..archive.len() {
        let entry = archive.by_index(at)?;
        if entry.is_file() {
            let name = entry.enclosed_name().ok_or_else(leads_out)?;
            writer.write(&name, entry)?;
        }
    }
    Ok(as_commit(archive.comment()))
}

fn untar(file: File, writer: &mut Writer) -> io::Result<Option<String>> {
    let (mut archive, mut commit) = (tar::Archive::new(MultiGzDecoder::new(file).take(2 * MOST_BYTES)), None);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_pax_global_extensions() {
            commit = entry.pax_extensions()?.into_iter().flatten().flatten().find_map(|it| as_commit(it.value_bytes()));
        } else if kind.is_file() {
            let name = entry.path()?.into_owned();
            writer.write(&name, entry)?;
        }
    }
    // The checksum lies at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(|_| commit)
}

fn as_commit(said: &[u8]) -> Option<String> {
    let said = said.trim_ascii();
    (said.len() == 40 && said.iter().all(u8::is_ascii_hexdigit)).then(|| String::from_utf8_lossy(said).into_owned())
}

fn leads_out() -> io::Error {
    io::Error::other("a name in it leads out of its folder")
}

struct Writer<'a> {
    folder: &'a Path,
    bytes: u64,
    files: usize,
}

impl<'a> Writer<'a> {
    fn new(folder: &'a Path) -> Self {
        Self { folder, bytes: 0, files: 0 }
    }

    fn write(&mut self, name: &Path, content: impl Read) -> io::Result<()> {
        if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(leads_out());
        }
        let file = self.folder.join(name);
        fs::create_dir_all(file.with_file_name(""))?;
        self.bytes += io::copy(&mut content.take(MOST_BYTES + 1 - self.bytes), &mut File::create(file)?)?;
        self.files += 1;
        if self.bytes > MOST_BYTES || self.files > MOST_FILES {
            return Err(io::Error::other(format!("the limit is {} MB in {MOST_FILES} files", MOST_BYTES / 1_000_000)));
        }
        Ok(())
    }
}
