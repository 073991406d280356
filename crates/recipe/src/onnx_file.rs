//! Finds an ONNX model's operators, and the files that it keeps its weights in, without reading any weights.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, BufReader, Read, Seek},
    path::Path,
};

const DEEPEST: u32 = 100;
const LONGEST_NAME: u64 = 4096;

/// The messages of onnx.proto that can lead to a tensor.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Model,
    Function,
    Graph,
    Node,
    Attribute,
    Sparse,
    Tensor,
    Entry,
}

#[derive(Default)]
pub struct Contents {
    /// Of its external data, as the model names them.
    pub locations: BTreeSet<String>,
    /// How many nodes there are of each.
    pub operators: BTreeMap<String, usize>,
}

/// Of a file that is no model, what was found before that became plain.
pub fn read(model: &Path) -> Contents {
    let mut found = Contents::default();
    let _ = File::open(model).and_then(|file| {
        let length = file.metadata()?.len();
        Reader { file: BufReader::new(file), at: 0, found: &mut found }.message(Kind::Model, length, 0)
    });
    found
}

struct Reader<'a> {
    file: BufReader<File>,
    at: u64,
    found: &'a mut Contents,
}

impl Reader<'_> {
    fn message(&mut self, kind: Kind, end: u64, depth: u32) -> io::Result<()> {
        let mut entry = [String::new(), String::new()];
        while self.at < end {
            let tag = self.number()?;
            let length = match tag & 7 {
                0 => self.number().map(|_| 0)?,
                1 => 8,
                2 => self.number()?,
                5 => 4,
                _ => return Err(io::ErrorKind::InvalidData.into()),
            };
            let next = self.at.checked_add(length).filter(|next| *next <= end && depth < DEEPEST);
            let next = next.ok_or(io::ErrorKind::InvalidData)?;
            match (kind, tag >> 3) {
                (Kind::Entry, field @ (1 | 2)) if length <= LONGEST_NAME => {
                    Read::by_ref(&mut self.file).take(length).read_to_string(&mut entry[field as usize - 1])?;
                }
                (Kind::Node, 4) if length <= LONGEST_NAME => {
                    let operator = io::read_to_string(Read::by_ref(&mut self.file).take(length))?;
                    *self.found.operators.entry(operator).or_default() += 1;
                }
                (_, field) => match inner(kind, field).filter(|_| tag & 7 == 2) {
                    Some(inner) => self.message(inner, next, depth + 1)?,
                    None => Seek::seek_relative(&mut self.file, length as i64)?,
                },
            }
            self.at = next;
        }
        let [key, value] = entry;
        self.found.locations.extend((key == "location").then_some(value));
        Ok(())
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

fn inner(kind: Kind, field: u64) -> Option<Kind> {
    Some(match (kind, field) {
        (Kind::Model, 7) | (Kind::Attribute, 6 | 11) => Kind::Graph,
        (Kind::Model, 25) => Kind::Function,
        (Kind::Graph, 1) | (Kind::Function, 7) => Kind::Node,
        (Kind::Node, 5) => Kind::Attribute,
        (Kind::Graph, 15) | (Kind::Attribute, 22 | 23) => Kind::Sparse,
        (Kind::Graph, 5) | (Kind::Attribute, 5 | 10) | (Kind::Sparse, 1 | 2) => Kind::Tensor,
        (Kind::Tensor, 13) => Kind::Entry,
        _ => return None,
    })
}
