//! Signs that the image is not the build that wrote the profile. No profile holds a build id.
//!
//! The signs are a range that does not end at `etext`, arcs in an image without `mcount`, arcs that
//! land neither after a call of `mcount` nor at a function's start, arcs that start at a call of
//! another function of the same size, and samples in padding, data or no function. A sign that no
//! healthy profile shows is a refusal, and any other is a warning. The code of x86, ARM, AArch64,
//! RISC-V and PowerPC is decoded for this, and other machines are checked by their symbols.

use rustc_hash::FxHashMap;

use super::sites::{Landing, Refuted, Sites, examined_arcs};
use super::totals::Totals;
use super::{Case, FEWEST_TELLING};
use crate::base::finding::{Finding, FindingCode};
use crate::base::unit::Unit;
use crate::base::wording::{percent, plural};
use crate::gmon::{Histogram, Layout, Producer};
use crate::image::code::Before;
use crate::image::known_symbols::Feature;
use crate::precise::Share;
use crate::precise::shift::{code_span, ends_at};
use crate::program::names::name;
use crate::program::table::{FunctionId, FunctionTable, Kind};

/// The shares of arcs or samples that must be out of place.
const TELLING_ARCS: f64 = 0.02;
const MANY_ARCS: f64 = 0.2;
const TELLING_IN_DATA: f64 = 0.05;
const TELLING_IN_NO_FUNCTION: f64 = 0.2;
/// Compilers align functions to this at most, unless told otherwise.
const WIDEST_ALIGNMENT: u64 = 16;
/// Another build's code ends within twice a section's length after it, or this many bytes.
const LEAST_GROWTH: u64 = 4096;

/// A sign of another build.
struct Sign {
    text: String,
    /// No healthy profile shows it. Otherwise it is only a suspicion.
    is_proof: bool,
}

/// What shows without knowing which function each address is in.
pub(super) fn by_known_symbols(case: &Case<'_>) -> Option<Finding> {
    let histograms = &case.profile.histograms;
    let wrong_end = (histograms.iter()).find_map(|histogram| wrong_end(case, histogram));
    judge(case, [wrong_end, missing_mcount(case)])
}

pub(super) fn by_functions(totals: &Totals<'_>, sites: &Sites<'_>) -> Option<Finding> {
    let signs = [
        wrong_landings(totals.case, sites),
        swapped_functions(totals.functions, sites),
        samples_outside_code(totals),
    ];
    judge(totals.case, signs)
}

/// By the first proof, or else the first suspicion.
fn judge(case: &Case<'_>, signs: impl IntoIterator<Item = Option<Sign>>) -> Option<Finding> {
    let Sign { text, is_proof } = signs.into_iter().flatten().min_by_key(|it| !it.is_proof)?;
    let image = case.image.path().display();
    let message = match is_proof {
        true => format!("{image} is not the build that ran, so names and numbers are wrong"),
        false => format!("{image} may not be the build that ran, so function names may be wrong"),
    };
    let message =
        format!("{message}: {text}; pass the build that ran, or profile this build again");
    Some(Finding::refusal_if(
        is_proof,
        FindingCode::ImageMismatch,
        message,
    ))
}

fn wrong_end(case: &Case<'_>, histogram: &Histogram) -> Option<Sign> {
    let (image, known_symbols, high) = (case.image, case.image.known_symbols(), histogram.high);
    let may_run_past = match case.producer {
        Producer::Glibc | Producer::Windows | Producer::NuttX => false,
        Producer::BareMetal | Producer::EspIdf => true,
        Producer::Unknown if !case.profile.arcs.is_empty() => true,
        _ => return None,
    };
    // A range that leaves out the start of the code was chosen by hand. MinGW's begins a little
    // way in, after the start-up code.
    let text = image.text();
    let is_whole = (histogram.low..high).contains(&text.start) || image.target().windows;
    if !is_whole || case.profile.sources.iter().any(|s| s.histogram_records > 1) && may_run_past {
        return None;
    }
    let bin = (high.saturating_sub(histogram.low)).div_ceil(histogram.bin_count.max(1).into());
    let fits = |&end: &u64| ends_at(high, end, bin) || may_run_past && high > end;
    let end = match known_symbols.etexts.first() {
        Some(&etext) => (!known_symbols.etexts.iter().any(fits)).then_some(etext)?,
        // The symbol was stripped or never needed, but it would have been at the end of a section.
        None if case.producer == Producer::Glibc => {
            let sections = image.sections().iter().filter(|section| section.is_loaded);
            let code_end = code_span(image).end;
            let is_at_an_end = sections.map(|s| s.addresses.end).any(|end| fits(&end));
            (!is_at_an_end).then_some(code_end)?
        }
        None => return None,
    };
    Some(Sign {
        text: format!(
            "the profile's address range ends at {high:#x}, but the image's code ends at {end:#x}"
        ),
        is_proof: must_end_with_code(case, histogram),
    })
}

