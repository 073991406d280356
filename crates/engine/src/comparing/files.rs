//! A comparison as a file, or as charts for the window.

use std::{fs, path::Path};

use press_analysis::{
    chart::{self, Axes},
    export::{self as formats, Compared},
};
use press_records::{Context, Error, Result};
use resvg::{tiny_skia, usvg};
use serde::{Deserialize, Serialize};
use specta::Type;

/// Sharp on a slide.
const PNG_SCALE: f32 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum ExportFormat {
    Csv,
    Json,
    Md,
    Html,
    Xlsx,
    ParetoSvg,
    ParetoPng,
    LatencySvg,
    LatencyPng,
}

/// In SVG. One that has nothing to show is absent.
#[derive(Debug, Clone, Serialize, Type)]
pub struct Charts {
    /// With the usual choice in place of one that was left open.
    pub axes: Axes,
    pub pareto: Option<String>,
    pub latency: Option<String>,
}

impl ExportFormat {
    pub const NAMES: [&str; 9] =
        ["csv", "json", "md", "html", "xlsx", "pareto-svg", "pareto-png", "latency-svg", "latency-png"];

    pub fn named(name: &str) -> Option<Self> {
        let name = match name.to_lowercase().as_str() {
            "svg" | "png" => format!("pareto-{name}"),
            "markdown" => "md".to_owned(),
            "htm" => "html".to_owned(),
            _ => name.to_owned(),
        };
        serde_json::from_value(name.to_lowercase().into()).ok()
    }

    pub fn suffix(self) -> &'static str {
        Self::NAMES[self as usize].rsplit('-').next().unwrap_or_default()
    }

    pub fn is_text(self) -> bool {
        !["xlsx", "png"].contains(&self.suffix())
    }
}

impl Charts {
    pub fn of(Compared { comparison, sessions, .. }: &Compared, axes: &Axes) -> Result<Self> {
        let columns = axes.columns(comparison)?;
        let (x, y) =
            columns.map(|(x, y)| (comparison.columns[x].key.to_owned(), comparison.columns[y].key.to_owned())).unzip();
        let pareto = columns.and_then(|columns| chart::pareto(comparison, columns));
        Ok(Self { axes: Axes { x, y }, pareto, latency: chart::distribution(comparison, sessions) })
    }
}

pub fn export(compared: &Compared, format: ExportFormat, axes: &Axes) -> Result<Vec<u8>> {
    let drawn = |pick: fn(Charts) -> Option<String>| {
        pick(Charts::of(compared, axes)?)
            .ok_or_else(|| Error::new("not-measured", "No model has the figures that this chart shows."))
    };
    Ok(match format {
        ExportFormat::Csv => formats::csv(compared)?,
        ExportFormat::Json => format!("{}\n", serde_json::to_string(&formats::json::document(compared))?).into(),
        ExportFormat::Md => formats::markdown(compared).into(),
        ExportFormat::Html => formats::html(compared, axes.columns(&compared.comparison)?).into(),
        ExportFormat::Xlsx => formats::xlsx(compared)?,
        ExportFormat::ParetoSvg => drawn(|charts| charts.pareto)?.into(),
        ExportFormat::LatencySvg => drawn(|charts| charts.latency)?.into(),
        ExportFormat::ParetoPng => png(&drawn(|charts| charts.pareto)?)?,
        ExportFormat::LatencyPng => png(&drawn(|charts| charts.latency)?)?,
    })
}

/// A file that is there already stays whole unless the new one has been written in full.
pub fn write_export(compared: &Compared, format: ExportFormat, axes: &Axes, file: &Path) -> Result<()> {
    let bytes = export(compared, format, axes)?;
    let file = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
    if file.exists() && !file.is_file() {
        return fs::write(&file, bytes).doing("write", &file);
    }
    press_files::replace(&file, bytes)
}

fn png(svg: &str) -> Result<Vec<u8>> {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_system_fonts();
    let any = fonts.faces().find_map(|face| Some(face.families.first()?.0.clone()));
    fonts.set_sans_serif_family(any.ok_or_else(|| {
        Error::new("no-font", "This machine has no font to draw a PNG with.")
            .hint("Install one, or save the chart as SVG.")
    })?);
    let fonts = usvg::FontdbResolver::new(move || fonts);
    let resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(Error::internal)?;
    let size = tree.size().to_int_size().scale_by(PNG_SCALE);
    let mut picture = size
        .and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()))
        .ok_or_else(|| Error::internal("a chart has no size"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut picture.as_mut());
    picture.encode_png().map_err(Error::internal)
}
