//! All of a pprof profile but its samples: sample types, strings, mappings, functions and locations.

use std::hash::Hash;
use std::mem;

use rustc_hash::FxHashMap;

use crate::base::unit::Unit;
use crate::recording::proto;

const NANOSECONDS_PER_SECOND: f64 = 1e9;

/// Holds each string and each function once. A `K` tells one function from another.
pub(crate) struct PprofTables<K> {
    unwritten: proto::Profile,
    strings: FxHashMap<String, i64>,
    functions: FxHashMap<K, u64>,
    /// The number of mappings, with those that have been written.
    mappings: u64,
    /// The number of locations, with those that have been written.
    locations: u64,
}

/// What pprof shows of a function. Code from several source files makes one function for each.
pub(crate) struct PprofFunction {
    pub name: String,
    pub symbol: String,
    pub path: String,
    /// The line of its definition, or 0 if that is unknown.
    pub start_line: u32,
}

impl<K> PprofTables<K> {
    pub fn new() -> Self {
        let mut tables = Self {
            unwritten: proto::Profile::default(),
            strings: FxHashMap::default(),
            functions: FxHashMap::default(),
            mappings: 0,
            locations: 0,
        };
        // The format wants the empty string first.
        tables.string("");
        tables
    }

    /// Adds a sample type whose values count something, such as `samples` or `calls`.
    pub fn add_count_type(&mut self, kind: &str) {
        self.add_sample_type(kind, "count");
    }

    /// Adds a sample type for amounts in `unit`. Returns the value that stands for one such unit,
    /// since pprof's values are whole numbers.
    pub fn add_amount_type(&mut self, kind: &str, unit: &Unit) -> f64 {
        let (name, scale) = match unit {
            Unit::Seconds => ("nanoseconds", NANOSECONDS_PER_SECOND),
            Unit::Samples => ("samples", 1.0),
            Unit::Bytes => ("bytes", 1.0),
            Unit::Event(_) => ("count", 1.0),
        };
        self.add_sample_type(kind, name);
        scale
    }

    /// States what one sample is worth, as a value of the last sample type.
    pub fn set_period(&mut self, period: i64) {
        self.unwritten.period_type = self.unwritten.sample_type.last().copied();
        self.unwritten.period = period;
    }

    pub fn set_duration(&mut self, seconds: f64) {
        self.unwritten.duration_nanos = (seconds * NANOSECONDS_PER_SECOND) as i64;
    }

    pub fn add_comment(&mut self, comment: &str) {
        let comment = self.string(comment);
        self.unwritten.comment.push(comment);
    }

    /// A mapping starts at zero and has no end, which tells pprof that the addresses are the linked
    /// ones. Unless it `has_names`, pprof looks for the image and names the addresses anew.
    pub fn add_mapping(&mut self, path: &str, build_id: &[u8], has_names: bool) -> u64 {
        self.mappings += 1;
        let mapping = proto::Mapping {
            id: self.mappings,
            memory_limit: u64::MAX,
            filename: self.string(path),
            build_id: self.string(&hex::encode(build_id)),
            has_functions: has_names,
            has_filenames: has_names,
            has_line_numbers: has_names,
            has_inline_frames: has_names,
            ..Default::default()
        };
        self.unwritten.mapping.push(mapping);
        self.mappings
    }

    /// A line of the function that `key` stands for. `describe` is called only for a new function.
    pub fn line(
        &mut self,
        key: K,
        number: u32,
        describe: impl FnOnce() -> PprofFunction,
    ) -> proto::Line
    where
        K: Eq + Hash,
    {
        let next_id = self.functions.len() as u64 + 1;
        let function_id = *self.functions.entry(key).or_insert(next_id);
        if function_id == next_id {
            self.add_function(function_id, &describe());
        }
        proto::Line {
            function_id,
            line: number.into(),
        }
    }

    /// `lines` go innermost first. A `mapping_id` of 0 stands for none.
    pub fn add_location(&mut self, mapping_id: u64, address: u64, lines: Vec<proto::Line>) -> u64 {
        self.locations += 1;
        self.unwritten.location.push(proto::Location {
            id: self.locations,
            mapping_id,
            address,
            line: lines,
        });
        self.locations
    }

    pub fn text_label(&mut self, key: &str, text: &str) -> proto::Label {
        proto::Label {
            key: self.string(key),
            text: self.string(text),
            ..Default::default()
        }
    }

    pub fn number_label(&mut self, key: &str, number: i64, unit: &str) -> proto::Label {
        proto::Label {
            key: self.string(key),
            text: 0,
            number,
            unit: self.string(unit),
        }
    }

    pub(super) fn take_unwritten(&mut self) -> proto::Profile {
        mem::take(&mut self.unwritten)
    }

    fn add_sample_type(&mut self, kind: &str, unit: &str) {
        let (kind, unit) = (self.string(kind), self.string(unit));
        (self.unwritten.sample_type).push(proto::ValueType { kind, unit });
    }

    fn add_function(&mut self, id: u64, function: &PprofFunction) {
        let PprofFunction { name, symbol, .. } = function;
        let function = proto::Function {
            id,
            name: self.string(name),
            // Where the two are equal, pprof cuts what is in brackets out of the name.
            system_name: self.string(if symbol == name { "" } else { symbol }),
            filename: self.string(&function.path),
            start_line: function.start_line.into(),
        };
        self.unwritten.function.push(function);
    }

    fn string(&mut self, text: &str) -> i64 {
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        let index = self.strings.len() as i64;
        self.unwritten.string_table.push(text.to_owned());
        self.strings.insert(text.to_owned(), index);
        index
    }
}
