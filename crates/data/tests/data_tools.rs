//! Tables as data tools save them.

use std::{fs, io::Write, path::Path, sync::Arc};

use flate2::{Compression, write::GzEncoder};
use parquet::{
    basic::Compression as Codec,
    data_type::{ByteArray, ByteArrayType, Int64Type},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};
use press_data::{Choice, Data, parse, read};
use rust_xlsxwriter::Workbook;
use serde_json::json;

const ROWS: [(&str, &str); 3] =
    [("a warm, funny film", "1"), ("the café scene drags", "0"), ("I loved every bit", "1")];
const CSV: &str = "text,label\n\"a warm, funny film\",1\nthe café scene drags,0\nI loved every bit,1\n";

fn pairs(data: &Data) -> Vec<(&str, &str)> {
    data.rows.iter().map(|row| (row.texts[0].as_str(), row.label.as_deref().unwrap_or("-"))).collect()
}

fn parsed(name: &str, text: &str) -> Data {
    parse(text, Path::new(name), &Choice::default()).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn opened(path: &Path) -> Data {
    read(path, &Choice::default()).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

/// With a row group for each row, and the index that pandas adds.
fn write_parquet(path: &Path, rows: &[(&str, &str)], codec: Codec) {
    let schema = "message m { required binary text (UTF8); required int64 label; required int64 __index_level_0__; }";
    let settings = Arc::new(WriterProperties::builder().set_compression(codec).build());
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(fs::File::create(path).unwrap(), schema, settings).unwrap();
    for (text, label) in rows {
        let mut group = file.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&[ByteArray::from(*text)], None, None).unwrap();
        column.close().unwrap();
        for number in [label.parse().unwrap(), 7] {
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<Int64Type>().write_batch(&[number], None, None).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.close().unwrap();
}

#[test]
fn parquet_is_read_with_any_codec_and_in_shards() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.parquet");
    let levelled =
        [Codec::ZSTD(Default::default()), Codec::GZIP(Default::default()), Codec::BROTLI(Default::default())];
    for codec in [Codec::UNCOMPRESSED, Codec::SNAPPY, Codec::LZ4_RAW].into_iter().chain(levelled) {
        write_parquet(&file, &ROWS, codec);
        assert_eq!(pairs(&opened(&file)), ROWS);
    }
    assert_eq!(press_data::columns(&file).unwrap(), ["text", "label"]);
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 9]).unwrap();
    assert!(read(&file, &Choice::default()).unwrap_err().message.contains("not a readable Parquet file"));

    fs::remove_file(file).unwrap();
    fs::write(folder.path().join("README.md"), "About").unwrap();
    write_parquet(&folder.path().join("test-00000-of-00002.parquet"), &ROWS[..1], Codec::SNAPPY);
    write_parquet(&folder.path().join("test-00001-of-00002.parquet"), &ROWS[1..], Codec::SNAPPY);
    assert_eq!(pairs(&opened(folder.path())), ROWS);
    write_parquet(&folder.path().join("train-00000-of-00001.parquet"), &ROWS, Codec::SNAPPY);
    assert!(read(folder.path(), &Choice::default()).unwrap_err().message.contains("which file holds the data"));
}

#[test]
fn gzip_is_unpacked_whole_and_within_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.CSV.gz");
    let (first, rest) = CSV.as_bytes().split_at(20);
    let wide = Vec::from_iter(format!("\u{feff}{CSV}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [gzip(CSV.as_bytes()), [gzip(first), gzip(rest)].concat(), gzip(&wide)] {
        fs::write(&file, bytes).unwrap();
        assert_eq!(pairs(&opened(&file)), ROWS);
    }
    fs::write(&file, &gzip(CSV.as_bytes())[..40]).unwrap();
    assert!(read(&file, &Choice::default()).unwrap_err().message.contains("not a whole gzip file"));
    fs::write(&file, gzip(&[b'a'; 1_000_000]).repeat(65)).unwrap();
    assert_eq!(read(&file, &Choice::default()).unwrap_err().code, "too-large");
}

#[test]
fn json_is_read_in_every_form_that_pandas_writes() {
    let [a, b, c] = ROWS.map(|(text, _)| text);
    let row = |text: &str, label: u8| json!({ "text": text, "label": label });
    let values = json!([[a, 1], [b, 0], [c, 1]]);
    for whole in [
        json!({ "text": { "9": a, "10": b, "2": c }, "label": { "9": 1, "10": 0, "2": 1 } }),
        json!({ "text": { "x": a, "y": b, "z": c }, "label": { "x": 1, "y": 0, "z": 1 } }),
        json!({ "0": row(a, 1), "1": row(b, 0), "2": row(c, 1) }),
        json!({ "columns": ["text", "label"], "index": [0, 1, 2], "data": values }),
        json!({ "schema": { "fields": [] }, "data": [row(a, 1), row(b, 0), row(c, 1)] }),
        json!({ "text": [a, b, c], "label": [1, 0, 1] }),
        values,
    ] {
        assert_eq!(pairs(&parsed("a.json", &whole.to_string())), ROWS, "{whole}");
        assert_eq!(pairs(&parsed("a.json", &format!("{whole:#}"))), ROWS, "{whole}");
    }
    assert_eq!(pairs(&parsed("a.json", &row(a, 1).to_string())), ROWS[..1]);
}

#[test]
fn rows_of_totals_are_left_out_and_a_short_text_is_not() {
    for last in ["Total,2", "TOTAL:,", "Grand Total,3", "Total (3 rows),2", "Sum,2\nAverage,0.67"] {
        assert_eq!(pairs(&parsed("a.csv", &format!("{CSV}{last}\n"))), ROWS, "{last}");
    }
    for last in ["Average,0", "a total mess,0", "All,1"] {
        assert_eq!(parsed("a.csv", &format!("{CSV}{last}\n")).rows.len(), 4, "{last}");
    }
    assert_eq!(parsed("a.csv", "text,label\ngood,1\nbad,0\ntotal,1\n").rows.len(), 3);
}

#[test]
fn a_sheet_of_notes_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut book) = (folder.path().join("rows.xlsx"), Workbook::new());
    book.add_worksheet().write_column(0, 0, ["These are reviews of films", "They were exported on Monday"]).unwrap();
    let sheet = book.add_worksheet().write_row(0, 0, ["text", "label"]).unwrap();
    sheet.write_row_matrix(1, 0, ROWS.map(<[&str; 2]>::from)).unwrap();
    book.save(&file).unwrap();
    assert_eq!(pairs(&opened(&file)), ROWS);
}

#[test]
fn a_dropped_json_file_is_data_only_where_it_could_be_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let batch = json!({ "inputs": "one model or another", "configs": "int8" });
    for (content, is_data) in [
        (json!([{ "text": "fine", "label": 1 }]), true),
        (json!([{ "question": "Who?", "context": "Ada wrote." }]), true),
        (json!({ "input_model": { "type": "HfModel" }, "passes": {} }), false),
        (json!({ "a": batch, "b": batch, "c": batch }), false),
    ] {
        fs::write(folder.path().join("a.json"), content.to_string()).unwrap();
        assert_eq!(press_data::is_data_file(&folder.path().join("a.json")), is_data, "{content}");
    }
}
