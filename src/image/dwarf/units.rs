//! The compilation units of an image, and the references that lead from one to another.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DebugInfoOffset, UnitOffset};

use super::companions::Split;
use super::{DebugEntry, Dwarf, Slice, UnitRef};
use crate::base::paths::path_from_bytes;
use crate::image::Image;

/// Where to look for the file that `dwz` makes several images share.
#[derive(Clone, Copy)]
pub(crate) enum SharedFileSearch {
    /// Only where the image's link to it leads.
    AsLinked,
    /// Also beside an image that has been moved.
    AlsoNearby,
}

/// The units of an image, each parsed when it is first needed.
pub(crate) struct CompilationUnits<'a> {
    /// The file that has the debug information.
    file: &'a Image,
    own: UnitList<'a>,
    shared_file: Option<&'a Image>,
    shared: OnceLock<UnitList<'a>>,
}

/// The units of one file.
struct UnitList<'a> {
    dwarf: Dwarf<'a>,
    headers: Vec<gimli::UnitHeader<Slice<'a>>>,
    kept: Vec<OnceLock<Option<Box<ParsedUnit<'a>>>>>,
}

struct ParsedUnit<'a> {
    number: usize,
    raw: gimli::Unit<Slice<'a>>,
    language: Option<gimli::DwLang>,
    /// The paths of the line table's files, by their numbers.
    paths: OnceLock<Vec<PathSlot>>,
    split: OnceLock<Option<Box<Split<'a>>>>,
}

/// Holds a path once it has been built, or `None` if the table does not give it.
type PathSlot = OnceLock<Option<Arc<[u8]>>>;

/// A handle on one unit.
#[derive(Clone, Copy)]
pub(crate) struct CompilationUnit<'r, 'a> {
    all: &'r CompilationUnits<'a>,
    list: &'r UnitList<'a>,
    parsed: &'r ParsedUnit<'a>,
    /// Where the unit's entries are read from. [`Self::with_split_entries`] changes it.
    pub(super) entries: UnitRef<'r, 'a>,
}

impl<'a> CompilationUnits<'a> {
    pub fn new(image: &'a Image, search: SharedFileSearch) -> Self {
        let file = image.file_with_lines();
        let shared_file = match search {
            SharedFileSearch::AsLinked => file.supplement(),
            SharedFileSearch::AlsoNearby => file.shared_file(),
        };
        let mut dwarf = file.own_dwarf();
        if let Some(shared) = shared_file {
            dwarf.set_sup(shared.own_dwarf());
        }
        Self {
            file,
            own: UnitList::new(dwarf),
            shared_file,
            shared: OnceLock::new(),
        }
    }

    /// As if the image had no debug information.
    pub(super) fn none(file: &'a Image) -> Self {
        Self {
            file,
            own: UnitList::new(Dwarf::default()),
            shared_file: None,
            shared: OnceLock::new(),
        }
    }

    /// For each unit, the addresses that `.debug_aranges` lists for it, which is quicker to read than
    /// the unit. `None` for one that it lacks.
    pub(super) fn listed_addresses(&self) -> Vec<Option<Vec<Range<u64>>>> {
        let mut listed = vec![None; self.len()];
        let mut lists = self.own.dwarf.debug_aranges.headers();
        while let Ok(Some(list)) = lists.next() {
            let start = list.debug_info_offset().0;
            let number = (self.own.headers).binary_search_by_key(&start, |it| it.offset().0);
            let mut entries = list.entries();
            let ranges = std::iter::from_fn(|| entries.next().ok()?).map(|it| it.range());
            if let Ok(number) = number {
                let known: &mut Vec<_> = listed[number].get_or_insert_default();
                known.extend(ranges.map(|it| it.begin..it.end));
            }
        }
        listed
    }

    pub fn len(&self) -> usize {
        self.own.headers.len()
    }

    /// Parses a unit for `work` alone. A parsed unit is large, so a pass over all of them should
    /// keep none.
    pub fn with_unit<T>(
        &self,
        number: usize,
        work: impl FnOnce(CompilationUnit<'_, 'a>) -> T,
    ) -> Option<T> {
        Some(work(self.own.handle(self, &self.own.parse(number)?)))
    }

    /// Goes through the entries of all units, in order, until `find` has an answer.
    pub(super) fn find_map_entries<T>(
        &self,
        mut find: impl FnMut(CompilationUnit<'_, 'a>, &DebugEntry<'a>) -> Option<T>,
    ) -> Option<T> {
        let mut find_in = |unit: CompilationUnit<'_, 'a>| {
            let mut entries = unit.entries.unit.entries();
            loop {
                if let Some(found) = find(unit, entries.next_dfs().ok()??) {
                    return Some(found);
                }
            }
        };
        (0..self.len()).find_map(|number| self.with_unit(number, &mut find_in)?)
    }

    /// Parses a unit once, and keeps it.
    pub(super) fn get(&self, number: usize) -> Option<CompilationUnit<'_, 'a>> {
        self.own.get(self, number)
    }

    /// The image's units that have been kept so far.
    pub(super) fn kept(&self) -> impl Iterator<Item = CompilationUnit<'_, 'a>> {
        let parsed = self.own.kept.iter().filter_map(|it| it.get()?.as_deref());
        parsed.map(|it| self.own.handle(self, it))
    }

    /// The shared file and the `.dwo` files that were looked for so far, and not found.
    pub(super) fn missing_files(&self) -> Vec<PathBuf> {
        let shared = (self.file.shared_name()).filter(|_| self.shared_file.is_none());
        let split = (self.kept())
            .filter(|unit| matches!(unit.parsed.split.get(), Some(None)))
            .filter_map(|unit| Some(path_from_bytes(&Split::recorded_path(unit.skeleton())?)));
        shared.into_iter().chain(split).collect()
    }

    fn shared(&self) -> Option<&UnitList<'a>> {
        let file = self.shared_file?;
        Some(self.shared.get_or_init(|| UnitList::new(file.own_dwarf())))
    }
}

