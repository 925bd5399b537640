//! Signs that the image is not the build that wrote the profile. No profile holds a build id.

use rustc_hash::FxHashSet;

use super::return_sites::{self, Before};
use super::sampling::FEWEST_TELLING;
use super::wording::{name, percent, plural};
use super::{Case, Finding, Severity};
use crate::Image;
use crate::analysis::landmarks::{Landmarks, ends_at};
use crate::analysis::precise::Share;
use crate::analysis::producer::Producer;
use crate::analysis::shift::{code_span, sampled_span};
use crate::analysis::table::{Function, FunctionId, Kind, Table};
use crate::gmon::{Arc, Histogram};
use crate::image::decode::is_x86;

/// Each arc that is examined may cost a page fault in the image.
const MOST_ARCS_EXAMINED: usize = 256;
/// The shares of arcs or samples that must be out of place.
const TELLING_ARCS: f64 = 0.02;
const TELLING_WITHOUT_CODE: f64 = 0.2;
const TELLING_SAMPLES: f64 = 0.05;
/// No prologue is longer, up to its call of `mcount`.
const LONGEST_PROLOGUE: u64 = 256;
/// Compilers align functions to this at most, unless told otherwise.
const WIDEST_ALIGNMENT: u64 = 16;

/// The signs that need no table of functions.
pub(super) fn by_landmarks(case: &Case<'_, '_>) -> Option<Finding> {
    let landmarks = Landmarks::of(case.analysis.image);
    let evidence = (case.profile.histograms.iter())
        .find_map(|histogram| wrong_end(case, histogram, &landmarks))
        .or_else(|| missing_mcount(case, &landmarks))?;
    Some(finding(case, &evidence))
}

pub(super) fn by_functions(
    case: &Case<'_, '_>,
    functions: &Table<'_>,
    shares: &[Share],
) -> Option<Finding> {
    let evidence =
        wrong_arcs(case, functions).or_else(|| samples_outside_code(case, functions, shares))?;
    Some(finding(case, &evidence))
}

fn finding(case: &Case<'_, '_>, evidence: &str) -> Finding {
    let message = format!(
        "{} is not the build that ran, so names and numbers are wrong: {evidence}; name that \
         build, or run this one again",
        case.analysis.image.path().display()
    );
    Severity::Warning.of("image-mismatch", message)
}

fn wrong_end(case: &Case<'_, '_>, histogram: &Histogram, landmarks: &Landmarks) -> Option<String> {
    let (image, high) = (case.analysis.image, histogram.high);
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
    let end = match landmarks.etexts.first() {
        Some(&etext) => (!landmarks.etexts.iter().any(fits)).then_some(etext)?,
        // The symbol was stripped or never needed, but it would have been at the end of a section.
        None if case.producer == Producer::Glibc => {
            let sections = image.sections().iter().filter(|section| section.is_loaded);
            let code_end = code_span(image).end;
            let is_at_an_end = sections.map(|s| s.addresses.end).any(|end| fits(&end));
            (!is_at_an_end).then_some(code_end)?
        }
        None => return None,
    };
    Some(format!(
        "the profile ends at {high:#x} and the image's code at {end:#x}"
    ))
}

/// How well an arc's callee address suits the image.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Landing {
    AfterMcount,
    /// Where GNU's `-s` moves it, and where profilers without `mcount` put it.
    AtEntry,
    /// Judged without the code, as is the next.
    NearEntry,
    FarFromEntry,
    Wrong,
}

/// An even spread of the arcs that `mcount` recorded in this image.
fn examined_arcs<'a>(case: &Case<'_, 'a>) -> impl Iterator<Item = &'a Arc> + use<'a> {
    let arcs = match case.producer {
        Producer::LdProfile => &[],
        _ => case.profile.arcs.as_slice(),
    };
    // A shared library that was built with -pg adds arcs to its own run-time addresses.
    let sampled = sampled_span(case.profile).unwrap_or(0..u64::MAX);
    let step = arcs.len().div_ceil(MOST_ARCS_EXAMINED).max(1);
    (arcs.iter().step_by(step)).filter(move |arc| sampled.contains(&arc.to))
}

