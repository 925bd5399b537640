//! Which functions a linker script can move by name, and what else each name moves.
//!
//! A linked image keeps no names of input sections, so this goes by the debug information.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::dwarf::{ObjectFile, Producer};
use crate::image::{Binding, SymbolKind};
use crate::program::ModuleCode;
use crate::program::table::Kind;

/// Compilers put one of these between `.text` and a function's name, by how often they expect it to run.
pub(crate) const SECTION_PREFIXES: [&str; 4] = ["hot", "startup", "unlikely", "exit"];

/// Whether a function has a section to itself that is named after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ownership {
    Own,
    Unknown,
    Shared,
}

/// Functions that move together. Any alias may be the one that named the section, and a name moves
/// the static functions of every file that has one.
pub(super) struct Group {
    pub members: Vec<Range<u64>>,
    /// `None` if one of them cannot be written in a script.
    pub symbols: Option<Vec<String>>,
    /// The least certain of the members'.
    pub ownership: Ownership,
}

/// One name of a function.
struct Definition<'c> {
    addresses: Range<u64>,
    name: &'c [u8],
    is_weak: bool,
}

pub(super) struct Sections<'c, 'a> {
    code: &'c ModuleCode<'a>,
    /// By address.
    definitions: Vec<Definition<'c>>,
    addresses_by_name: FxHashMap<&'c [u8], Vec<u64>>,
    /// The output section that holds most of the code.
    main_section: Range<u64>,
    /// By the numbers of their units.
    object_files: FxHashMap<usize, Option<ObjectFile>>,
}

impl<'c, 'a> Sections<'c, 'a> {
    pub fn new(code: &'c ModuleCode<'a>) -> Self {
        let definitions = definitions(code);
        let mut addresses_by_name = FxHashMap::<_, Vec<_>>::default();
        for it in &definitions {
            (addresses_by_name.entry(it.name).or_default()).push(it.addresses.start);
        }
        let of_code = code.table.image.sections().iter().filter(|it| it.is_code);
        let extents = of_code.map(|it| it.addresses.clone());
        Self {
            code,
            definitions,
            addresses_by_name,
            main_section: (extents.max_by_key(|it| it.end - it.start)).unwrap_or_default(),
            object_files: FxHashMap::default(),
        }
    }

    /// That of the function at `address`. `None` if it has no section of its own.
    pub fn group(&mut self, address: u64) -> Option<Group> {
        let (mut members, mut names, mut least_sure) =
            (Vec::new(), BTreeSet::new(), Ownership::Own);
        let (mut pending, mut seen) = (vec![address], FxHashSet::default());
        while let Some(next) = pending.pop() {
            if !seen.insert(next) {
                continue;
            }
            let (ownership, section_end) = self.ownership(next);
            if ownership == Ownership::Shared {
                continue;
            }
            least_sure = least_sure.max(ownership);
            let aliases = self.within(&(next..next.saturating_add(1)));
            let ends = aliases.iter().map(|it| it.addresses.end);
            members.push(next..ends.fold(section_end, u64::max));
            for alias in aliases.iter().filter(|it| names.insert(it.name)) {
                pending.extend(&self.addresses_by_name[alias.name]);
            }
        }
        (!members.is_empty()).then(|| Group {
            members,
            symbols: names.into_iter().map(as_script_word).collect(),
            ownership: least_sure,
        })
    }

    /// With where its section ends, which may be after constants that its symbol leaves out.
    fn ownership(&mut self, address: u64) -> (Ownership, u64) {
        let Some((section, producer)) = self.section_at(address) else {
            return (Ownership::Unknown, address);
        };
        let definitions = self.within(&section);
        if !is_one_function(definitions) {
            return (Ownership::Shared, section.end);
        }
        // C++'s inline functions and templates always have their own, for the linker to keep one.
        let is_template = (definitions.iter()).any(|it| it.is_weak && it.name.starts_with(b"_Z"));
        let ownership = match producer {
            Producer::Compiler(Some(false)) if !is_template => Ownership::Shared,
            // An attribute such as `section(".ramfunc")` may have put it there.
            _ if !self.main_section.contains(&address) => Ownership::Unknown,
            Producer::Compiler(Some(true)) => Ownership::Own,
            Producer::Compiler(_) if is_template => Ownership::Own,
            // A file's only function looks the same in `.text` as in `.text.NAME`.
            Producer::Compiler(_) | Producer::Assembler => Ownership::Unknown,
        };
        (ownership, section.end)
    }