/// Whether the histogram is from a profiler that always takes its range from the linker. A
/// converter, a bare-metal port or a program that calls `monstartup` may choose any.
fn must_end_with_code(case: &Case<'_>, histogram: &Histogram) -> bool {
    let span = histogram.high.saturating_sub(histogram.low);
    let has_usual_bins = (4 * u64::from(histogram.bin_count)).abs_diff(span) < 16;
    let is_bsd = (case.profile.sources.iter()).any(|it| it.layout == Layout::Bsd44);
    match case.producer {
        Producer::Glibc | Producer::Windows => has_usual_bins && !case.has(Feature::Restart),
        Producer::NuttX => is_bsd || has_usual_bins && !case.profile.arcs.is_empty(),
        _ => false,
    }
}

/// Whether `mcount` made the arcs. Those of a converter from stacks or traces may land anywhere.
fn are_counted(case: &Case<'_>) -> bool {
    let has_byte_bins = |it: &Histogram| it.high.saturating_sub(it.low) <= it.bin_count.into();
    case.profile.unit == Unit::Seconds && !case.profile.histograms.iter().any(has_byte_bins)
}

fn missing_mcount(case: &Case<'_>) -> Option<Sign> {
    // A listing has no imports, and `strip -x` removes a local `mcount`.
    let image = case.image;
    if case.has(Feature::Mcount) || image.has_listing() {
        return None;
    }
    let code = |address| image.arch().code_address(address);
    let landings = examined_arcs(case).into_iter().map(|arc| code(arc.to));
    let mut strays: FxHashMap<_, _> = landings.map(|to| (to, image.call_before(to))).collect();
    strays.retain(|_, before| matches!(before, Before::NoCall | Before::Unreadable));
    if strays.is_empty() {
        return None;
    }
    // Profilers without `mcount` put their arcs at the functions' entries.
    for symbol in image.all_symbols() {
        strays.remove(&code(symbol.address));
    }
    let arcs = plural(case.profile.arcs.len() as u64, "arc");
    Some(Sign {
        text: format!("the profile has {arcs}, but the image was built without -pg"),
        is_proof: are_counted(case) && strays.values().any(|&it| it == Before::NoCall),
    })
}

fn wrong_landings(case: &Case<'_>, sites: &Sites<'_>) -> Option<Sign> {
    let all = sites.landings.len();
    let wrong = sites.count(Landing::Wrong);
    let misfits = wrong + sites.count(Landing::FarFromEntry);
    let is_misfit = |(_, l): &&(_, Landing)| matches!(l, Landing::Wrong | Landing::FarFromEntry);
    let (example, _) = sites.landings.iter().find(is_misfit)?;
    let is_telling = is_share(wrong, all, TELLING_ARCS);
    // A noisy serial line can garble an arc or two.
    let is_beyond_noise = is_telling && wrong > 2 || is_share(wrong, all, MANY_ARCS);
    (is_telling || is_share(misfits, all, MANY_ARCS)).then(|| Sign {
        text: format!(
            "{misfits} of {all} call arcs checked do not end just after a call of mcount, such as \
             the arc to {:#x}",
            example.to,
        ),
        is_proof: is_beyond_noise && are_counted(case),
    })
}

fn is_share(part: usize, whole: usize, least: f64) -> bool {
    part > 0 && part as f64 >= least * whole as f64
}

