//! Finds what an ONNX model is made of, without reading any weights.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, BufReader, Read, Seek},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::SystemTime,
};

use serde_json::Value;

use crate::walk::{setting, type_of};

const DEEPEST: u32 = 100;
const LONGEST_NAME: u64 = 4096;
const MOST_REMEMBERED: usize = 64;

/// Of `TensorProto.DataType`.
pub const FLOAT: u64 = 1;
pub const FLOAT16: u64 = 10;

#[derive(Debug, Default)]
pub struct Contents {
    /// It was read to its end, and has a graph with outputs.
    pub is_whole: bool,
    /// Of its external data, as the model names them.
    pub locations: BTreeSet<String>,
    /// How many nodes there are of each.
    pub operators: BTreeMap<String, usize>,
    /// The domains that it imports, with their versions. The default one is empty.
    pub opsets: Vec<(String, u64)>,
    /// The domain and the name of each operator outside the default domain that the model does not define itself.
    pub foreign_operators: BTreeSet<(String, String)>,
    /// How many values its tensors of two or more axes have, by their data type.
    pub weights: BTreeMap<u64, u64>,
    /// How many of those lie in the branches of an If or the body of a Loop.
    pub weights_in_subgraphs: u64,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

impl Contents {
    pub fn weight_count(&self) -> u64 {
        self.weights.values().copied().fold(0, u64::saturating_add)
    }
}

#[derive(Debug)]
pub struct Port {
    pub name: String,
    pub is_tensor: bool,
}

/// The messages of onnx.proto that are looked into.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Model,
    Opset,
    Function,
    Graph,
    Node,
    Attribute,
    Sparse,
    Tensor,
    Entry,
    Input,
    Output,
    Type,
    TensorType,
}

/// The file of a recipe's `input_model`, if that is ONNX and is there.
pub fn of_model(model: &Value, working_folder: &Path) -> Option<PathBuf> {
    let path = setting(model, "model_path").as_str().filter(|_| type_of(model) == "onnxmodel");
    let path = working_folder.join(path?);
    let file = match setting(model, "onnx_file_name").as_str() {
        _ if !path.is_dir() => path,
        Some(name) => path.join(name),
        None => {
            let files = path.read_dir().ok()?.flatten().map(|entry| entry.path());
            let mut graphs = files.filter(|file| file.extension().is_some_and(|it| it == "onnx"));
            graphs.next().filter(|_| graphs.next().is_none())?
        }
    };
    file.is_file().then_some(file)
}

/// Of a file that is no model, what was found before that became plain. Many recipes may name one model.
pub fn read(model: &Path) -> Arc<Contents> {
    type Identity = (PathBuf, u64, Option<SystemTime>);
    static KNOWN: Mutex<BTreeMap<Identity, Arc<Contents>>> = Mutex::new(BTreeMap::new());
    let Some(facts) = model.metadata().ok().filter(std::fs::Metadata::is_file) else { return Arc::default() };
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if known.len() > MOST_REMEMBERED {
        known.clear();
    }
    let identity = (model.to_owned(), facts.len(), facts.modified().ok());
    Arc::clone(known.entry(identity).or_insert_with(|| parse(model, facts.len()).unwrap_or_default().into()))
}

fn parse(model: &Path, length: u64) -> io::Result<Contents> {
    let file = BufReader::new(File::open(model)?);
    let mut reader = Reader { file, at: 0, graphs: 0, found: Contents::default(), defined: BTreeSet::new() };
    let is_read = reader.message(Kind::Model, length, 0).is_ok();
    let Reader { mut found, defined, .. } = reader;
    found.is_whole = is_read && !found.outputs.is_empty();
    found.foreign_operators.retain(|operator| !defined.contains(operator));
    Ok(found)
}

struct Reader {
    file: BufReader<File>,
    at: u64,
    /// How many graphs are open.
    graphs: u32,
    found: Contents,
    /// The model's own functions.
    defined: BTreeSet<(String, String)>,
}

/// What is kept of one message, by the numbers of its fields.
#[derive(Default)]
struct Fields {
    texts: BTreeMap<u64, String>,
    numbers: Vec<(u64, u64)>,
    /// Its type, or the tensor's type within that.
    inner: Option<Box<Fields>>,
}

impl Fields {
    fn text(&mut self, field: u64) -> String {
        self.texts.remove(&field).unwrap_or_default()
    }

    fn all(&self, field: u64) -> impl Iterator<Item = u64> {
        self.numbers.iter().filter(move |(own, _)| *own == field).map(|(_, number)| *number)
    }

    fn port(&mut self) -> Port {
        Port { name: self.text(1), is_tensor: self.inner.as_ref().is_none_or(|kind| kind.inner.is_some()) }
    }
}

