//! Code that ran where the profile does not reach, or that no image names.
//!
//! Calls that leave the image or the sampled range are a warning, and so are 10% of the samples in PLT
//! stubs. A program with its own libraries or `dlopen` gets a warning if it has under 100 samples, and
//! otherwise a note. Samples outside the image are a warning from 10% and a note from 2%.

use super::sampling::FEWEST_RELIABLE;
use super::totals::Totals;
use super::{Case, FEWEST_TELLING, stuck};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::{percent, plural, span};
use crate::gmon::{Producer, total_calls};
use crate::image::SymbolSection;
use crate::image::known_symbols::Feature;
use crate::precise::Share;
use crate::precise::profiler::is_profiler;
use crate::program::names::name;
use crate::program::table::{FunctionId, Kind};

const CODE: FindingCode = FindingCode::TimeElsewhere;
/// Of the samples.
const MANY_UNNAMED: f64 = 0.1;
const SOME_UNNAMED: f64 = 0.02;
/// A stub is one jump, so what it leads to takes many times its share.
const MANY_IN_STUBS: f64 = 0.1;
const FEWEST_IN_STUBS: f64 = 3.0;
const SYSTEM_LIBRARIES: &str = "the system's shared libraries, which are not sampled; link with \
     -static, or record with perf and pass the perf.data to rgprof";
/// What the compiler links in unasked, by the names before `.so`.
const RUNTIME_LIBRARIES: [&str; 20] = [
    "libc",
    "libm",
    "libmvec",
    "libdl",
    "librt",
    "libpthread",
    "libutil",
    "libgcc_s",
    "libatomic",
    "libstdc++",
    "libc++",
    "libc++abi",
    "libc++_shared",
    "libunwind",
    "libgfortran",
    "libquadmath",
    "libgomp",
    "libomp",
    "liblog",
    "libandroid",
];

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    let found = [
        calls_out_of_range(totals),
        unnamed(totals),
        in_rom(totals),
        in_libraries(totals),
    ];
    found
        .into_iter()
        .flatten()
        .rev()
        .max_by_key(|it| it.severity)
}

/// A library's time leaves no trace but few samples in the image, or samples in the PLT stubs.
fn in_libraries(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    let is_stub = |id: FunctionId| functions[id].kind == Kind::Stub;
    let leads_out = |id: FunctionId| is_stub(id) && !is_profiler(&functions[id].name);
    // In a static program or a library, a stub may lead back into the image.
    let is_dynamic_program = case.producer == Producer::Glibc && case.image.has_section(".interp");
    let in_stubs = (totals.samples_where(|it| leads_out(it.function))).filter(|&(count, _)| {
        is_dynamic_program && count >= FEWEST_IN_STUBS.max(MANY_IN_STUBS * case.samples as f64)
    });
    let own = libraries(case);
    let (severity, message) = match (in_stubs, own) {
        (Some((count, hottest)), own) => (
            Severity::Warning,
            format!(
                "{} of the samples are in stubs such as {}, so much time is missing: it went to {}",
                percent(count, case.samples as f64),
                name(&functions[hottest.function]),
                own.unwrap_or_else(|| SYSTEM_LIBRARIES.to_owned()),
            ),
        ),
        (None, Some(own)) if (1..FEWEST_RELIABLE).contains(&case.samples) => (
            Severity::Warning,
            format!(
                "the profile has only {} in the image, so the time may have gone to {own}",
                plural(case.samples, "sample")
            ),
        ),
        (None, own) => (
            Severity::Note,
            format!("time may also have gone to {}", own?),
        ),
    };
    Some(severity.of(CODE, message))
}

