//! Works on the files of installed packages.

use std::{
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

pub fn site_packages(environment: &Path) -> Option<PathBuf> {
    if cfg!(windows) {
        return Some(environment.join(r"Lib\site-packages"));
    }
    let versions = fs::read_dir(environment.join("lib")).ok()?.flatten();
    versions.map(|version| version.path().join("site-packages")).find(|folder| folder.is_dir())
}

/// uv shares source files between environments but not their bytecode, which is a minute's work and 300 MB.
/// Python checks bytecode against its source's size and time, so a link that does not fit is compiled anew.
pub fn share_bytecode(from: &Path, to: &Path) {
    let stamp = |source: PathBuf| source.metadata().and_then(|facts| Ok((facts.len(), facts.modified()?))).ok();
    for entry in WalkDir::new(from).into_iter().flatten() {
        let Ok(relative) = entry.path().strip_prefix(from) else { continue };
        let name = entry.file_name().to_string_lossy();
        let Some((module, _)) = name.strip_suffix(".pyc").and_then(|name| name.rsplit_once('.')) else { continue };
        let Some(cache) = relative.parent() else { continue };
        let source = cache.with_file_name(format!("{module}.py"));
        if stamp(to.join(&source)).is_some_and(|own| Some(own) == stamp(from.join(&source))) {
            let _ = fs::create_dir(to.join(cache));
            let _ = fs::hard_link(entry.path(), to.join(relative));
        }
    }
}

/// The packages with a file that is missing, or is not the size that it was installed with.
pub fn damaged(site_packages: &Path) -> Vec<String> {
    let is_wrong = |line: &str| {
        let mut fields = line.rsplitn(3, ',');
        let (Some(Ok(size)), Some(path)) = (fields.next().map(str::parse::<u64>), fields.nth(1)) else { return false };
        site_packages.join(path.trim_matches('"')).metadata().map(|facts| facts.len()).ok() != Some(size)
    };
    let packages = fs::read_dir(site_packages).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().to_str()?.strip_suffix(".dist-info")?.split('-').next()?.to_owned();
        fs::read_to_string(entry.path().join("RECORD")).ok()?.lines().any(is_wrong).then_some(name)
    });
    packages.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(folder: &Path, name: &str, text: &str) {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }

    #[test]
    fn bytecode_is_shared_only_for_the_same_source() {
        let folder = tempfile::tempdir().unwrap();
        let (from, to) = (folder.path().join("from"), folder.path().join("to"));
        for name in
            ["a/same.py", "a/other.py", "a/__pycache__/same.cpython-311.pyc", "a/__pycache__/other.cpython-311.pyc"]
        {
            write(&from, name, "x");
        }
        write(&to, "a/other.py", "newer");
        fs::hard_link(from.join("a/same.py"), to.join("a/same.py")).unwrap();
        share_bytecode(&from, &to);
        let shared: Vec<_> =
            fs::read_dir(to.join("a/__pycache__")).unwrap().map(|it| it.unwrap().file_name()).collect();
        assert_eq!(shared, ["same.cpython-311.pyc"]);
    }

    #[test]
    fn a_package_with_a_cut_file_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        for (package, text) in [("whole", "12345"), ("cut", "12")] {
            write(folder.path(), &format!("{package}.py"), text);
            write(
                folder.path(),
                &format!("{package}-1.0.dist-info/RECORD"),
                &format!("{package}.py,sha256=x,5\nRECORD,,\n"),
            );
        }
        assert_eq!(damaged(folder.path()), ["cut"]);
    }
}