impl Reader {
    fn message(&mut self, kind: Kind, end: u64, depth: u32) -> io::Result<Fields> {
        let mut own = Fields::default();
        self.graphs += u32::from(kind == Kind::Graph);
        while self.at < end {
            let tag = self.number()?;
            let (field, has_length) = (tag >> 3, tag & 7 == 2);
            let length = match tag & 7 {
                _ if field == 0 => return Err(io::ErrorKind::InvalidData.into()),
                0 => {
                    let number = self.number()?;
                    own.numbers.extend((field <= 2).then_some((field, number)));
                    0
                }
                1 => 8,
                2 => self.number()?,
                5 => 4,
                _ => return Err(io::ErrorKind::InvalidData.into()),
            };
            let next = self.at.checked_add(length).filter(|next| *next <= end && depth < DEEPEST);
            let next = next.ok_or(io::ErrorKind::InvalidData)?;
            match inner(kind, field).filter(|_| has_length) {
                Some(inner) => {
                    let fields = self.message(inner, next, depth + 1)?;
                    own.inner = matches!(inner, Kind::Type | Kind::TensorType).then(|| fields.into()).or(own.inner);
                }
                // Some writers pack a tensor's sizes.
                None if has_length && (kind, field) == (Kind::Tensor, 1) && length <= LONGEST_NAME => {
                    while self.at < next {
                        own.numbers.push((field, self.number()?));
                    }
                }
                None if has_length && is_text(kind, field) && length <= LONGEST_NAME => {
                    let mut bytes = vec![0; length as usize];
                    self.file.read_exact(&mut bytes)?;
                    own.texts.insert(field, String::from_utf8_lossy(&bytes).into_owned());
                }
                None => Seek::seek_relative(&mut self.file, length as i64)?,
            }
            self.at = next;
        }
        self.note(kind, &mut own);
        Ok(own)
    }

    fn note(&mut self, kind: Kind, own: &mut Fields) {
        let found = &mut self.found;
        let domain = |name: String| if name == "ai.onnx" { String::new() } else { name };
        match kind {
            Kind::Graph => self.graphs -= 1,
            Kind::Opset => found.opsets.push((domain(own.text(1)), own.all(2).next().unwrap_or(0))),
            Kind::Function => _ = self.defined.insert((own.text(10), own.text(1))),
            Kind::Node => {
                let (operator, domain) = (own.text(4), domain(own.text(7)));
                found.foreign_operators.extend((!domain.is_empty()).then(|| (domain, operator.clone())));
                *found.operators.entry(operator).or_default() += 1;
            }
            Kind::Tensor if own.all(1).count() > 1 => {
                let count = own.all(1).fold(1, u64::saturating_mul).min(1 << 40);
                let all = found.weights.entry(own.all(2).next().unwrap_or(0)).or_default();
                *all = all.saturating_add(count);
                found.weights_in_subgraphs =
                    found.weights_in_subgraphs.saturating_add(count * u64::from(self.graphs > 1));
            }
            Kind::Entry if own.text(1) == "location" => _ = found.locations.insert(own.text(2)),
            Kind::Input if self.graphs == 1 => found.inputs.push(own.port()),
            Kind::Output if self.graphs == 1 => found.outputs.push(own.port()),
            _ => {}
        }
    }

    fn number(&mut self) -> io::Result<u64> {
        let (mut value, mut byte) = (0, [0]);
        for shift in (0..64).step_by(7) {
            self.file.read_exact(&mut byte)?;
            (value, self.at) = (value | u64::from(byte[0] & 0x7f) << shift, self.at + 1);
            if byte[0] < 0x80 {
                return Ok(value);
            }
        }
        Err(io::ErrorKind::InvalidData.into())
    }
}

fn is_text(kind: Kind, field: u64) -> bool {
    matches!(
        (kind, field),
        (Kind::Entry, 1 | 2)
            | (Kind::Node, 4 | 7)
            | (Kind::Function, 1 | 10)
            | (Kind::Opset | Kind::Input | Kind::Output, 1)
    )
}

fn inner(kind: Kind, field: u64) -> Option<Kind> {
    Some(match (kind, field) {
        (Kind::Model, 7) | (Kind::Attribute, 6 | 11) => Kind::Graph,
        (Kind::Model, 8) => Kind::Opset,
        (Kind::Model, 25) => Kind::Function,
        (Kind::Graph, 1) | (Kind::Function, 7) => Kind::Node,
        (Kind::Graph, 11) => Kind::Input,
        (Kind::Graph, 12) => Kind::Output,
        (Kind::Input | Kind::Output, 2) => Kind::Type,
        (Kind::Type, 1) => Kind::TensorType,
        (Kind::Node, 5) => Kind::Attribute,
        (Kind::Graph, 15) | (Kind::Attribute, 22 | 23) => Kind::Sparse,
        (Kind::Graph, 5) | (Kind::Attribute, 5 | 10) | (Kind::Sparse, 1 | 2) => Kind::Tensor,
        (Kind::Tensor, 13) => Kind::Entry,
        _ => return None,
    })
}
