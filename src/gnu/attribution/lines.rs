//! GNU's rows for source lines (`-l`).
//!
//! GNU asks for the function, file and line of every address in `.text`, and starts a row where
//! the answer changes. The answer can change only between stretches, so we ask there alone.

use std::ops::Range;

use super::namer;
use crate::base::ranges;
use crate::gmon::Profile;
use crate::gnu::locations::{Locations, SourceLocation};
use crate::image::Image;
use crate::program::table::{Function, Kind};

/// The rows of `functions` and of their lines, and their locations.
pub(super) fn split<'a>(
    image: &'a Image,
    profile: &Profile,
    functions: Vec<Function<'a>>,
) -> (Vec<Function<'a>>, Locations) {
    let (stretches, mut namer) = namer::read(image);
    let function_locations = namer.locate_all(&stretches, &functions);
    let mut rows = LineRows {
        text_end: image.text().end,
        rows: Vec::with_capacity(functions.len() + stretches.len()),
        locations: Vec::with_capacity(functions.len() + stretches.len()),
        functions: functions.into_iter().zip(function_locations).collect(),
        next_function: 0,
        last_line: None,
    };
    let windows = scanned_ranges(image, profile)
        .into_iter()
        .map(|window| (window, ()));
    for (window, ()) in ranges::flatten(windows.collect()) {
        for (range, stretch) in ranges::overlapping(&stretches, &window) {
            let Range {
                start: mut address,
                end,
            } = ranges::intersection(range, &window);
            while address < end {
                let stands_until = namer.answer_stands_until(address, stretch);
                if let Some((name, location)) = namer.ask(address, stretch) {
                    rows.add_line(address, name, location);
                }
                address = stands_until;
            }
        }
    }
    rows.place_functions_while(|_| true);
    (
        rows.rows,
        Locations {
            files: namer.files,
            of: rows.locations,
        },
    )
}

/// In COFF and PE only DWARF can name a function, and GNU gives no file to one without a name.
pub(super) fn locate_functions(image: &Image, functions: &[Function<'_>]) -> Locations {
    let (stretches, mut namer) = namer::read(image);
    let of = namer.locate_all(&stretches, functions);
    Locations {
        files: namer.files,
        of,
    }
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

/// Merges lines, which come in order of address, with the functions.
struct LineRows<'a> {
    rows: Vec<Function<'a>>,
    locations: Vec<Option<SourceLocation>>,
    functions: Vec<(Function<'a>, Option<SourceLocation>)>,
    /// The index of the first of `functions` that has not had its turn.
    next_function: usize,
    last_line: Option<LastLine<'a>>,
    text_end: u64,
}

/// The line that was added last, which decides whether the next one starts a row.
#[derive(Clone, Copy)]
struct LastLine<'a> {
    name: &'a [u8],
    location: SourceLocation,
    is_static: bool,
}

impl<'a> LineRows<'a> {
    fn add_line(&mut self, address: u64, name: &'a [u8], location: SourceLocation) {
        let same_function = self
            .last_line
            .filter(|last| last.location.file == location.file && last.name == name);
        if same_function.is_some_and(|last| last.location == location) {
            return;
        }
        // At one address the earlier row wins a tie. A function comes before a line, a label after.
        self.place_functions_while(|row| (row.address, !row.is_callable()) <= (address, false));
        let is_static =
            same_function.map_or_else(|| self.is_static_at(address), |last| last.is_static);
        self.last_line = Some(LastLine {
            name,
            location,
            is_static,
        });
        let row = Function::new(name, address..self.text_end, Kind::Line);
        self.place(Function { is_static, ..row }, Some(location));
    }

    fn is_static_at(&self, address: u64) -> bool {
        let mut nearby = self.functions[self.next_function.saturating_sub(1)..]
            .iter()
            .take(2);
        nearby.any(|(row, _)| row.is_static && (row.address..row.end).contains(&address))
    }

    fn place_functions_while(&mut self, is_due: impl Fn(&Function<'a>) -> bool) {
        while let Some((row, location)) = self
            .functions
            .get(self.next_function)
            .filter(|(row, _)| is_due(row))
        {
            self.place(row.clone(), *location);
            self.next_function += 1;
        }
    }

    fn place(&mut self, row: Function<'a>, location: Option<SourceLocation>) {
        match self.rows.last_mut() {
            Some(last) if last.address == row.address => {
                if !row.outranks(last) {
                    return;
                }
                self.rows.pop();
                self.locations.pop();
            }
            Some(last) if last.kind == Kind::Line => last.end = row.address,
            _ => {}
        }
        // The last symbol, if it lies past `.text`, ends before it starts.
        if row.address < row.end {
            self.rows.push(row);
            self.locations.push(location);
        }
    }
}
