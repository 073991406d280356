//! Shows what differs in the models' names, and what they share only once.

use super::Row;

/// A shared start that is shorter than this does no harm where it is.
const LONG: usize = 16;

/// Sets each row's short name, and returns what has been taken from them.
pub fn shorten(rows: &mut [Row]) -> Option<String> {
    let own = Vec::from_iter(rows.iter().filter(|row| !row.is_reference).map(|row| row.name.as_str()));
    let start = shared_start(&own)?.to_owned();
    let subject = start.trim_end_matches([':', ' ', '-', '_']);
    for row in rows {
        let of_original = || row.name.strip_prefix(subject).filter(|_| row.is_reference).map(|_| "original");
        row.short_name = row.name.strip_prefix(&start).or_else(of_original).unwrap_or(&row.name).to_owned();
    }
    Some(subject.to_owned())
}

/// A search or a batch puts its own name and a colon before that of each run.
fn shared_start<'a>(names: &[&'a str]) -> Option<&'a str> {
    let first = names.first()?;
    let is_shared = |start: &&str| names.iter().all(|name| name.len() > start.len() && name.starts_with(start));
    let of_a_run = first.find(": ").map(|at| &first[..at + 2]).filter(is_shared);
    let mut starts = first.rmatch_indices(['-', '_', ' ']).map(|(at, _)| &first[..=at]);
    of_a_run.or_else(|| starts.find(is_shared).filter(|it| names.len() > 1 && it.len() >= LONG))
}

#[cfg(test)]
mod tests {
    use super::shared_start;

    #[test]
    fn only_a_start_that_hides_the_difference_is_taken_out() {
        assert_eq!(shared_start(&["bert: fused INT8", "bert: fused INT8 per channel"]), Some("bert: "));
        assert_eq!(
            shared_start(&["whisper-large-v3_cpu_int8", "whisper-large-v3_cpu_int4"]),
            Some("whisper-large-v3_cpu_")
        );
        for names in [&["tiny-int8", "tiny-int4"][..], &["a: one", "b: two"], &["whisper-large-v3_cpu_int8"]] {
            assert_eq!(shared_start(names), None);
        }
    }
}
