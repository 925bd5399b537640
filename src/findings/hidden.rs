//! What GNU's attribution credits to the wrong function.
//!
//! GNU's report is corrected from 5% of the calls, or from 5% of the time if that is at least 10
//! samples. Smaller errors get a note.

use std::collections::BTreeMap;
use std::ops::Range;

use super::totals::Totals;
use super::{Case, FEWEST_TELLING};
use crate::base::finding::{Finding, FindingCode, Response, Severity};
use crate::base::ranges;
use crate::base::ranges::overlaps;
use crate::base::wording::{percent, plural};
use crate::demangle::clone_origin;
use crate::gnu::Analysis;
use crate::gnu::attribution::{has_narrow_bins, units_per_bin};
use crate::precise::Share;
use crate::program::names::name;
use crate::program::table::{Function, FunctionId, FunctionTable, Kind};

const CODE: FindingCode = FindingCode::HiddenFunctions;
const MATERIAL: f64 = 0.05;

/// What belongs to one function, GNU gives to another or to none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Mistake {
    /// In the precise table.
    truly: FunctionId,
    /// In GNU's table.
    credited: Option<FunctionId>,
}

/// The samples, or the calls, that mistakes cost.
struct Harm {
    /// `time` or `calls`, and what that is counted in.
    measure: (&'static str, &'static str),
    amount: f64,
    of: f64,
    is_material: bool,
    worst: (Mistake, f64),
}

impl Harm {
    fn new(
        measure: (&'static str, &'static str),
        costs: impl Iterator<Item = (Mistake, f64)>,
        of: f64,
        least_material: f64,
    ) -> Option<Self> {
        let mut sums = BTreeMap::<Mistake, f64>::new();
        costs.for_each(|(mistake, cost)| *sums.entry(mistake).or_default() += cost);
        let amount = sums.values().sum();
        let worst = sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (amount >= 1.0).then_some(Self {
            measure,
            amount,
            of,
            is_material: amount >= least_material.max(MATERIAL * of),
            worst,
        })
    }
}

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    let case = totals.case;
    let analysis = case.gnu.filter(|_| case.follows_gnu())?;
    // With -R a row is meant to hold many functions.
    if analysis.options.link_map.is_some() {
        return None;
    }
    match misread_listing(case).or_else(|| narrow_bins(case)) {
        Some(mistake) => Some(case.gnu_mistake(CODE, &mistake, Response::Reattribute)),
        None => misplaced(totals, analysis),
    }
}

/// GNU reads only the plainest lines of a listing.
fn misread_listing(case: &Case<'_>) -> Option<String> {
    let listing = case.image.listing()?;
    let count = Some(listing.misread_by_gnu()).filter(|&count| count > 0)?;
    Some(format!(
        "GNU gprof's rules drop or truncate symbols that are listed with a size or have a space \
         in their name, and there are {count} of those in {}",
        listing.path().display(),
    ))
}

fn narrow_bins(case: &Case<'_>) -> Option<String> {
    let narrow = (case.profile.histograms.iter()).filter(|it| has_narrow_bins(it));
    let samples: f64 = narrow.map(|it| it.samples() as f64).sum();
    (samples >= FEWEST_TELLING.max(MATERIAL * case.samples as f64)).then(|| {
        "the histogram has bins of one byte, which GNU gprof's rules count twice or not at all"
            .to_owned()
    })
}

fn misplaced(totals: &Totals<'_>, analysis: &Analysis<'_>) -> Option<Finding> {
    let (case, functions, shares) = (totals.case, totals.functions, totals.shares);
    let harms = [
        in_time(analysis, functions, shares),
        in_calls(analysis, functions),
    ];
    let is_material = harms.iter().flatten().any(|harm| harm.is_material);
    let told = (harms.iter().flatten()).filter(|harm| harm.is_material == is_material);
    let portions: Vec<_> = (told.clone())
        .map(|harm| {
            format!(
                "{} of the {}",
                percent(harm.amount, harm.of),
                harm.measure.0
            )
        })
        .collect();
    let example = told.clone().next()?;
    let (Mistake { truly, credited }, cost) = example.worst;
    let mistake = format!(
        "GNU gprof's rules misattribute {}: they give {} of {} to {}",
        portions.join(" and "),
        plural((cost.round() as u64).max(1), example.measure.1),
        name(&functions[truly]),
        credited.map_or("no function".to_owned(), |id| name(&analysis.table[id])),
    );
    Some(match is_material {
        true => case.gnu_mistake(CODE, &mistake, Response::Reattribute),
        false => Severity::Note.of(CODE, format!("{mistake}; --precise corrects that")),
    })
}

