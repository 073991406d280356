//! Each export, read back by a reader that shares no code with its writer.

use std::fs;

use calamine::{Data, Reader, Xlsx};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::rig::Sandbox;

const NAMES: [&str; 6] =
    ["=1+1", "<script>alert(1)</script>", "a|b", "@x \"y\", `z` *w* \\", "1. [l](u) &amp; ~~s~~", "-2+é"];

const READ_BACK: &str = r#"
import csv, html.parser, json, struct, xml.etree.ElementTree as xml, zlib
class Page(html.parser.HTMLParser):
    tags, texts, attributes = set(), [], set()
    def handle_starttag(self, tag, attributes):
        self.tags.add(tag); self.attributes.update(name for name, _ in attributes)
    def handle_data(self, text):
        self.texts.append(text)
Page().feed(open("out.html", encoding="utf-8").read())
png = open("out.png", "rb").read()
at, pixels = 8, b""
while at < len(png):
    size, kind = struct.unpack(">I4s", png[at : at + 8])
    pixels, at = pixels + (png[at + 8 : at + 8 + size] if kind == b"IDAT" else b""), at + size + 12
print(json.dumps({
    "csv": list(csv.DictReader(open("out.csv", encoding="utf-8", newline=""))),
    "tags": sorted(Page.tags), "attributes": sorted(Page.attributes), "html": Page.texts,
    "svg": list(xml.parse("latency.svg").getroot().itertext()) + list(xml.parse("out.svg").getroot().itertext()),
    "png": [*struct.unpack(">II", png[16:24]), len(zlib.decompress(pixels))],
}))
"#;

#[test]
fn every_export_holds_the_same_figures_and_a_users_text_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.json(&["run", "good.json"], 0);
    let mut export = sandbox.json(&["compare", "1"], 0);
    let models = export["sessions"][0]["models"].as_array_mut().unwrap();
    let real = models.pop().unwrap();
    for name in NAMES {
        let mut copy = real.clone();
        (copy["name"], copy["recipe"]["passes"]["quantize"][name]) = (json!(name), json!(name));
        models.push(copy);
    }
    sandbox.write("named.json", export.to_string());
    for flags in ["out.csv", "out.html", "out.XLSX", "out.svg", "out.png", "latency.svg --format latency-svg"] {
        sandbox.json(&[vec!["compare", "named.json", "--output"], flags.split(' ').collect()].concat(), 0);
    }
    let (read, metrics): (Value, _) = (serde_json::from_str(&sandbox.python(READ_BACK)).unwrap(), &real["metrics"]);
    let holds = |list: &str, text: &str| read[list].as_array().unwrap().contains(&json!(text));
    let speedup = format!("{:.2}×", metrics["speedup"].as_f64().unwrap());

    for (row, name) in read["csv"].as_array().unwrap()[1..].iter().zip(NAMES) {
        assert_eq!(row["name"], if name.starts_with(['=', '@', '-']) { format!("'{name}") } else { name.to_owned() });
        assert_eq!(
            (row["speedup"].as_str().unwrap().parse().ok(), &row["accuracy"]),
            (metrics["speedup"].as_f64(), &json!(""))
        );
        assert!(holds("html", name) && holds("svg", name), "{name}");
    }
    assert!(holds("html", &format!("{speedup} ")) && holds("tags", "svg"));
    assert!(
        !holds("tags", "script") && !holds("attributes", "src") && !holds("attributes", "href"),
        "the report stands alone"
    );
    assert_eq!(read["png"], json!([1520, 800, 800 * (1520 * 4 + 1)]));

    let mut book: Xlsx<_> = calamine::open_workbook(sandbox.path("out.XLSX")).unwrap();
    assert!(book.worksheet_formula("Comparison").unwrap().is_empty());
    let sheet = book.worksheet_range("Comparison").unwrap();
    let vram = sheet.rows().next().unwrap().iter().position(|cell| *cell == "peak_vram_bytes").unwrap();
    assert_eq!(sheet.height(), NAMES.len() + 2);
    for (row, name) in sheet.rows().skip(2).zip(NAMES) {
        assert_eq!(
            (&row[0], &row[3], &row[vram]),
            (&Data::String(name.into()), &Data::Float(metrics["speedup"].as_f64().unwrap()), &Data::Empty)
        );
    }
    assert_eq!(
        book.worksheet_range("Latency samples").unwrap().height() - 1,
        real["samples"]["latency_ns"].as_array().unwrap().len()
    );

    let markdown = sandbox.run(&["compare", "named.json", "--format", "md"]).stdout;
    let (mut cells, mut cell) = (Vec::new(), String::new());
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::TableCell) => cell.clear(),
            Event::Text(text) => cell += &text,
            Event::End(TagEnd::TableCell) => cells.push(cell.clone()),
            Event::InlineHtml(_)
            | Event::Code(_)
            | Event::Start(Tag::Link { .. } | Tag::Emphasis | Tag::List(Some(_))) => panic!("{event:?}"),
            _ => {}
        }
    }
    assert!(
        NAMES.iter().all(|name| cells.windows(2).any(|pair| pair[0] == *name && pair[1].starts_with(&speedup))),
        "{markdown}"
    );

    let before = fs::read(sandbox.path("out.svg")).unwrap();
    assert_eq!(
        sandbox.json(&["compare", "1", "--output", "out.svg", "--x-axis", "accuracy"], 1)["error"]["code"],
        "unknown-figure"
    );
    assert_eq!(fs::read(sandbox.path("out.svg")).unwrap(), before);
}
