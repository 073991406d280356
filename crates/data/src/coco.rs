//! Reads pictures with the boxes of their objects, from COCO's JSON.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use press_records::{Context, DataKind, DataSummary, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::{
    Choice, file, folder,
    rows::{Data, Row, invalid, is_litter, suffix, within_limits},
};

#[derive(Deserialize)]
struct Annotations {
    images: Vec<Picture>,
    annotations: Vec<Object>,
    categories: Vec<Category>,
}

#[derive(Deserialize)]
struct Picture {
    id: Value,
    file_name: String,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
struct Object {
    image_id: Value,
    category_id: i64,
    bbox: [f64; 4],
    #[serde(default)]
    iscrowd: Value,
}

#[derive(Deserialize)]
struct Category {
    id: i64,
    name: String,
}

pub fn is_coco(text: &str) -> bool {
    let has_key = |key: &str| text.contains(&format!("\"{key}\""));
    text.trim_start().starts_with('{') && ["images", "annotations", "categories", "file_name"].into_iter().all(has_key)
}

/// In a folder that holds pictures.
pub fn annotations_in(folder: &Path) -> Result<Option<PathBuf>> {
    let walk = WalkDir::new(folder).max_depth(2).follow_links(true).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|it| !is_litter(it)).flatten().map(|it| it.into_path());
    let mut found = Vec::from_iter(files.filter(|file| suffix(file) == "json").take(100));
    // COCO itself keeps captions and key points beside the objects.
    let has_objects = |file: &PathBuf| file.file_name().is_some_and(|it| it.to_string_lossy().starts_with("instances"));
    if found.iter().any(has_objects) {
        found.retain(has_objects);
    } else {
        found.retain(|file| file::text(file).is_ok_and(|text| is_coco(&text)));
    }
    if found.len() > 1 { Err(folder::which_file(folder, &found)) } else { Ok(found.pop()) }
}

/// A row's label is JSON: the picture's `size`, and `boxes` as class, left, top, width, height and whether it is a crowd.
pub fn read(text: &str, path: &Path, choice: &Choice) -> Result<Data> {
    let Annotations { images, annotations, mut categories } = serde_json::from_str(text).map_err(|fault| {
        invalid(format!("it is not in COCO's format: {fault}.")).hint(
            "An annotation is written {\"image_id\": 1, \"category_id\": 3, \"bbox\": [left, top, width, height]}.",
        )
    })?;
    within_limits(images.len(), 0)?;
    categories.sort_by_key(|category| category.id);
    let mut boxes: HashMap<String, Vec<Value>> = images.iter().map(|it| (it.id.to_string(), Vec::new())).collect();
    if boxes.len() < images.len() {
        return Err(invalid("two of its `images` have the same `id`."));
    }
    for Object { image_id, category_id, bbox: [left, top, width, height], iscrowd } in &annotations {
        let unlisted = |what: String| invalid(format!("an annotation has the {what}, which the file does not list."));
        let class = categories.binary_search_by_key(category_id, |category| category.id);
        let class = class.map_err(|_| unlisted(format!("category_id {category_id}")))?;
        let own = boxes.get_mut(&image_id.to_string()).ok_or_else(|| unlisted(format!("image_id {image_id}")))?;
        own.push(json!([class, left, top, width, height, u8::from(*iscrowd == 1 || *iscrowd == true)]));
    }

    let is_labelled = !annotations.is_empty() && !choice.has_no_labels();
    let (mut places, mut rows) = (places_of_pictures(path)?, Vec::new());
    for Picture { id, file_name, width, height } in &images {
        let whole = file_name.replace('\\', "/");
        let names = [whole.as_str(), whole.rsplit('/').next().unwrap_or_default()];
        let within = |place: &PathBuf| names.iter().map(|name| place.join(name)).find(|it| it.is_file());
        let (at, picture) =
            places.iter().enumerate().find_map(|(at, it)| Some((at, within(it)?))).ok_or_else(|| {
                invalid(format!("it lists the picture {file_name}, which was not found."))
                    .hint("Keep the pictures beside this file, or in a folder beside it or beside its folder.")
            })?;
        places[..=at].rotate_right(1);
        let label = json!({ "size": width.zip(*height), "boxes": boxes[&id.to_string()] }).to_string();
        let file = Some(picture.display().to_string());
        rows.push(Row { line: 0, file, texts: Vec::new(), label: is_labelled.then_some(label) });
    }
    if rows.is_empty() {
        return Err(invalid("it lists no picture."));
    }
    let summary = DataSummary {
        path: path.display().to_string(),
        kind: DataKind::Boxes,
        rows: rows.len() as u32,
        text_columns: Vec::new(),
        label_column: is_labelled.then(|| "annotations".to_owned()),
        all_pairs: None,
        lacks_answers: false,
    };
    Ok(Data { classes: categories.into_iter().map(|it| (it.id, it.name)).collect(), ..Data::new(rows, summary) })
}

/// The likeliest first, since the splits of a data set may use the same names: `val` for `instances_val.json`.
fn places_of_pictures(annotations: &Path) -> Result<Vec<PathBuf>> {
    let file = std::path::absolute(annotations).doing("read", annotations)?;
    let with_inner = |place: &Path| {
        let inner = place.read_dir().into_iter().flatten().flatten().filter(|it| it.path().is_dir());
        let mut found = Vec::from_iter(inner.map(|it| it.path()).take(100));
        found.sort();
        found.insert(0, place.to_owned());
        found
    };
    let near = file.ancestors().skip(1).take(2).flat_map(|place| [place.to_owned(), place.join("images")]);
    let mut places = Vec::from_iter(near.flat_map(|place| with_inner(&place)));
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    places.sort_by_key(|place| !place.file_name().is_some_and(|it| name.ends_with(&*it.to_string_lossy())));
    Ok(places)
}