fn in_time(
    analysis: &Analysis<'_>,
    functions: &FunctionTable<'_>,
    shares: &[Share],
) -> Option<Harm> {
    // GNU's last row gets no samples. A line has its function's name from DWARF, which is right,
    // and the time of a clone belongs to its origin well enough.
    let last = analysis.table.ids().next_back();
    let mistakes = mistakes(
        analysis,
        functions,
        |owner| Some(owner).filter(|_| Some(owner) != last),
        |truly, row| row.kind == Kind::Line || clone_origin(&truly.name) == clone_origin(&row.name),
    );
    let mistake_at = |share: &Share| ranges::holding(&mistakes, share.addresses.start).copied();
    let by_symbol = (shares.iter()).filter_map(|share| Some((mistake_at(share)?, share.samples)));
    let by_drift = drifted(analysis, shares).filter(|(share, ..)| mistake_at(share).is_none());
    let by_drift = by_drift.map(|(share, row, samples)| {
        let (truly, credited) = (share.function, Some(row));
        (Mistake { truly, credited }, samples)
    });
    let costs = by_symbol.chain(by_drift);
    Harm::new(
        ("time", "sample"),
        costs,
        analysis.profile.total_samples() as f64,
        FEWEST_TELLING,
    )
}

fn in_calls(analysis: &Analysis<'_>, functions: &FunctionTable<'_>) -> Option<Harm> {
    let callees = analysis.table.callees();
    let mistakes = mistakes(analysis, functions, |owner| callees[owner], |_, _| false);
    let arcs = analysis.profile.arcs.iter();
    let all = arcs.clone().map(|arc| arc.count as f64).sum();
    let costs =
        arcs.filter_map(|arc| Some((*ranges::holding(&mistakes, arc.to)?, arc.count as f64)));
    Harm::new(("calls", "call"), costs, all, 0.0)
}

/// GNU spreads bins evenly over the header's range, which moves glibc's by a few bytes. Gives each
/// bin that thereby reaches a row of GNU's that it is not in, with that row and what it gains.
fn drifted<'c>(
    analysis: &'c Analysis<'_>,
    shares: &'c [Share],
) -> impl Iterator<Item = (&'c Share, FunctionId, f64)> {
    let histogram = match analysis.profile.histograms.as_slice() {
        [only] if !analysis.options.by_line && units_per_bin(only) >= 1.0 => Some(only),
        _ => None,
    };
    let pairs = histogram.into_iter().flat_map(|histogram| {
        let width = units_per_bin(histogram);
        let edge = move |bin: f64| {
            (histogram.low / 2)
                .saturating_add((width * bin) as u64)
                .saturating_mul(2)
        };
        let as_gnu = (histogram.bins.iter()).map(move |bin| {
            (
                edge(bin.index.into())..edge(f64::from(bin.index) + 1.0),
                bin.count,
            )
        });
        as_gnu
            .zip(shares.chunk_by(|a, b| a.bin == b.bin))
            .filter_map(|(gnu, truly)| Some((gnu, truly.first()?)))
    });
    pairs
        .filter(|((bin, _), share)| *bin != share.bin)
        .flat_map(|((bin, count), share)| {
            let rows = ranges::overlapping(&analysis.table.extents, &bin).iter();
            rows.filter(|(owned, _)| !overlaps(owned, &share.bin))
                .map(move |(owned, row)| {
                    let part = ranges::intersection(owned, &bin);
                    let fraction = part.end.saturating_sub(part.start) as f64
                        / (bin.end - bin.start).max(1) as f64;
                    (share, *row, count as f64 * fraction)
                })
        })
}

/// Walks both tables together. `credit` gives the row that gets what an owner's addresses earn.
fn mistakes(
    analysis: &Analysis<'_>,
    functions: &FunctionTable<'_>,
    credit: impl Fn(FunctionId) -> Option<FunctionId>,
    is_harmless: impl Fn(&Function<'_>, &Function<'_>) -> bool,
) -> Vec<(Range<u64>, Mistake)> {
    let gnu = &analysis.table;
    let mut owners = gnu.extents.iter().peekable();
    let mistake = |(extent, id): &(Range<u64>, FunctionId)| {
        while owners
            .next_if(|(owned, _)| owned.end <= extent.start)
            .is_some()
        {}
        let owner = owners
            .peek()
            .filter(|(owned, _)| owned.start <= extent.start);
        let (truly, credited) = (&functions[*id], owner.and_then(|(_, id)| credit(*id)));
        let is_right = match credited.map(|id| &gnu[id]) {
            Some(row) => {
                truly.kind == Kind::Function && (truly.address..truly.end).contains(&row.address)
                    || is_harmless(truly, row)
            }
            None => truly.kind == Kind::Unknown,
        };
        let was_asked_for = truly.is_static && analysis.options.no_static;
        let truly = *id;
        (!is_right && !was_asked_for).then(|| (extent.clone(), Mistake { truly, credited }))
    };
    functions.extents.iter().filter_map(mistake).collect()
}
