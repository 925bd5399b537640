//! The source lines and instructions of the hottest functions.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Paths, Place, hex};
use crate::SourceSearch;
use crate::view::code::Code;
use crate::view::{Model, RowId};

const MOST_FUNCTIONS: usize = 1000;
/// Bytes of machine code.
const MOST_BYTES: u64 = 256 << 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Listings {
    most_functions: usize,
    most_bytes: u64,
    omits_source: bool,
    /// By function.
    listings: BTreeMap<u32, Listing>,
}

#[derive(Serialize)]
struct Listing {
    lines: Vec<Line>,
    /// By address.
    instructions: Vec<Instruction>,
    caveats: Vec<String>,
}

#[derive(Serialize)]
struct Line {
    depth: usize,
    inlined: Option<String>,
    place: Option<Place>,
    text: Option<String>,
    samples: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Instruction {
    address: String,
    size: u64,
    mnemonic: String,
    operands: String,
    target: Option<String>,
    samples: f64,
    shares_bin: bool,
    /// An index into the listing's lines.
    line: usize,
}

impl Listings {
    pub fn new(model: &Model<'_>, sources: Option<&SourceSearch>, paths: &mut Paths) -> Self {
        let code = Code::of(model, &within_budget(model), sources).into_iter();
        Self {
            most_functions: MOST_FUNCTIONS,
            most_bytes: MOST_BYTES,
            omits_source: sources.is_none(),
            listings: (code.map(|code| (code.row.0, Listing::new(code, paths)))).collect(),
        }
    }

    pub fn quoted_files(&self) -> usize {
        let lines = self.listings.values().flat_map(|listing| &listing.lines);
        let quoted = lines.filter(|line| line.text.is_some());
        BTreeSet::from_iter(quoted.filter_map(|line| Some(line.place?.0))).len()
    }
}

/// Hottest first, passing over those that no longer fit. The hottest of all always does.
fn within_budget(model: &Model<'_>) -> Vec<RowId> {
    let mut room = MOST_BYTES;
    let fits = |&id: &RowId| {
        let left = room.checked_sub(model.rows[id].size);
        room = left.unwrap_or(room);
        left.is_some() || id.index() == 0
    };
    model.ids().filter(fits).take(MOST_FUNCTIONS).collect()
}

impl Listing {
    fn new(code: Code, paths: &mut Paths) -> Self {
        let (mut lines, mut placed) = (Vec::new(), Vec::new());
        for line in code.lines {
            placed.extend(line.instructions.into_iter().map(|it| (it, lines.len())));
            lines.push(Line {
                depth: line.depth,
                inlined: line.starts_inlined,
                place: (line.location).map(|(path, number)| paths.place(&path, number)),
                text: line.text,
                samples: line.samples,
            });
        }
        placed.sort_by_key(|(it, _)| it.address);
        let instructions = placed.into_iter().map(|(it, line)| Instruction {
            address: hex(it.address),
            size: it.size,
            mnemonic: it.mnemonic,
            operands: it.operands,
            target: it.target.map(hex),
            samples: it.samples,
            shares_bin: it.shares_bin,
            line,
        });
        Self {
            lines,
            instructions: instructions.collect(),
            caveats: code.caveats.iter().map(ToString::to_string).collect(),
        }
    }
}