/// The libraries that a hosted program chose itself, and how to see their time.
pub(super) fn libraries(case: &Case<'_>) -> Option<String> {
    const MOST_NAMED: usize = 3;
    if !matches!(case.producer, Producer::Glibc | Producer::AndroidNdk) {
        return None;
    }
    let needed = case.image.needed_libraries().into_iter();
    let own = needed.map(String::from_utf8_lossy).filter(|library| {
        let base = library.split(".so").next().unwrap_or_default();
        !RUNTIME_LIBRARIES.contains(&base) && !base.starts_with("ld")
    });
    let mut own: Vec<_> = own.collect();
    if own.len() > MOST_NAMED {
        let more = format!("{} more", own.len() - MOST_NAMED);
        own.splice(MOST_NAMED.., [more.into()]);
    }
    own.extend(
        case.has(Feature::Dlopen)
            .then_some("those loaded with dlopen".into()),
    );
    (!own.is_empty()).then(|| {
        format!(
            "the program's libraries ({}), which are not sampled; link that code into the image \
             itself, or record with {} and pass the perf.data to rgprof",
            own.join(", "),
            if case.producer == Producer::Glibc {
                "perf"
            } else {
                "simpleperf"
            },
        )
    })
}

/// `mcount` counts a call for any callee, so long as the caller is in the range.
fn calls_out_of_range(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    let range = case.profile.sampled_span()?;
    let arcs = case.profile.arcs.iter().zip(&totals.callees);
    // A call of `mcount` can be the last thing in the range.
    let outside = arcs.filter(|(arc, _)| !(range.start..=range.end).contains(&arc.to));
    let (_, &callee) = outside.clone().max_by_key(|(arc, _)| arc.count)?;
    let calls = plural(total_calls(outside.map(|(arc, _)| arc)), "call");
    let message = match (functions[callee].kind, libraries(case)) {
        (Kind::Function, _) => format!(
            "{calls} went to functions such as {} that lie outside the sampled range, {}, so \
             their time is missing; widen the profiler's range or move the functions into it, or \
             on a board use --record",
            name(&functions[callee]),
            span(&range),
        ),
        (_, Some(libraries)) => {
            format!("{calls} left the image, so time is missing: it went to {libraries}")
        }
        (_, None) => format!(
            "{calls} went to code outside the image, whose time is missing; link that code into \
             the image itself"
        ),
    };
    Some(Severity::Warning.of(CODE, message))
}

fn unnamed(totals: &Totals<'_>) -> Option<Finding> {
    let case = totals.case;
    let is_unnamed = |share: &Share| {
        let row = &totals.functions[share.function];
        let is_stub = || memchr::memmem::find(&row.name, b"plt").is_some();
        (row.kind == Kind::Unknown || row.kind == Kind::Section && !is_stub())
            && !case.is_in_a_module(share.addresses.start)
    };
    let (count, hottest) = totals.samples_where(is_unnamed)?;
    let all = case.samples as f64;
    if count < FEWEST_TELLING.max(SOME_UNNAMED * all) || stuck::has_one_pc(case) {
        return None;
    }
    let address = hottest.addresses.start;
    let is_outside = totals.functions[hottest.function].kind == Kind::Unknown;
    let cure = match address {
        _ if !is_outside => "use the unstripped build as the image, or pass it with --debug-file",
        0 => {
            "a debug probe reads that address while the core sleeps, so treat these samples as \
             idle time"
        }
        _ => {
            "if that address is in a ROM, a boot loader or a loaded module, pass its ELF file \
             with --module"
        }
    };
    let message = format!(
        "{} of the samples are in code that has no symbol in the image, most at {address:#x}; \
         {cure}",
        percent(count, all),
    );
    Some(Severity::warning_if(is_outside && count >= MANY_UNNAMED * all).of(CODE, message))
}

/// A linker script gives the addresses of a ROM's functions, but not their sizes.
fn in_rom(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    let sampled = totals.ids().filter(|&id| totals.samples[id] > 0.0);
    let in_rom = sampled.filter(|&id| {
        let address = functions[id].address;
        case.image.place_of(address) == SymbolSection::Absolute && !case.is_in_a_module(address)
    });
    let count = in_rom.clone().map(|id| totals.samples[id]).sum();
    let hottest = in_rom.max_by(|&a, &b| totals.samples[a].total_cmp(&totals.samples[b]))?;
    let message = format!(
        "{} of the samples are in a ROM. Its functions, such as {}, have no known size and may be \
         charged with their neighbours' time; pass the ROM's ELF file with --module",
        percent(count, case.samples as f64),
        name(&functions[hottest]),
    );
    (count >= SOME_UNNAMED * case.samples as f64).then(|| Severity::Note.of(CODE, message))
}
