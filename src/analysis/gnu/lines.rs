//! GNU's rows for source lines (`-l`).
//!
//! GNU asks for the function, file and line of every address in `.text`, and starts a row where
//! the answer changes. The answer can change only between stretches, so we ask there alone.

use std::ops::Range;

use super::symbol_names::SymbolNames;
use crate::analysis::table::{Function, Kind, Locations};
use crate::gmon::Profile;
use crate::image::dwarf::{DebugInfo, Files, Location, Reading, Scope, Stretch, Stretches};
use crate::{Image, ranges};

/// The rows of `functions` and of their lines, and their locations.
pub(super) fn split<'a>(
    image: &'a Image,
    profile: &Profile,
    functions: Vec<Function<'a>>,
) -> (Vec<Function<'a>>, Locations) {
    let (stretches, mut namer) = read(image);
    let function_locations = namer.locate_all(&stretches, &functions);
    let mut lines = Vec::with_capacity(stretches.len());
    for window in scanned_ranges(image, profile) {
        add_lines(&mut lines, &mut namer, &stretches, window, &functions);
    }
    drop(stretches);
    lines.sort_by_key(|line| line.address);

    let candidates = functions.len() + lines.len();
    let functions = functions.into_iter().zip(function_locations);
    let (rows, of) = interleave(functions, &lines, image.text().end, candidates);
    (
        rows,
        Locations {
            files: namer.files,
            of,
        },
    )
}

/// In a PE image only DWARF can name a function, and GNU gives no file to one without a name.
pub(super) fn locate_functions(image: &Image, functions: &[Function<'_>]) -> Locations {
    let (stretches, mut namer) = read(image);
    let of = namer.locate_all(&stretches, functions);
    Locations {
        files: namer.files,
        of,
    }
}

fn read(image: &Image) -> (Vec<(Range<u64>, Stretch)>, Namer<'_>) {
    let Stretches {
        list,
        scopes,
        files,
    } = DebugInfo::new(image, Reading::GnuEveryByte).stretches();
    let namer = Namer {
        symbols: SymbolNames::new(image),
        scopes,
        renumbered: vec![None; files.len() as usize],
        all_files: files,
        files: Files::default(),
    };
    (list, namer)
}

/// GNU makes its rows when it meets the first arc or block, and if it has read any tagged
/// histograms by then, looks only inside those.
fn scanned_ranges(image: &Image, profile: &Profile) -> Vec<Range<u64>> {
    let mut read = 0;
    for source in &profile.sources {
        read += source.leading_histograms;
        if source.arc_records + source.block_records > 0 {
            break;
        }
    }
    if read == 0 {
        return vec![image.text()];
    }
    let (text, histograms) = (image.text(), profile.histograms.iter().take(read));
    histograms
        .map(|histogram| ranges::intersection(&(histogram.low..histogram.high), &text))
        .collect()
}

struct Line<'a> {
    address: u64,
    name: &'a [u8],
    location: Location,
    is_static: bool,
}

fn add_lines<'a>(
    lines: &mut Vec<Line<'a>>,
    namer: &mut Namer<'a>,
    stretches: &[(Range<u64>, Stretch)],
    window: Range<u64>,
    functions: &[Function<'_>],
) {
    let is_static_at = |address: u64| {
        let before = functions[..functions.partition_point(|f| f.address <= address)].last();
        before.is_some_and(|function| function.is_static && address < function.end)
    };
    for (range, stretch) in ranges::overlapping(stretches, &window) {
        let range = ranges::intersection(range, &window);
        let mut address = range.start;
        while address < range.end {
            let stands_until = namer.answer_stands_until(address, stretch);
            if let Some((name, location)) = namer.ask(address, stretch) {
                let same_function = lines
                    .last()
                    .filter(|last| last.location.file == location.file && last.name == name);
                if same_function.is_none_or(|last| last.location != location) {
                    let is_static =
                        same_function.map_or_else(|| is_static_at(address), |last| last.is_static);
                    lines.push(Line {
                        address,
                        name,
                        location,
                        is_static,
                    });
                }
            }
            address = stands_until;
        }
    }
}