    /// The input section that holds `address`, and what made it.
    fn section_at(&mut self, address: u64) -> Option<(Range<u64>, Producer)> {
        let unit = self.code.debug.unit_number(address)?;
        if !self.object_files.contains_key(&unit) {
            let file = self.code.debug.object_file(unit);
            let file = file.map(|it| self.completed(it));
            self.object_files.insert(unit, file);
        }
        let file = self.object_files[&unit].as_ref()?;
        let after = file.sections.partition_point(|it| it.start <= address);
        let section = file.sections[..after].last()?;
        (section.contains(&address)).then(|| (section.clone(), file.producer))
    }

    /// Where the compiler does not say so, two plain functions that lie apart show `-ffunction-sections`.
    fn completed(&self, mut file: ObjectFile) -> ObjectFile {
        let contents = file.sections.iter().map(|it| self.within(it));
        let plain = (contents.clone()).filter(|all| all.iter().any(|it| !it.is_weak));
        if file.producer == Producer::Compiler(None)
            && plain.count() >= 2
            && contents.clone().all(is_one_function)
        {
            file.producer = Producer::Compiler(Some(true));
        }
        file
    }

    /// Those that start in `addresses`.
    fn within(&self, addresses: &Range<u64>) -> &[Definition<'c>] {
        let before = |end| (self.definitions).partition_point(|it| it.addresses.start < end);
        &self.definitions[before(addresses.start)..before(addresses.end)]
    }
}

/// The symbols have every alias. The table adds labels, and what only the debug information names.
fn definitions<'c>(code: &'c ModuleCode<'_>) -> Vec<Definition<'c>> {
    let image = code.table.image;
    let symbols = image.all_symbols();
    let symbols = symbols.filter(|it| it.kind == SymbolKind::Function);
    let listed = symbols.map(|it| Definition {
        addresses: it.address..it.address.saturating_add(it.size),
        name: without_cold(it.name()),
        is_weak: matches!(it.binding, Binding::Weak | Binding::Other),
    });
    let mut all: Vec<_> = listed.collect();
    let sized = all.iter().filter(|it| !it.addresses.is_empty());
    let sized: FxHashSet<_> = sized.map(|it| it.addresses.start).collect();
    let others = code.table.functions.iter();
    let others = others.filter(|it| it.kind == Kind::Function && !sized.contains(&it.address));
    all.extend(others.map(|it| Definition {
        addresses: it.address..it.end,
        name: without_cold(&it.name),
        is_weak: false,
    }));
    all.retain(|it| image.is_code_at(it.addresses.start));
    all.sort_by_key(|it| it.addresses.start);
    all
}

fn is_one_function(definitions: &[Definition<'_>]) -> bool {
    let start = |it: &Definition<'_>| it.addresses.start;
    definitions.first().map(start) == definitions.last().map(start)
}

/// GCC puts `f.cold` into `.text.unlikely.f`, so it moves with `f`.
fn without_cold(name: &[u8]) -> &[u8] {
    name.strip_suffix(b".cold").unwrap_or(name)
}

/// `None` if a linker would read it as more than a name, or if its section is everybody's, as
/// `.text.startup` is.
fn as_script_word(name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name).ok()?;
    let is_plain = |it: char| it.is_alphanumeric() || "_.$".contains(it);
    let is_shared = name.is_empty() || SECTION_PREFIXES.contains(&name.trim_end_matches('.'));
    (name.chars().all(is_plain) && !is_shared).then(|| name.to_owned())
}
