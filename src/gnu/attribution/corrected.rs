//! GNU's attribution, with what it misplaces put right. All else keeps GNU's rows and arithmetic.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Credits, attribute_to, functions, has_narrow_bins, reach_to_next, table};
use crate::base::error::Error;
use crate::base::ranges;
use crate::base::ranges::overlaps;
use crate::gmon::{Arc, Profile};
use crate::gnu::{AnalysisOptions, Attributed};
use crate::precise::{self, Placement};
use crate::program::table::{Call, Function, FunctionId, FunctionTable, Kind};

/// `placement` is among all of the image's functions.
pub(in crate::gnu) fn attribute<'a>(
    placement: &Placement<'a>,
    profile: &Profile,
    options: &AnalysisOptions,
) -> Result<Attributed<'a>, Error> {
    let (truth, image) = (&*placement.functions, placement.functions.image);
    let calls = profile.arcs.iter().zip(precise::calls(truth, profile));
    let arcs = Vec::from_iter(calls.filter_map(|(arc, call)| true_arc(truth, arc, call?)));
    let bins = precise::each_bin(image, profile);

    let ends = arcs.iter().flat_map(|arc| [arc.from, arc.to]);
    let is_in_image = |&at: &u64| {
        truth
            .owner(at)
            .is_some_and(|it| truth[it].kind != Kind::Unknown)
    };
    let used =
        (placement.shares.iter().map(|it| it.addresses.start)).chain(ends.filter(is_in_image));
    let mut functions = functions(image, options)?;
    let restored = restore(&mut functions, truth, used, options);

    let mut table = table(image, profile, options, functions);
    table.names_take_clones = true;
    let are_narrow = profile.histograms.iter().any(has_narrow_bins);
    let mut bins = bins.into_iter();
    Ok(attribute_to(
        table,
        profile,
        &arcs,
        options,
        |table, credits| {
            let Some((bin, count)) = bins.next() else {
                return;
            };
            let has_drifted = |&(row, samples): &(FunctionId, f64)| {
                samples > 0.0 && !overlaps(&(table[row].address..table[row].end), &bin)
            };
            let touches_restored = !ranges::overlapping(&restored, &bin).is_empty();
            if are_narrow || touches_restored || credits.iter().any(has_drifted) {
                *credits = true_credits(table, truth, bin, count);
            }
        },
    ))
}

/// The arc, with each end moved into the function that it stands for. `None` if it leaves the image.
fn true_arc(truth: &FunctionTable<'_>, arc: &Arc, call: Call) -> Option<Arc> {
    let within = |id: FunctionId, address: u64| {
        let onwards = ranges::overlapping(&truth.extents, &(address.saturating_sub(1)..u64::MAX));
        let is_right = truth.owner(address) == Some(id) || truth[id].kind == Kind::Unknown;
        let extent = (!is_right).then(|| onwards.iter().find(|it| it.1 == id));
        (extent.flatten()).map_or(address, |(it, _)| address.clamp(it.start, it.end - 1))
    };
    (truth[call.callee].kind != Kind::Unknown).then(|| Arc {
        from: within(call.caller, arc.from),
        to: within(call.callee, arc.to),
        count: arc.count,
    })
}

/// Adds a row to `functions` for each piece of code that has a `used` address, and that GNU's rules
/// give to another function or to none. Gives the addresses of those pieces.
fn restore<'a>(
    functions: &mut Vec<Function<'a>>,
    truth: &FunctionTable<'a>,
    used: impl Iterator<Item = u64>,
    options: &AnalysisOptions,
) -> Vec<(Range<u64>, ())> {
    let mut is_used = vec![false; truth.extents.len()];
    for address in used {
        let position = truth.extents.partition_point(|it| it.0.end <= address);
        is_used
            .get_mut(position)
            .into_iter()
            .for_each(|it| *it = true);
    }
    // GNU's last row gets no samples.
    let last = functions.last().map(|row| row.address);
    let mut rows = BTreeMap::from_iter(functions.drain(..).map(|row| (row.address, row)));
    let mut restored: Vec<(Range<u64>, ())> = Vec::new();
    for ((extent, id), _) in truth.extents.iter().zip(is_used).filter(|it| it.1) {
        let truly = &truth[*id];
        let owner = rows.range(..=extent.start).next_back().map(|it| it.1);
        let is_right = owner.is_some_and(|row| {
            let is_restored = restored.last().is_some_and(|it| it.0.start == row.address);
            let is_own = truly.kind == Kind::Function && row.address == truly.address;
            let was_asked_for = options.no_static && truly.is_static && !is_restored;
            was_asked_for || is_own && row.is_callable() && Some(row.address) != last
        });
        if !is_right {
            let row = row_for(truly, extent, owner);
            rows.insert(extent.start, row);
            restored.push((extent.clone(), ()));
        }
    }
    functions.extend(rows.into_values());
    let restored_end = restored.last().map_or(0, |it| it.0.end);
    reach_to_next(functions, truth.image.text().end.max(restored_end));
    restored
}

/// `owner` is the row to which GNU gives the start of `extent`.
fn row_for<'a>(
    truly: &Function<'a>,
    extent: &Range<u64>,
    owner: Option<&Function<'a>>,
) -> Function<'a> {
    let replaced = owner.filter(|row| row.address == extent.start);
    let mut name = truly.name.clone();
    // Each gap between a section's symbols is code of its own.
    if truly.kind == Kind::Section {
        name.to_mut()
            .extend(format!("@{:#x}", extent.start).bytes());
    }
    Function {
        is_static: truly.is_static,
        symbol_position: replaced.map_or(u32::MAX, |row| row.symbol_position),
        ..Function::new(name, extent.clone(), truly.kind)
    }
}

/// Shares a bin among functions as precise attribution does, and among their lines by size.
fn true_credits(
    table: &FunctionTable<'_>,
    truth: &FunctionTable<'_>,
    bin: Range<u64>,
    count: f64,
) -> Credits {
    let mut credits = Credits::new();
    for share in precise::share_out(truth, bin, count) {
        let size = |range: &Range<u64>| range.end.saturating_sub(range.start) as f64;
        let rows = ranges::overlapping(&table.extents, &share.addresses).iter();
        credits.extend(rows.map(|(extent, row)| {
            let part = ranges::intersection(extent, &share.addresses);
            (*row, share.samples * size(&part) / size(&share.addresses))
        }));
    }
    credits
}