/// Functions of one size that changed places still have their `mcount` calls where the arcs land.
/// But their callers now call other addresses than the profile says.
fn swapped_functions(functions: &FunctionTable<'_>, sites: &Sites<'_>) -> Option<Sign> {
    let size = |id: FunctionId| functions[id].end.saturating_sub(functions[id].address);
    // A function that took another's place has left its own, so the arcs to it are wrong too.
    let has_moved = |id: FunctionId| sites.refuted.iter().any(|it| it.callee == id);
    let mut swapped = sites
        .refuted
        .iter()
        .filter_map(|Refuted { callee, called, .. }| {
            let is_like = |id: FunctionId| size(id).abs_diff(size(*callee)) < WIDEST_ALIGNMENT;
            Some((
                *callee,
                *called.iter().find(|&&id| is_like(id) && has_moved(id))?,
            ))
        });
    let (callee, called) = swapped.next()?;
    let (count, all) = (1 + swapped.count(), sites.count(Landing::AfterMcount));
    (count >= 2 && is_share(count, all, TELLING_ARCS)).then(|| Sign {
        text: format!(
            "{count} of {all} call arcs checked start at a call of another function; for example, \
             an arc to {} starts at a call of {}",
            name(&functions[callee]),
            name(&functions[called]),
        ),
        // A faulty profiler garbles some of the arcs to a function, and a move garbles all.
        is_proof: !sites.confirmed.contains(&callee) && !sites.confirmed.contains(&called),
    })
}

/// The only test left for a profile without arcs whose range proves nothing.
fn samples_outside_code(totals: &Totals<'_>) -> Option<Sign> {
    let (case, functions) = (totals.case, totals.functions);
    if !case.profile.arcs.is_empty() {
        return None;
    }
    // Without its static symbols an image has gaps that are functions.
    let knows_gaps = case.image.has_lines() || functions.functions.iter().any(|row| row.is_static);
    let never_runs = |share: &Share| {
        const DATA: [&[u8]; 3] = [b".rodata", b".eh_frame", b".ARM.ex"];
        let row = &functions[share.function];
        row.kind == Kind::Section
            && (DATA.iter().any(|data| row.name.starts_with(data))
                || knows_gaps && is_padding(functions, share.addresses.start))
    };
    // A ROM, a boot loader and code in RAM lie before the image's code, or far from it.
    let code = || case.image.sections().iter().filter(|it| it.is_code);
    let is_in_no_function = |share: &Share| {
        let address = share.addresses.start;
        let is_about = |section: &crate::image::Section| {
            let (start, end) = (section.addresses.start, section.addresses.end);
            match address.checked_sub(end) {
                Some(past) => past < (end - start).saturating_mul(2).max(LEAST_GROWTH),
                None => address >= start && knows_gaps && !section.name.contains("plt"),
            }
        };
        matches!(
            functions[share.function].kind,
            Kind::Section | Kind::Unknown
        ) && !case.is_in_a_module(address)
            && code().any(is_about)
    };
    let evidence = |is_out: &dyn Fn(&Share) -> bool, least: f64, place: &str| {
        let (count, hottest) = totals.samples_where(is_out)?;
        let all = case.samples as f64;
        (count >= FEWEST_TELLING && count >= least * all).then(|| {
            let (share, example) = (percent(count, all), hottest.addresses.start);
            Sign {
                text: format!("{share} of the samples are in {place}, such as at {example:#x}"),
                is_proof: false,
            }
        })
    };
    let is_range_free = !case.producer.is_hosted() && case.producer != Producer::NuttX;
    evidence(&never_runs, TELLING_IN_DATA, "padding or data").or_else(|| {
        is_range_free
            .then(|| evidence(&is_in_no_function, TELLING_IN_NO_FUNCTION, "no function"))?
    })
}

/// Whether `address` is in a gap that only brings the next function to its alignment.
fn is_padding(functions: &FunctionTable<'_>, address: u64) -> bool {
    let next = (functions.extents).partition_point(|(extent, _)| extent.end <= address);
    let is_function = |id: &FunctionId| functions[*id].kind == Kind::Function;
    match functions.extents.get(next.saturating_sub(1)..) {
        Some([(_, before), (gap, _), (_, after), ..]) if next > 0 => {
            is_function(before)
                && is_function(after)
                && functions.image.arch().could_be_padding(gap)
        }
        _ => false,
    }
}