/// At one address the alias rule picks the row. On a tie a line wins over a label.
fn interleave<'a>(
    functions: impl Iterator<Item = (Function<'a>, Option<Location>)>,
    lines: &[Line<'a>],
    text_end: u64,
    capacity: usize,
) -> (Vec<Function<'a>>, Vec<Option<Location>>) {
    let lines = lines.iter().map(|line| {
        let row = Function::new(line.name, line.address..text_end, Kind::Line);
        (
            Function {
                is_static: line.is_static,
                ..row
            },
            Some(line.location),
        )
    });
    let (mut functions, mut lines) = (functions.peekable(), lines.peekable());
    let mut rows: Vec<Function<'a>> = Vec::with_capacity(capacity);
    let mut locations = Vec::with_capacity(capacity);
    loop {
        let next_line = lines.peek().map_or(u64::MAX, |(line, _)| line.address);
        let function = functions.next_if(|(function, _)| {
            (function.address, !function.is_callable()) <= (next_line, false)
        });
        let Some((row, location)) = function.or_else(|| lines.next()) else {
            return (rows, locations);
        };
        match rows.last_mut() {
            Some(last) if last.address == row.address => {
                if !row.outranks(last) {
                    continue;
                }
                rows.pop();
                locations.pop();
            }
            Some(last) if last.kind == Kind::Line => last.end = row.address,
            _ => {}
        }
        // The last symbol, if it lies past `.text`, ends before it starts.
        if row.address < row.end {
            rows.push(row);
            locations.push(location);
        }
    }
}

/// Answers as binutils does, which is not always the same twice.
struct Namer<'a> {
    symbols: SymbolNames<'a>,
    scopes: Vec<Scope<'a>>,
    all_files: Files,
    /// The files that answers have named so far, in that order.
    files: Files,
    renumbered: Vec<Option<u32>>,
}

impl<'a> Namer<'a> {
    fn locate_all(
        &mut self,
        stretches: &[(Range<u64>, Stretch)],
        functions: &[Function<'_>],
    ) -> Vec<Option<Location>> {
        let mut order: Vec<_> = (0..functions.len()).collect();
        order.sort_by_key(|&index| functions[index].symbol_position);
        let mut locations = vec![None; functions.len()];
        for index in order {
            let address = functions[index].address;
            let answer =
                ranges::holding(stretches, address).and_then(|stretch| self.ask(address, stretch));
            locations[index] = answer.map(|(_, location)| location);
        }
        locations
    }

    fn ask(&mut self, address: u64, stretch: &Stretch) -> Option<(&'a [u8], Location)> {
        let name = self.name(address, stretch.scope)?;
        let location = stretch.location?;
        let file = self.renumbered[location.file as usize]
            .get_or_insert_with(|| self.files.intern(self.all_files.path(location.file)));
        Some((
            name,
            Location {
                file: *file,
                ..location
            },
        ))
    }

    /// A scope with no linkage name goes by the enclosing symbol the first time that it is asked
    /// for, and by its own name from then on, unless it starts where that symbol does.
    fn name(&mut self, address: u64, scope: Option<u32>) -> Option<&'a [u8]> {
        let Some(scope) = scope.map(|scope| &mut self.scopes[scope as usize]) else {
            return Some(self.symbols.at(address)?.name());
        };
        if std::mem::replace(&mut scope.is_linkage_name, true) {
            return scope.name;
        }
        let Some(symbol) = self.symbols.at(address) else {
            return scope.name;
        };
        if symbol.address == scope.entry {
            scope.name = Some(symbol.name());
        }
        Some(symbol.name())
    }

    /// The next address in the stretch that could get another answer than `address` is about to.
    fn answer_stands_until(&self, address: u64, stretch: &Stretch) -> u64 {
        match stretch.scope {
            Some(scope) if self.scopes[scope as usize].is_linkage_name => u64::MAX,
            Some(_) => address.saturating_add(1),
            None => self.symbols.next_after(address).unwrap_or(u64::MAX),
        }
    }
}
