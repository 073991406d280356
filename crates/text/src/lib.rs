//! Reads text files as people and their editors save them.

use std::{fs::File, io::Read, path::Path};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use press_records::{Context, Error, Result};

/// Enough to tell one encoding from another. In a whole file, one damaged letter would rule the right one out.
const SAMPLE_BYTES: usize = 1 << 18;

/// The file's text, with `\n` line ends. `what` is the thing that it should be, as in "a recipe".
pub fn read(path: &Path, what: &str, limit_mb: u64) -> Result<String> {
    let name = path.display();
    let facts = path.metadata().doing("read", path)?;
    // Opening a pipe or a device could wait for ever.
    if !facts.is_file() {
        let kind = if facts.is_dir() { "a folder" } else { "not a regular file" };
        return Err(Error::new("not-a-file", format!("{name} is {kind}, and {what} is a file.")).hint("Name a file."));
    }
    let limit = limit_mb * 1_000_000;
    if facts.len() > limit {
        return Err(Error::new("too-large", format!("{name} is larger than {limit_mb} MB, the limit for {what}."))
            .hint("Check that it is the right file."));
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).doing("read", path)?;
    decode(&bytes).ok_or_else(|| {
        Error::new("not-text", format!("{name} is not a text file, so it is not {what}."))
            .hint("Check that it is the right file.")
    })
}

/// Nothing, if the bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    // A byte-order mark overrules the guess.
    let (text, ..) = guess(bytes).decode(bytes);
    // DOS tools end a file with Ctrl-Z, and a file that was saved twice can have two byte-order marks.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    (!text.contains('\0')).then(|| text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}

/// chardetng knows no UTF-16, and takes a legacy file that ends in its only accent for UTF-8 that was cut short.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let pairs = &bytes.as_chunks::<2>().0[..(bytes.len() / 2).min(256)];
    let mostly_zero =
        |at: usize| pairs.iter().filter(|pair| pair[at] == 0 && pair[1 - at] != 0).count() * 2 > pairs.len();
    match str::from_utf8(bytes) {
        _ if mostly_zero(1) => UTF_16LE,
        _ if mostly_zero(0) => UTF_16BE,
        Ok(_) => UTF_8,
        Err(fault) => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            let from = fault.valid_up_to().saturating_sub(SAMPLE_BYTES / 2);
            detector.feed(&bytes[from..bytes.len().min(from + SAMPLE_BYTES)], false);
            detector.guess(None, Utf8Detection::Deny)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "un café très crémeux\nà côté de l'hôtel\n";

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let windows = TEXT.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        for bytes in [
            TEXT.as_bytes().to_vec(),
            TEXT.replace('\n', "\r").into_bytes(),
            marked.clone().into_bytes(),
            little(&marked),
            little(&windows),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            format!("\u{feff}{marked}\u{1a}").into_bytes(),
            TEXT.replace('\n', "\r\r\n").into_bytes(),
            encoding_rs::WINDOWS_1252.encode(&windows).0.into_owned(),
        ] {
            assert_eq!(decode(&bytes).as_deref(), Some(TEXT));
        }
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding_of_any_script() {
        let text = "очень хороший фильм";
        let bytes = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(decode(&bytes).as_deref(), Some(text));
        assert_eq!(decode(b"\xef\xbb\xbfcaf\xc3\xa9 \xff").as_deref(), Some("café \u{fffd}"));
    }

    #[test]
    fn short_files_in_legacy_code_pages_are_read_as_they_were_written() {
        for (text, encoding) in [
            ("label,text\n1,un café", encoding_rs::WINDOWS_1252),
            ("label,text\n1,it’s a cliché – 5 €\n", encoding_rs::WINDOWS_1252),
            (r#"{"model_path": "modèle.onnx"}"#, encoding_rs::WINDOWS_1252),
            ("label,text\n1,příliš žluťoučký kůň\n", encoding_rs::WINDOWS_1250),
            ("label,text\n1,очень хороший фильм\n", encoding_rs::WINDOWS_1251),
            ("label,text\n1,映画 でした 本当に", encoding_rs::SHIFT_JIS),
            ("label,text\n1,这是一部非常好的电影\n", encoding_rs::GBK),
        ] {
            assert_eq!(decode(&encoding.encode(text).0).as_deref(), Some(text));
        }
    }

    #[test]
    fn a_damaged_letter_late_in_a_large_file_spoils_only_itself() {
        let text = "とても良い映画でした,1\n".repeat(15_000);
        let bytes = [&encoding_rs::SHIFT_JIS.encode(&text).0[..], b"\x82,0\n"].concat();
        assert!(decode(&bytes) == Some(format!("{text}\u{fffd},0\n")));
    }

    #[test]
    fn what_is_not_a_small_text_file_is_refused_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let code = |path: &Path| read(path, "a recipe", 1).unwrap_err().code;
        let file = folder.path().join("file");
        assert_eq!(code(&file), "missing-file");
        assert_eq!(code(folder.path()), "not-a-file");
        std::fs::write(&file, b"\x08\x09\x12\x00\x00\x00\xff\x3a").unwrap();
        assert_eq!(code(&file), "not-text");
        File::create(&file).unwrap().set_len(1_000_001).unwrap();
        assert_eq!(code(&file), "too-large");
    }
}
