//! Compilation units, each read in parts as they are needed.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use gimli::{DebugInfoOffset, UnitOffset};

use super::companions::Split;
use super::lines::{self, Lines, Position};
use super::scopes::Scopes;
use super::{DebugInfo, Dwarf, Frames, Inlined, Line, Slice};
use crate::base::ranges;

pub(super) type Entries<'r, 'a> = gimli::UnitRef<'r, Slice<'a>>;

/// The units of one file.
pub(super) struct Units<'a> {
    dwarf: Dwarf<'a>,
    headers: Vec<gimli::UnitHeader<Slice<'a>>>,
    parsed: Vec<OnceLock<Option<Box<Parsed<'a>>>>>,
}

pub(super) struct Parsed<'a> {
    number: usize,
    raw: gimli::Unit<Slice<'a>>,
    /// By the line table's number for each file.
    paths: Vec<OnceLock<Option<Arc<[u8]>>>>,
    lines: OnceLock<Lines>,
    scopes: OnceLock<Scopes<'a>>,
    split: OnceLock<Option<Split<'a>>>,
}

#[derive(Clone, Copy)]
pub(super) struct Unit<'r, 'a> {
    pub info: &'r DebugInfo<'a>,
    file: &'r Units<'a>,
    parsed: &'r Parsed<'a>,
}

impl<'a> Units<'a> {
    pub fn new(dwarf: Dwarf<'a>) -> Self {
        let mut headers = dwarf.units();
        let headers: Vec<_> = std::iter::from_fn(|| headers.next().ok()?).collect();
        Self {
            dwarf,
            parsed: headers.iter().map(|_| OnceLock::new()).collect(),
            headers,
        }
    }

    pub fn len(&self) -> usize {
        self.headers.len()
    }

    pub fn get<'r>(&'r self, info: &'r DebugInfo<'a>, number: usize) -> Option<Unit<'r, 'a>> {
        let parsed = self.parsed.get(number)?.get_or_init(|| {
            let raw = self.dwarf.unit(self.headers[number]).ok()?;
            let files = (raw.line_program.as_ref()).map_or(0, |it| it.header().file_names().len());
            Some(Box::new(Parsed {
                number,
                raw,
                paths: vec![OnceLock::new(); files + 1],
                lines: OnceLock::new(),
                scopes: OnceLock::new(),
                split: OnceLock::new(),
            }))
        });
        Some(Unit {
            info,
            file: self,
            parsed: parsed.as_ref()?,
        })
    }

    /// The unit that a reference points into, and the place in it.
    pub fn resolve<'r>(
        &'r self,
        info: &'r DebugInfo<'a>,
        offset: DebugInfoOffset,
    ) -> Option<(Unit<'r, 'a>, UnitOffset)> {
        let after = self.headers.partition_point(|it| it.offset().0 <= offset.0);
        let unit = self.get(info, after.checked_sub(1)?)?;
        Some((unit, offset.to_unit_offset(&unit.parsed.raw.header)?))
    }

    pub fn parsed(&self) -> impl Iterator<Item = &Parsed<'a>> {
        self.parsed.iter().filter_map(|it| it.get()?.as_deref())
    }

    /// The addresses that a unit says it has; `None` for one of the kinds that have no code. The
    /// parsed unit is large, so it is not kept.
    pub fn stated_ranges(&self, number: usize) -> Option<Vec<Range<u64>>> {
        let unit = self.dwarf.unit(*self.headers.get(number)?).ok()?;
        let root = unit.entry(unit.header.root_offset()).ok()?;
        let has_code = matches!(
            root.tag(),
            gimli::DW_TAG_compile_unit | gimli::DW_TAG_skeleton_unit
        );
        has_code.then(|| ranges_of(unit.unit_ref(&self.dwarf), &root).collect())
    }
}

/// Those that can be read, and are not empty.
pub(super) fn ranges_of<'a>(
    unit: Entries<'_, 'a>,
    entry: &gimli::DebuggingInformationEntry<Slice<'a>>,
) -> impl Iterator<Item = Range<u64>> + use<'a> {
    let mut list = unit.die_ranges(entry).ok();
    let all = std::iter::from_fn(move || list.as_mut()?.next().ok()?);
    all.map(|it| it.begin..it.end).filter(|it| !it.is_empty())
}

