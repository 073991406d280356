//! Adds up files, each once however many links it has.

use std::{collections::HashMap, fs::Metadata, path::Path};

use walkdir::WalkDir;

#[derive(Default)]
pub struct Sizes {
    /// For each file with several links: its size, and how many of them have not been met.
    linked: HashMap<(u64, u64), (u64, u64)>,
}

impl Sizes {
    /// The bytes at or below a path that have not been counted yet. No link is followed.
    pub fn add(&mut self, path: &Path) -> u64 {
        let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
        let files = entries
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| entry.path().symlink_metadata().ok());
        let count = |file: Metadata| match links(&file) {
            Some((identity, links)) if links > 1 => {
                let (_, unmet) = self.linked.entry(identity).or_insert((file.len(), links));
                let is_new = *unmet == links;
                *unmet = unmet.saturating_sub(1);
                if is_new { file.len() } else { 0 }
            }
            _ => file.len(),
        };
        files.map(count).sum()
    }

    /// Of the files that also have a link elsewhere.
    pub fn shared_bytes(&self) -> u64 {
        self.linked.values().filter(|(_, unmet)| *unmet > 0).map(|(bytes, _)| bytes).sum()
    }
}

#[cfg(unix)]
fn links(file: &Metadata) -> Option<((u64, u64), u64)> {
    use std::os::unix::fs::MetadataExt;
    Some(((file.dev(), file.ino()), file.nlink()))
}

/// Windows tells a file's links only through a handle, and opening every file would take minutes.
#[cfg(windows)]
fn links(_file: &Metadata) -> Option<((u64, u64), u64)> {
    None
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_linked_file_counts_once_and_a_symbolic_link_not_at_all() {
        let root = tempfile::tempdir().unwrap();
        let [one, two, outside] = ["one", "two", "outside"].map(|name| root.path().join(name));
        [&one, &two, &outside].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        fs::write(one.join("ours"), [0; 100]).unwrap();
        fs::write(outside.join("theirs"), [0; 30]).unwrap();
        fs::hard_link(one.join("ours"), two.join("ours")).unwrap();
        fs::hard_link(outside.join("theirs"), two.join("theirs")).unwrap();
        std::os::unix::fs::symlink(&outside, one.join("link")).unwrap();
        let mut sizes = Sizes::default();
        assert_eq!((sizes.add(&one), sizes.add(&two), sizes.shared_bytes()), (100, 30, 30));
    }
}
