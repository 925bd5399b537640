//! The source lines and instructions of the functions that the page has room for.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::budget::{MOST_BYTES, MOST_FUNCTIONS, within_budget};
use super::functions::{HtmlPlace, SourcePaths};
use super::hex;
use crate::image::SourceSearch;
use crate::model::{RowId, Samples};
use crate::modules::ModuleId;
use crate::view::code::{AnnotatedCode, Caveat};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlListings {
    most_functions: usize,
    most_bytes: u64,
    omits_source: bool,
    /// The sources that are newer than the image.
    edited_paths: BTreeSet<usize>,
    /// By function.
    listings: BTreeMap<u32, HtmlListing>,
}

#[derive(Serialize)]
struct HtmlListing {
    lines: Vec<HtmlLine>,
    /// By address.
    instructions: Vec<HtmlInstruction>,
    caveats: Vec<String>,
}

#[derive(Serialize)]
struct HtmlLine {
    depth: usize,
    inlined: Option<HtmlInlined>,
    place: Option<HtmlPlace>,
    text: Option<String>,
    samples: f64,
}

#[derive(Serialize)]
struct HtmlInlined {
    name: String,
    id: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlInstruction {
    address: String,
    size: u64,
    mnemonic: String,
    operands: String,
    target: Option<String>,
    /// The function that starts at `target`.
    callee: Option<u32>,
    samples: f64,
    /// Places, each with the fraction of its samples that falls here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    spots: Vec<(u32, f64)>,
    /// The places at which it calls.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    sites: BTreeSet<u32>,
    shares_bin: bool,
    /// An index into the listing's lines.
    line: usize,
}

/// The function that starts at each address of a module.
type RowsByAddress = FxHashMap<(Option<ModuleId>, u64), RowId>;

impl HtmlListings {
    pub fn new(
        model: &Samples<'_>,
        sources: Option<&SourceSearch>,
        paths: &mut SourcePaths,
    ) -> Self {
        let routines = model.ids().map(|id| (id, &model.rows[id].routine));
        let with_code = routines.filter(|(_, routine)| !routine.addresses.is_empty());
        let entries = with_code
            .map(|(id, it)| ((it.module, it.addresses.start), id))
            .collect();
        let all = AnnotatedCode::of(model, &within_budget(model), sources);
        let edited = all
            .iter()
            .flat_map(|code| &code.caveats)
            .filter_map(|caveat| match caveat {
                Caveat::SourceIsNewer(path) => Some(paths.number(path)),
                _ => None,
            });
        let edited_paths = edited.collect();
        let listings = all.into_iter().map(|code| {
            let module = model.rows[code.row].routine.module;
            (code.row.0, HtmlListing::new(code, module, &entries, paths))
        });
        Self {
            most_functions: MOST_FUNCTIONS,
            most_bytes: MOST_BYTES,
            omits_source: sources.is_none(),
            edited_paths,
            listings: listings.collect(),
        }
    }

    /// The places whose samples the listings show.
    pub fn spots(&self) -> FxHashSet<u32> {
        let spots = self.instructions().flat_map(|it| &it.spots);
        spots.map(|&(place, _)| place).collect()
    }

    /// The places whose calls they show.
    pub fn sites(&self) -> FxHashSet<u32> {
        let sites = self.instructions().flat_map(|it| &it.sites);
        sites.copied().collect()
    }

    fn instructions(&self) -> impl Iterator<Item = &HtmlInstruction> {
        self.listings.values().flat_map(|it| &it.instructions)
    }

    pub fn quoted_files(&self) -> usize {
        let lines = self.listings.values().flat_map(|listing| &listing.lines);
        let quoted = lines.filter(|line| line.text.is_some());
        BTreeSet::from_iter(quoted.filter_map(|line| Some(line.place?.0))).len()
    }
}

impl HtmlListing {
    fn new(
        code: AnnotatedCode,
        module: Option<ModuleId>,
        entries: &RowsByAddress,
        paths: &mut SourcePaths,
    ) -> Self {
        let (mut lines, mut with_lines) = (Vec::new(), Vec::new());
        for line in code.lines {
            with_lines.extend(line.instructions.into_iter().map(|it| (it, lines.len())));
            lines.push(HtmlLine {
                depth: line.depth,
                inlined: (line.starts_inlined).map(|name| HtmlInlined {
                    name,
                    id: line.inlined_row.map(|row| row.0),
                }),
                place: line.location.map(|line| paths.place(&line)),
                text: line.text,
                samples: line.samples,
            });
        }
        with_lines.sort_by_key(|(it, _)| it.address);
        let instructions = with_lines.into_iter().map(|(it, line)| HtmlInstruction {
            address: hex(it.address),
            size: it.size,
            mnemonic: it.mnemonic,
            operands: it.operands,
            target: it.target.map(hex),
            callee: it.target.and_then(|at| Some(entries.get(&(module, at))?.0)),
            samples: it.samples,
            spots: it
                .places
                .iter()
                .map(|&(place, part)| (place.0, part))
                .collect(),
            sites: it.calls.iter().map(|call| call.site.0).collect(),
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
