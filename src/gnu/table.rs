//! The rows of a report, with their source lines.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::locations::{Locations, SourceFiles};
use super::symspec::belongs_to;
use crate::image::{Image, dwarf};
use crate::program::table::{self, FunctionId, Kind};

/// Finds the source lines of the functions at some addresses.
type Locator = fn(&Image, &[u64]) -> Locations;

fn locate_as_gnu(image: &Image, entries: &[u64]) -> Locations {
    let (files, of) = super::dwarf::locate(image, entries);
    Locations { files, of }
}

fn locate_precisely(image: &Image, entries: &[u64]) -> Locations {
    let mut locations = Locations::default();
    for line in dwarf::DebugInfo::new(image).opening_lines(entries) {
        let location = line.and_then(|line| locations.number(&line));
        locations.of.push(location);
    }
    locations
}

pub(crate) struct ReportTable<'a> {
    rows: Arc<table::FunctionTable<'a>>,
    locator: Locator,
    locations: OnceLock<Locations>,
    /// Whether a function's name, in a symspec, also stands for its clones and stubs.
    pub names_take_clones: bool,
}

impl<'a> ReportTable<'a> {
    pub(super) fn gnu(rows: impl Into<Arc<table::FunctionTable<'a>>>) -> Self {
        Self {
            rows: rows.into(),
            locator: locate_as_gnu,
            locations: OnceLock::new(),
            names_take_clones: false,
        }
    }

    pub(super) fn precise(rows: impl Into<Arc<table::FunctionTable<'a>>>) -> Self {
        Self {
            locator: locate_precisely,
            names_take_clones: true,
            ..Self::gnu(rows)
        }
    }

    /// For rows whose lines were found while they were made.
    pub(super) fn with_locations(self, locations: Locations) -> Self {
        Self {
            locations: locations.into(),
            ..self
        }
    }

    /// Whether a symspec for the function `wanted` takes the row called `name`.
    pub(super) fn is_meant(&self, name: &[u8], wanted: &str) -> bool {
        match self.names_take_clones {
            true => belongs_to(name, wanted),
            false => name == wanted.as_bytes(),
        }
    }

    /// The source line of every row. The first call reads the debug information.
    pub fn locations(&self) -> &Locations {
        self.locations.get_or_init(|| {
            let mut ids: Vec<_> = self.ids().collect();
            ids.sort_by_key(|&id| self[id].symbol_position);
            self.locate(&ids)
        })
    }

    /// Whether [`Self::locations`] costs nothing.
    pub fn is_located(&self) -> bool {
        self.locations.get().is_some()
    }

    /// The source lines of `ids` alone, which spares the units that hold none of them.
    pub fn locate(&self, ids: &[FunctionId]) -> Locations {
        let mut locations = Locations {
            files: SourceFiles::default(),
            of: vec![None; self.len()],
        };
        let has_source = |id: &&FunctionId| matches!(self[**id].kind, Kind::Function | Kind::Label);
        let ids = ids.iter().filter(has_source);
        let addresses: Vec<_> = ids.clone().map(|&id| self[id].address).collect();
        if !addresses.is_empty() {
            let found = (self.locator)(self.image, &addresses);
            locations.files = found.files;
            ids.zip(found.of)
                .for_each(|(&id, location)| locations.of[id] = location);
        }
        locations
    }
}

impl<'a> Deref for ReportTable<'a> {
    type Target = table::FunctionTable<'a>;

    fn deref(&self) -> &Self::Target {
        &self.rows
    }
}
