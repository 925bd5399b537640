//! One row for each function, for what each section has besides, and for the unknown.

use std::cmp::Reverse;

use crate::base::error::Error;
use crate::base::ranges;
use crate::image::Image;
use crate::program::table::{Function, FunctionId, FunctionTable, Kind};

/// The least claim to an address wins: a function inside another takes it from that one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Function(Reverse<u32>),
    Section(u32),
    Unknown,
}

/// The table's extents cover every address, and its last row is `<unknown>`.
pub(crate) fn table<'a>(
    image: &'a Image,
    functions: Vec<Function<'a>>,
) -> Result<FunctionTable<'a>, Error> {
    if functions.is_empty() {
        return Err(image.no_symbols());
    }
    let mut claims = Vec::with_capacity(functions.len() + image.section_map().len() + 1);
    claims.push((0..u64::MAX, Claim::Unknown));
    let sections = image.section_map().iter();
    claims.extend(sections.map(|(range, number)| (range.clone(), Claim::Section(*number))));
    let numbered = functions.iter().zip(0..);
    claims.extend(numbered.map(|(row, n)| (row.address..row.end, Claim::Function(Reverse(n)))));

    // Rows are made as their first addresses come up. So a section's row shares its address with
    // no function, which symspecs need, and a section that is all functions has none.
    const UNKNOWN_UNTIL_LAST: FunctionId = FunctionId(u32::MAX);
    let mut rows = Vec::with_capacity(claims.len());
    let mut function_rows = Vec::with_capacity(functions.len());
    let mut section_rows = vec![None; image.sections().len()];
    let mut waiting = functions.into_iter();
    let extents = ranges::flatten(claims).into_iter().map(|(range, claim)| {
        let next = FunctionId::at(rows.len());
        let id = match claim {
            Claim::Function(Reverse(number)) => {
                // Each function owns its first byte, so they come up in order.
                if number as usize == function_rows.len() {
                    function_rows.push(next);
                    rows.extend(waiting.next());
                }
                function_rows[number as usize]
            }
            Claim::Section(number) => {
                let id = *section_rows[number as usize].get_or_insert_with(|| {
                    let name = image.sections()[number as usize].name.as_bytes();
                    rows.push(Function::new(name, range.clone(), Kind::Section));
                    next
                });
                rows[id].end = range.end;
                id
            }
            Claim::Unknown => UNKNOWN_UNTIL_LAST,
        };
        (range, id)
    });
    let mut extents: Vec<_> = extents.collect();
    for (_, id) in &mut extents {
        *id = FunctionId::at(rows.len()).min(*id);
    }
    rows.push(Function::new(&b"<unknown>"[..], 0..u64::MAX, Kind::Unknown));
    Ok(FunctionTable::new(image, rows, extents))
}
