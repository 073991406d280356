use std::collections::BTreeMap;

/// Follows `uv pip install`, which has no channel for progress but its own lines.
#[derive(Default)]
pub struct Installing {
    /// The size of each large download, and whether it has finished.
    downloads: BTreeMap<String, (f64, bool)>,
}

impl Installing {
    /// The share done, where it is known, and what is happening.
    pub fn read(&mut self, line: &str) -> Option<(Option<f64>, String)> {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words.as_slice() {
            ["Downloading", package, size] => {
                self.downloads.insert((*package).to_owned(), (bytes(size)?, false));
            }
            ["Downloaded" | "Downloading", package] => self.downloads.get_mut(*package)?.1 = true,
            ["Prepared", ..] => return Some((None, "Installing packages".to_owned())),
            _ => return None,
        }
        let total: f64 = self.downloads.values().map(|(size, _)| size).sum();
        let done = self.downloads.values().filter(|(_, done)| *done).fold(0.0, |sum, (size, _)| sum + size);
        Some((Some(done / total), format!("Downloading packages: {:.0} of {:.0} MB", done / 1e6, total / 1e6)))
    }
}

/// As in `(1.5GiB)`.
fn bytes(size: &str) -> Option<f64> {
    let size = size.strip_prefix('(')?.strip_suffix("iB)")?;
    let (number, power) =
        ["K", "M", "G"].iter().zip(1..).find_map(|(unit, at)| Some((size.strip_suffix(unit)?, at)))?;
    Some(number.parse::<f64>().ok()? * 1024_f64.powi(power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downloads_count_by_their_size() {
        let mut installing = Installing::default();
        installing.read("Downloading torch (0.75GiB)");
        installing.read("Downloading triton (256.0MiB)");
        assert_eq!(installing.read("Resolved 99 packages in 1s"), None);
        let expected = (Some(0.25), "Downloading packages: 268 of 1074 MB".to_owned());
        assert_eq!(installing.read(" Downloaded triton"), Some(expected));
    }
}
