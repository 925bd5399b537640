//! Fills the tables of a pprof profile, for recordings and for the export.

use rustc_hash::FxHashMap;

use super::proto;

pub(crate) struct Builder {
    pub profile: proto::Profile,
    strings: FxHashMap<String, i64>,
    /// How many there are of each, with those that have been taken out of `profile`.
    mappings: u64,
    functions: u64,
    locations: u64,
}

impl Builder {
    pub fn new() -> Self {
        let mut builder = Self {
            profile: proto::Profile::default(),
            strings: FxHashMap::default(),
            mappings: 0,
            functions: 0,
            locations: 0,
        };
        // The format wants the empty string first.
        builder.string("");
        builder
    }

    pub fn string(&mut self, text: &str) -> i64 {
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        let index = self.strings.len() as i64;
        self.profile.string_table.push(text.to_owned());
        self.strings.insert(text.to_owned(), index);
        index
    }

    pub fn add_sample_type(&mut self, (kind, unit): (&str, &str)) {
        let (kind, unit) = (self.string(kind), self.string(unit));
        self.profile
            .sample_type
            .push(proto::ValueType { kind, unit });
    }

    /// From zero and without end, which tells pprof that the addresses are the linked ones. Unless
    /// it `has_names`, pprof looks for the image and names the addresses anew.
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
        self.profile.mapping.push(mapping);
        self.mappings
    }

    pub fn add_function(&mut self, name: &str, symbol: &str, path: &str, start_line: u32) -> u64 {
        self.functions += 1;
        let function = proto::Function {
            id: self.functions,
            name: self.string(name),
            // Where the two are equal, pprof cuts what is in brackets out of the name.
            system_name: self.string(if symbol == name { "" } else { symbol }),
            filename: self.string(path),
            start_line: start_line.into(),
        };
        self.profile.function.push(function);
        self.functions
    }

    /// `line` goes innermost first.
    pub fn add_location(&mut self, mapping_id: u64, address: u64, line: Vec<proto::Line>) -> u64 {
        self.locations += 1;
        self.profile.location.push(proto::Location {
            id: self.locations,
            mapping_id,
            address,
            line,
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
}
