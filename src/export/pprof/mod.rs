//! pprof's gzipped protocol buffer.

mod proto;
mod stacks;

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use rustc_hash::FxHashMap;

use super::functions::{Function, Functions, Spot};
use super::rounding::Rounding;
use super::text::{self, inert};
use crate::view::lines::Lines;
use crate::view::{Model, RowId};
use stacks::Stacks;

const MAPPING: u64 = 1;

pub(crate) fn write(model: &Model<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (functions, lines) = (Functions::new(model), Lines::new(model));
    let mut builder = Builder::new(model, &functions);
    builder.add_samples(&functions.spots(&lines));
    builder.add_calls();
    let mut gzip = GzEncoder::new(out, Compression::new(2));
    gzip.write_all(&builder.profile.encode_to_vec())?;
    gzip.try_finish()
}

struct Builder<'m> {
    model: &'m Model<'m>,
    functions: &'m Functions<'m>,
    profile: proto::Profile,
    strings: FxHashMap<String, i64>,
    /// By name and file: code inlined from another file needs an entry of its own.
    function_ids: FxHashMap<(i64, i64), u64>,
    /// The location of each function's entry, which stands for it as a caller.
    entries: Vec<u64>,
    /// The location of each cycle's frame.
    cycles: Vec<u64>,
    /// Those of one sample, if the rate says so.
    nanoseconds: Option<f64>,
}

impl<'m> Builder<'m> {
    fn new(model: &'m Model<'m>, functions: &'m Functions<'m>) -> Self {
        let mut builder = Self {
            model,
            functions,
            profile: proto::Profile::default(),
            strings: FxHashMap::default(),
            function_ids: FxHashMap::default(),
            entries: Vec::new(),
            cycles: Vec::new(),
            nanoseconds: (model.unit() == "seconds").then(|| 1e9 / model.rate()),
        };
        builder.add_header();
        builder.entries = (functions.list.iter())
            .map(|function| builder.location(function, function.address, function.location))
            .collect();
        builder.cycles = (0..model.cycles.len() as u32)
            .map(|index| builder.label(text::cycle_name(index)))
            .collect();
        builder
    }

    fn add_header(&mut self) {
        // The format wants the empty string first.
        self.string("");
        // The last type is the one that pprof shows unless told.
        let types = [
            ("calls", "count"),
            ("samples", "count"),
            ("cpu", "nanoseconds"),
        ];
        for (kind, unit) in &types[..2 + usize::from(self.nanoseconds.is_some())] {
            let (kind, unit) = (self.string(kind), self.string(unit));
            self.profile
                .sample_type
                .push(proto::ValueType { kind, unit });
        }
        self.profile.period_type = self.profile.sample_type.last().copied();
        self.profile.period = self.nanoseconds.map_or(1, |period| period.round() as i64);
        self.profile.comment = vec![self.string(text::ESTIMATE)];
        self.profile.mapping = vec![proto::Mapping {
            id: MAPPING,
            memory_limit: u64::MAX,
            filename: self.string(&text::image_name(self.model)),
            // Or pprof would look for the image, and name the addresses anew.
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
        }];
    }

    fn add_samples(&mut self, spots: &[Spot<'_>]) {
        let functions = &self.functions.list;
        let leaves: Vec<_> = (spots.iter())
            .map(|spot| self.location(&functions[spot.function], spot.address, spot.location))
            .collect();
        let stacks = Stacks::new(
            self.model,
            spots.iter().map(|spot| (spot.row, spot.samples)),
        );
        let (mut count, mut time) = (Rounding::default(), Rounding::default());
        for parcel in &stacks.parcels {
            let mut stack = Vec::new();
            for row in stacks.callers(parcel) {
                stack.extend(self.cycle_frame(row));
                stack.push(self.entries[self.functions.places[row]]);
            }
            stack.extend(self.cycle_frame(spots[parcel.leaf].row));
            stack.push(leaves[parcel.leaf]);
            stack.reverse();
            let nanoseconds = parcel.samples() * self.nanoseconds.unwrap_or(0.0);
            self.add(
                stack,
                [0, count.next(parcel.samples()), time.next(nanoseconds)],
            );
        }
    }

    /// A count of calls is a stack of two, so that its flat value is the callee's calls.
    fn add_calls(&mut self) {
        for arc in &self.functions.arcs {
            let stack = [Some(arc.callee), arc.caller].into_iter().flatten();
            let stack = stack.map(|place| self.entries[place]).collect();
            self.add(stack, [arc.calls, 0, 0]);
        }
    }

    fn add(&mut self, location_id: Vec<u64>, values: [u64; 3]) {
        if values != [0; 3] {
            let values = values.into_iter().take(self.profile.sample_type.len());
            let value = values
                .map(|value| value.try_into().unwrap_or(i64::MAX))
                .collect();
            self.profile
                .sample
                .push(proto::Sample { location_id, value });
        }
    }

    /// It stands between a cycle's members and their callers, as in the call paths.
    fn cycle_frame(&self, row: RowId) -> Option<u64> {
        Some(self.cycles[self.model.rows[row].cycle? as usize])
    }

    fn location(&mut self, function: &Function<'_>, address: u64, at: Option<(&str, u32)>) -> u64 {
        let (home, start_line) = function.location.unwrap_or_default();
        let (path, line) = at.unwrap_or((home, 0));
        let entry = proto::Function {
            id: 0,
            name: self.string(&function.name),
            // Where the two are equal, pprof cuts what is in brackets out of the name.
            system_name: match function.symbol == function.name {
                true => 0,
                false => self.string(&function.symbol),
            },
            filename: self.string(path),
            start_line: if path == home { start_line.into() } else { 0 },
        };
        self.add_location(entry, address, line)
    }

    /// A location that is a name and no more.
    fn label(&mut self, name: String) -> u64 {
        let entry = proto::Function {
            name: self.string(&name),
            ..Default::default()
        };
        self.add_location(entry, 0, 0)
    }

    fn add_location(&mut self, function: proto::Function, address: u64, line: u32) -> u64 {
        let functions = &mut self.profile.function;
        let key = (function.name, function.filename);
        let function_id = *self.function_ids.entry(key).or_insert_with(|| {
            let id = functions.len() as u64 + 1;
            functions.push(proto::Function { id, ..function });
            id
        });
        let id = self.profile.location.len() as u64 + 1;
        self.profile.location.push(proto::Location {
            id,
            mapping_id: MAPPING,
            address,
            line: vec![proto::Line {
                function_id,
                line: line.into(),
            }],
        });
        id
    }

    fn string(&mut self, text: &str) -> i64 {
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        let index = self.profile.string_table.len() as i64;
        self.profile.string_table.push(inert(text).into_owned());
        self.strings.insert(text.to_owned(), index);
        index
    }
}
