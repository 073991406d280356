//! Lists sound clips, with their transcripts as speech corpora keep them.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use press_records::{Context, DataKind, DataSummary, Result};

use crate::{
    Choice, file, folder,
    rows::{CLIPS, Data, Row, in_file, invalid, is_clip, suffix},
    table::Table,
};

const TRANSCRIPTS: [&str; 7] =
    ["transcription", "transcript", "sentence", "text", "normalizedtext", "normalizedtranscription", "label"];
/// Of a file that has one clip's transcript, after the clip's own name.
const BESIDE: [&str; 3] = ["txt", "normalized.txt", "lab"];

/// The column that names a clip in every row.
pub fn column(table: &Table) -> Option<usize> {
    (0..table.columns.len()).find(|&column| table.rows.iter().all(|row| is_clip(row.cell(column).as_ref())))
}

pub fn of_table(table: &Table, column: usize, path: &Path, choice: &Choice) -> Result<Data> {
    let other = (table.columns.len() == 2).then(|| 1 - column);
    let label = choice.label(table)?.unwrap_or(table.column(&TRANSCRIPTS).or(other));
    let own = std::path::absolute(path).doing("read", path)?;
    let own = own.parent().unwrap_or(&own);
    let mut rows = Vec::new();
    for row in &table.rows {
        let written = row.cell(column).replace('\\', "/");
        // A list that was made on another machine has that machine's folders.
        let mut endings =
            [written.as_str()].into_iter().chain(written.match_indices('/').map(|(at, _)| &written[at + 1..]));
        let within = |name: &str| ["", "clips", "wavs", "audio"].map(|it| own.join(it).join(name));
        let clip = endings.find_map(|name| within(name).into_iter().find(|it| it.is_file())).ok_or_else(|| {
            invalid(format!("line {} names {written}, which does not exist.", row.line))
                .hint("A clip's path starts from the folder of this file.")
        })?;
        rows.push(clip_row(row.line, &clip, label.map(|label| row.cell(label).to_owned()))?);
    }
    Ok(data(rows, path, label.map(|label| table.columns[label].clone())))
}

pub fn of_folder(path: &Path, choice: &Choice) -> Result<Data> {
    let (clips, mut others): (Vec<_>, Vec<_>) = folder::all_files(path)?.into_iter().partition(|file| is_clip(file));
    let by_stem: HashMap<PathBuf, &PathBuf> = clips.iter().map(|clip| (clip.with_extension(""), clip)).collect();
    let is_beside = |file: &PathBuf| {
        [file.with_extension(""), file.with_extension("").with_extension("")].iter().any(|it| by_stem.contains_key(it))
    };
    others.retain(|file| !is_beside(file) && (file::has_known_suffix(file) || file.ends_with("text")));

    let (mut by_name, mut tables) = (HashMap::new(), Vec::new());
    for list in others.iter().filter(|file| !folder::describes_a_data_set(file)) {
        let table = file::table(list, &Choice::default()).ok().filter(|it| !it.rows.is_empty());
        match table.and_then(|table| Some((column(&table)?, table))) {
            Some((column, table)) => tables.push((list, table, column)),
            None => by_name.extend(file::text(list).iter().flat_map(|text| text.lines().filter_map(named_transcript))),
        }
    }
    match tables.as_slice() {
        [] => {}
        [(list, table, column)] => return of_table(table, *column, list, choice).map_err(|it| in_file(it, list)),
        _ => return Err(in_file(folder::which_file(path, &Vec::from_iter(tables.iter().map(|it| it.0))), path)),
    }

    let mut rows = Vec::new();
    for clip in &clips {
        let beside = BESIDE.iter().map(|suffix| clip.with_extension(suffix)).find(|file| file.is_file());
        let listed = by_name.get(&*clip.file_stem().unwrap_or_default().to_string_lossy()).cloned();
        let label = beside.map(|file| file::text(&file)).transpose()?.or(listed).filter(|_| !choice.has_no_labels());
        rows.push(clip_row(0, clip, label.map(|text| text.trim().to_owned())).map_err(|it| in_file(it, path))?);
    }
    let is_labelled = rows.iter().any(|row| row.label.is_some());
    if let Some(bare) = rows.iter().find(|row| row.label.is_none()).filter(|_| is_labelled) {
        let error = invalid(format!("{} has no transcript.", bare.file.as_deref().unwrap_or_default()));
        return Err(in_file(
            error.hint("Add it, remove the clip, or read no transcripts (--label-column none)."),
            path,
        ));
    }
    Ok(data(rows, path, is_labelled.then(|| "transcript".to_owned())))
}

/// LibriSpeech and Kaldi write `name words`, and LJSpeech `name|words|normalised words`.
fn named_transcript(line: &str) -> Option<(String, String)> {
    let (name, rest) = line.trim().split_once(['|', ' ', '\t'])?;
    Some((name.to_owned(), rest.rsplit('|').next()?.to_owned()))
}

fn clip_row(line: usize, clip: &Path, label: Option<String>) -> Result<Row> {
    if !CLIPS.contains(&suffix(clip).as_str()) {
        return Err(invalid(format!("{} is a .{} file, which is not read.", clip.display(), suffix(clip)))
            .hint("Save the clips as WAV, FLAC, MP3, Ogg or AIFF."));
    }
    Ok(Row { line, file: Some(clip.display().to_string()), texts: Vec::new(), label })
}

fn data(rows: Vec<Row>, path: &Path, label_column: Option<String>) -> Data {
    let (path, count) = (path.display().to_string(), rows.len() as u32);
    Data::new(
        rows,
        DataSummary {
            path,
            kind: DataKind::Clips,
            rows: count,
            text_columns: Vec::new(),
            label_column,
            all_pairs: None,
            lacks_answers: false,
        },
    )
}