fn missing_mcount(case: &Case<'_, '_>, landmarks: &Landmarks) -> Option<String> {
    // A listing has no imports, and `strip -x` removes a local `mcount`.
    let image = case.analysis.image;
    let follows_call = |arc: &Arc| {
        let before = return_sites::before(image, without_thumb_bit(image, arc.to));
        matches!(before, Before::Call(_) | Before::IndirectCall)
    };
    if landmarks.has_mcount || image.has_listing() || examined_arcs(case).all(follows_call) {
        return None;
    }
    let arcs = plural(case.profile.arcs.len() as u64, "arc");
    Some(format!(
        "the profile has {arcs}, but the image was built without -pg"
    ))
}

fn wrong_arcs(case: &Case<'_, '_>, functions: &Table<'_>) -> Option<String> {
    let examined: Vec<_> = examined_arcs(case)
        .map(|arc| (arc, landing(functions, arc)))
        .collect();
    let all = examined.len();
    let count = |landing| examined.iter().filter(|(_, l)| *l == landing).count();
    let (wrong, far) = (count(Landing::Wrong), count(Landing::FarFromEntry));
    if is_share(wrong, all, TELLING_ARCS) || is_share(wrong + far, all, TELLING_WITHOUT_CODE) {
        let is_misfit =
            |(_, l): &&(_, Landing)| matches!(l, Landing::Wrong | Landing::FarFromEntry);
        let (example, _) = examined.iter().find(is_misfit)?;
        return Some(format!(
            "{} of {all} arcs examined do not land after a call of mcount, such as the one to {:#x}",
            wrong + far,
            example.to,
        ));
    }
    let recorded = examined.iter().filter(|(_, l)| *l == Landing::AfterMcount);
    wrong_callers(
        case,
        functions,
        &recorded.map(|(arc, _)| *arc).collect::<Vec<_>>(),
    )
}

fn is_share(part: usize, whole: usize, least: f64) -> bool {
    part > 0 && part as f64 >= least * whole as f64
}

fn without_thumb_bit(image: &Image, address: u64) -> u64 {
    if is_x86(image.machine()) {
        address
    } else {
        address & !1
    }
}

fn function_starting_at(functions: &Table<'_>, address: u64) -> Option<FunctionId> {
    functions.owner(address).filter(|&id| {
        let function = &functions[id];
        function.kind == Kind::Function
            && without_thumb_bit(functions.image, function.address) == address
    })
}

fn is_mcount_or_its_veneer(function: &Function<'_>) -> bool {
    let has = |part: &[u8]| memchr::memmem::find(&function.name, part).is_some();
    has(b"mcount") || has(b"fentry") || has(b"cyg_profile")
}

fn landing(functions: &Table<'_>, arc: &Arc) -> Landing {
    let address = without_thumb_bit(functions.image, arc.to);
    let callee = functions.owner(arc.to).map(|id| &functions[id]);
    let offset = callee
        .filter(|callee| callee.kind == Kind::Function)
        .map(|callee| arc.to - callee.address);
    if offset.is_some_and(|offset| offset <= arc.to - address) {
        return Landing::AtEntry;
    }
    match return_sites::before(functions.image, address) {
        Before::Call(target) => match function_starting_at(functions, target) {
            Some(id) if !is_mcount_or_its_veneer(&functions[id]) => Landing::Wrong,
            _ => Landing::AfterMcount,
        },
        Before::IndirectCall => Landing::AfterMcount,
        Before::NoCall => Landing::Wrong,
        Before::Unreadable if offset.is_some_and(|o| o <= LONGEST_PROLOGUE) => Landing::NearEntry,
        Before::Unreadable => Landing::FarFromEntry,
    }
}

