//! Spreadsheets, folders of pictures, and NumPy files.

use std::{fs, io::Write, path::Path};

use press_data::{Choice, Data, read};
use rust_xlsxwriter::Workbook;

fn labels(data: &Data) -> Vec<&str> {
    data.rows.iter().map(|row| row.label.as_deref().unwrap_or("none")).collect()
}

fn refusal(path: &Path) -> String {
    read(path, &Choice::default()).unwrap_err().message
}

#[test]
fn a_sheet_is_read_below_its_title_and_beside_other_sheets() {
    let folder = tempfile::tempdir().unwrap();
    let (file, mut book) = (folder.path().join("Données.XLSX"), Workbook::new());
    book.add_worksheet().write(0, 0, "Read me first").unwrap();
    let fill = |book: &mut Workbook| {
        let sheet = book.add_worksheet();
        sheet.write(0, 2, "Reviews, spring").unwrap().write_row(2, 2, ["Text", "Label"]).unwrap();
        sheet.write(3, 2, "a good film").unwrap().write(3, 3, 1.0).unwrap();
        sheet.write(5, 2, "a bad film").unwrap().write(5, 3, "0").unwrap();
        book.save(&file).unwrap();
    };
    fill(&mut book);
    let data = read(&file, &Choice::default()).unwrap();
    assert_eq!((labels(&data), data.rows[1].line, data.rows[1].texts[0].as_str()), (vec!["1", "0"], 6, "a bad film"));
    fill(&mut book);
    assert!(refusal(&file).contains("which sheet holds the data: `Sheet2`, `Sheet3`"));
    fs::write(&file, "text,label").unwrap();
    assert!(refusal(&file).contains("not a readable spreadsheet"));
}

#[test]
fn each_folder_is_a_class_and_what_file_managers_leave_is_passed_over() {
    let root = tempfile::tempdir().unwrap();
    let add = |path: &str| {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), "").unwrap();
    };
    [
        "val/cat/a.JPG",
        "val/cat/._a.JPG",
        "val/cat/Thumbs.db",
        "val/dog/more/b.png",
        "val/__MACOSX/cat/a.JPG",
        "val/notes.txt",
    ]
    .into_iter()
    .for_each(add);
    let folder = root.path().join("val");
    assert_eq!(labels(&read(&folder, &Choice::default()).unwrap()), ["cat", "dog"]);
    assert_eq!(labels(&read(&folder.join("cat"), &Choice::default()).unwrap()), ["none"]);
    assert!(refusal(root.path()).contains("splits, not classes"));
    add("val/loose.png");
    assert!(refusal(&folder).contains("loose.png is in no class's folder"));
}

#[test]
fn arrays_are_counted_and_pickles_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.npz");
    let save = |arrays: &[(&str, &str, &str)]| {
        let mut archive = zip::ZipWriter::new(fs::File::create(&file).unwrap());
        for (name, kind, shape) in arrays {
            archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(b"\x93NUMPY\x01\x00v\x00").unwrap();
            write!(archive, "{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}").unwrap();
        }
        archive.finish().unwrap();
    };
    save(&[("x", "<f4", "8, 3"), ("Labels", "<i8", "8,")]);
    let summary = read(&file, &Choice::default()).unwrap().summary;
    assert_eq!((summary.rows, summary.label_column.as_deref()), (8, Some("Labels")));
    for (array, words) in
        [(("x", "|O", "2,"), "pickled"), (("x", "<f4", ""), "single value"), (("x", "<f4", "0, 3"), "no samples")]
    {
        save(&[array]);
        assert!(refusal(&file).contains(words));
    }
}