impl<'a> Parsed<'a> {
    pub fn missing_file(&self, file: &Units<'a>) -> Option<PathBuf> {
        let is_missing = self.split.get()?.is_none();
        let name = Split::recorded_path(self.raw.unit_ref(&file.dwarf)).filter(|_| is_missing)?;
        Some(crate::image::path_from_bytes(&name))
    }
}

impl<'r, 'a> Unit<'r, 'a> {
    /// The unit as the image has it. With split DWARF that is only its ranges and its lines.
    fn skeleton(self) -> Entries<'r, 'a> {
        self.parsed.raw.unit_ref(&self.file.dwarf)
    }

    pub fn entries(self) -> Entries<'r, 'a> {
        let find = || {
            Split::find(
                self.info.file,
                self.skeleton(),
                self.parsed.number,
                self.file.len(),
            )
        };
        match self.parsed.split.get_or_init(find) {
            Some(split) => split.entries(),
            None => self.skeleton(),
        }
    }

    /// Follows a reference from this unit's entries to any unit of the same file.
    pub fn resolve(self, offset: DebugInfoOffset) -> Option<(Self, UnitOffset)> {
        match self.entries().dwarf.file_type {
            gimli::DwarfFileType::Main => self.file.resolve(self.info, offset),
            gimli::DwarfFileType::Dwo => {
                Some((self, offset.to_unit_offset(&self.entries().header)?))
            }
        }
    }

    pub fn lines(self) -> &'r Lines {
        (self.parsed.lines).get_or_init(|| Lines::read(self, self.skeleton()))
    }

    pub fn scopes(self) -> &'r Scopes<'a> {
        self.parsed.scopes.get_or_init(|| Scopes::read(self))
    }

    pub fn path(self, file: u32) -> Option<&'r Arc<[u8]>> {
        let path = self.parsed.paths.get(file as usize)?;
        path.get_or_init(|| lines::path(self.skeleton(), file).map(Into::into))
            .as_ref()
    }

    pub fn line(self, position: Position) -> Option<Line> {
        Some(Line {
            number: Some(position.number).filter(|&number| number != 0)?,
            path: self.path(position.file)?.clone(),
        })
    }

    pub fn frames(self, address: u64) -> Frames<'a> {
        let mut position = self.lines().at(address).map(|row| row.position);
        let mut inlined = Vec::new();
        for scope in self.scopes().around(address) {
            let Some(call) = scope.call else { break };
            // Without its name, which a missing file may hold, a function is left in its caller.
            let origin = scope.origin(self);
            let line = position.replace(call).and_then(|it| self.line(it));
            inlined.extend(origin.name.map(|name| Inlined {
                name,
                start: origin.start.clone(),
                line,
            }));
        }
        inlined.reverse();
        Frames {
            line: position.and_then(|it| self.line(it)),
            inlined,
        }
    }

    /// The rows that overlap `window`, cut to `owned` and wherever the inlined function changes.
    pub fn rows(self, owned: &Range<u64>, window: &Range<u64>) -> Vec<(Range<u64>, Line)> {
        let window = ranges::intersection(owned, window);
        let mut rows = Vec::new();
        for (row, position) in self.lines().overlapping(&window) {
            let Some(line) = self.line(position) else {
                continue;
            };
            let row = ranges::intersection(&row, owned);
            let inner = self.scopes().edges(&row).filter(|edge| row.contains(edge));
            let mut start = row.start;
            for end in inner.chain([row.end]) {
                if start < end && start < window.end && window.start < end {
                    rows.push((start..end, line.clone()));
                }
                start = end;
            }
        }
        rows
    }

    /// Each part of a function that starts in `window`.
    pub fn functions(self, window: Range<u64>) -> impl Iterator<Item = (Range<u64>, &'a [u8])> {
        let parts = self.scopes().functions(window);
        parts.filter_map(move |(range, scope)| Some((range, scope.origin(self).name?)))
    }
}