/// Functions of one size that changed places still have their `mcount` calls where the arcs land.
/// But their callers now call other addresses than the profile says.
fn wrong_callers(case: &Case<'_, '_>, functions: &Table<'_>, examined: &[&Arc]) -> Option<String> {
    if examined.is_empty() {
        return None;
    }
    let bucket = case.producer.caller_bucket(functions, case.profile);
    let suspects: Vec<_> = (examined.iter())
        .filter_map(|arc| Some((*arc, other_callees(functions, arc, bucket)?)))
        .collect();
    if suspects.len() < 2 {
        return None;
    }
    // The function that was called may have gone on to the arc's callee by a tail call. If it is
    // one that counts its calls, that same place has an arc to it too.
    let sites: FxHashSet<_> = suspects.iter().map(|(arc, _)| arc.from).collect();
    let (mut counting, mut recorded) = (vec![false; functions.len()], FxHashSet::default());
    for arc in &case.profile.arcs {
        let callee = functions.owner(arc.to)?;
        counting[callee] = true;
        if sites.contains(&arc.from) {
            recorded.insert((arc.from, callee));
        }
    }
    let mut refuted = suspects.iter().filter(|(arc, called)| {
        (called.iter()).all(|&id| counting[id] && !recorded.contains(&(arc.from, id)))
    });
    let (example, called) = refuted.next()?;
    let count = 1 + refuted.count();
    (count >= 2 && is_share(count, examined.len(), TELLING_ARCS)).then_some(format!(
        "{count} of {} arcs examined start at a call of another function, such as the one to {} \
         at a call of {}",
        examined.len(),
        name(&functions[functions.owner(example.to)?]),
        name(&functions[*called.first()?]),
    ))
}

/// The functions that the arc's bucket calls, if all are known and its own callee is not one.
fn other_callees(functions: &Table<'_>, arc: &Arc, bucket: u64) -> Option<Vec<FunctionId>> {
    let step = if is_x86(functions.image.machine()) {
        1
    } else {
        2
    };
    let (start, callee) = (
        without_thumb_bit(functions.image, arc.from),
        functions.owner(arc.to)?,
    );
    let mut called = Vec::new();
    for address in (start..start.saturating_add(bucket)).step_by(step) {
        match return_sites::before(functions.image, address) {
            Before::Call(target) => {
                let id = functions.owner(target).filter(|&id| id != callee)?;
                if !is_mcount_or_its_veneer(&functions[id]) {
                    called.push(id);
                }
            }
            Before::NoCall => {}
            Before::IndirectCall | Before::Unreadable => return None,
        }
    }
    // Else the caller may be wrong, not the image: Clang's PowerPC code hands `mcount` stale ones.
    let size = |id: FunctionId| functions[id].end.saturating_sub(functions[id].address);
    let could_have_swapped = |&id: &FunctionId| size(id).abs_diff(size(callee)) < WIDEST_ALIGNMENT;
    called.iter().any(could_have_swapped).then_some(called)
}

/// The only test left for a profile without arcs whose range proves nothing.
fn samples_outside_code(
    case: &Case<'_, '_>,
    functions: &Table<'_>,
    shares: &[Share],
) -> Option<String> {
    if !case.profile.arcs.is_empty() {
        return None;
    }
    // Without its static symbols an image has gaps that are functions.
    let knows_gaps = functions.functions.iter().any(|row| row.is_static);
    let never_runs = |share: &&Share| {
        let row = &functions[share.function];
        row.kind == Kind::Section
            && ([&b".rodata"[..], b".eh_frame", b".ARM.ex"]
                .iter()
                .any(|data| row.name.starts_with(data))
                || knows_gaps && is_padding(functions, share.addresses.start))
    };
    let mut outside = shares.iter().filter(never_runs).peekable();
    let example = outside.peek()?.addresses.start;
    let (count, samples) = (outside.map(|s| s.samples).sum::<f64>(), case.samples as f64);
    (count >= FEWEST_TELLING && count >= TELLING_SAMPLES * samples).then(|| {
        format!(
            "{} of the samples are in padding or data, such as at {example:#x}",
            percent(count, samples)
        )
    })
}

/// Whether `address` is in a gap that only brings the next function to its alignment.
fn is_padding(functions: &Table<'_>, address: u64) -> bool {
    let next = (functions.extents).partition_point(|(extent, _)| extent.end <= address);
    let is_function = |id: &FunctionId| functions[*id].kind == Kind::Function;
    match functions.extents.get(next.saturating_sub(1)..) {
        Some([(_, before), (gap, _), (_, after), ..]) if next > 0 => {
            let alignment = 1 << (gap.end | WIDEST_ALIGNMENT).trailing_zeros();
            is_function(before) && is_function(after) && gap.end - gap.start < alignment
        }
        _ => false,
    }
}