impl<'a> UnitList<'a> {
    fn new(dwarf: Dwarf<'a>) -> Self {
        let headers: Vec<_> = headers_of(&dwarf).collect();
        Self {
            dwarf,
            kept: headers.iter().map(|_| OnceLock::new()).collect(),
            headers,
        }
    }

    fn parse(&self, number: usize) -> Option<ParsedUnit<'a>> {
        let raw = self.dwarf.unit(*self.headers.get(number)?).ok()?;
        let root = raw.entry(raw.header.root_offset()).ok()?;
        let language = match root.attr_value(gimli::DW_AT_language) {
            Some(AttributeValue::Language(language)) => Some(language),
            _ => None,
        };
        Some(ParsedUnit {
            number,
            raw,
            language,
            paths: OnceLock::new(),
            split: OnceLock::new(),
        })
    }

    fn get<'r>(
        &'r self,
        all: &'r CompilationUnits<'a>,
        number: usize,
    ) -> Option<CompilationUnit<'r, 'a>> {
        let parsed = (self.kept.get(number)?).get_or_init(|| self.parse(number).map(Box::new));
        Some(self.handle(all, parsed.as_ref()?))
    }

    fn handle<'r>(
        &'r self,
        all: &'r CompilationUnits<'a>,
        parsed: &'r ParsedUnit<'a>,
    ) -> CompilationUnit<'r, 'a> {
        CompilationUnit {
            all,
            list: self,
            parsed,
            entries: parsed.raw.unit_ref(&self.dwarf),
        }
    }

    fn number_at(&self, offset: DebugInfoOffset) -> Option<usize> {
        let after = self.headers.partition_point(|it| it.offset().0 <= offset.0);
        after.checked_sub(1)
    }
}

/// The headers of a file's units, up to the first that is damaged.
pub(super) fn headers_of<'a>(
    dwarf: &Dwarf<'a>,
) -> impl Iterator<Item = gimli::UnitHeader<Slice<'a>>> + use<'a> {
    let mut headers = dwarf.units();
    std::iter::from_fn(move || headers.next().ok()?)
}

impl<'r, 'a> CompilationUnit<'r, 'a> {
    /// The unit as the image has it. With split DWARF that is only its ranges and its lines.
    pub(super) fn skeleton(self) -> UnitRef<'r, 'a> {
        self.parsed.raw.unit_ref(&self.list.dwarf)
    }

    /// The same unit, reading its entries from its `.dwo` or `.dwp` file if it has one.
    pub(super) fn with_split_entries(self) -> Self {
        let (number, count) = (self.parsed.number, self.list.headers.len());
        let find = || Split::find(self.all.file, self.skeleton(), number, count).map(Box::new);
        match self.parsed.split.get_or_init(find) {
            Some(split) => Self {
                entries: split.entries(),
                ..self
            },
            None => self,
        }
    }

    pub fn language(self) -> Option<gimli::DwLang> {
        self.parsed.language
    }

    pub fn version(self) -> u16 {
        self.parsed.raw.header.version()
    }

    /// The path of a file of the line table, which is built once.
    pub(super) fn path(self, file: u32) -> Option<&'r Arc<[u8]>> {
        let paths = self.parsed.paths.get_or_init(|| {
            let program = self.parsed.raw.line_program.as_ref();
            vec![OnceLock::new(); 1 + program.map_or(0, |it| it.header().file_names().len())]
        });
        let build = || Some(self.path_parts(file)?.tidy().into());
        paths.get(file as usize)?.get_or_init(build).as_ref()
    }

    /// The text of an attribute, wherever it is stored.
    pub(super) fn text(self, value: AttributeValue<Slice<'a>>) -> Option<&'a [u8]> {
        Some(self.entries.attr_string(value).ok()?.slice())
    }

    /// The unit that a reference from one of this unit's entries points into, and the place in it.
    pub(super) fn follow(self, reference: AttributeValue<Slice<'a>>) -> Option<(Self, UnitOffset)> {
        let within = |list: &'r UnitList<'a>, offset| list.get(self.all, list.number_at(offset)?);
        let is_split = self.entries.dwarf.file_type == gimli::DwarfFileType::Dwo;
        let (unit, offset) = match reference {
            AttributeValue::UnitRef(offset) => return Some((self, offset)),
            AttributeValue::DebugInfoRef(offset) if is_split => (self, offset),
            AttributeValue::DebugInfoRef(offset) => (within(self.list, offset)?, offset),
            AttributeValue::DebugInfoRefSup(offset) => {
                (within(self.all.shared()?, offset)?, offset)
            }
            _ => return None,
        };
        Some((unit, offset.to_unit_offset(&unit.entries.header)?))
    }
}
