//! Findings about the samples: their number, their rate, and where they fell.

use super::wording::{first_of, name, percent, plural};
use super::{Case, Finding, Severity};
use crate::analysis::landmarks::{is_mcount, stem};
use crate::analysis::precise::Share;
use crate::analysis::producer::Producer;
use crate::analysis::table::{Function, Kind, Table};

/// Fewer samples than this prove nothing about where they fall.
pub(super) const FEWEST_TELLING: f64 = 10.0;
const FEWEST_RELIABLE: u64 = 100;
const NEARLY_ALL: f64 = 0.95;
const MOST_IN_SHARED_BINS: f64 = 0.2;
const NOTABLE_OVERHEAD: f64 = 0.05;
/// Of the overhead: not worth two more flags.
const NEGLIGIBLE: f64 = 0.02;
const NEARLY_FULL_COUNTER: u16 = 60_000;
/// The rates at which Linux kernels tick.
const KERNEL_TICKS: [f64; 4] = [100.0, 250.0, 300.0, 1000.0];
const TICK_TOLERANCE: f64 = 0.05;
const NUTTX_DEFAULT_TICK: f64 = 100.0;

pub(super) fn too_few(case: &Case<'_, '_>) -> Option<Finding> {
    if case.samples >= FEWEST_RELIABLE {
        return None;
    }
    if case.samples > 0 {
        let samples = case.samples as f64;
        let message = format!(
            "only {}: a function with half of the time is uncertain by {} of its figure, and \
             smaller ones by more; run for longer, or name the profiles of several runs",
            plural(case.samples, "sample"),
            percent((2.0 / samples).sqrt().min(1.0), 1.0),
        );
        return Some(Severity::Note.of("few-samples", message));
    }
    let profile = case.profile;
    let causes = match case.producer {
        _ if !profile.has_histogram && profile.arcs.is_empty() && !profile.has_blocks => {
            "the file is only a header, so the program crashed or was killed; let it exit"
        }
        _ if !profile.has_histogram => {
            "the file has no histogram, so check that the sampler was started and stopped"
        }
        Producer::NuttX => {
            "run `gprof start` before the work and `gprof dump` once after it, and check that \
             the timer ticks"
        }
        Producer::AndroidNdk => {
            "call monstartup with the name of the library that does the work, and link it so \
             that its first segment holds its code (-Wl,--no-rosegment)"
        }
        Producer::BareMetal | Producer::EspIdf | Producer::OpenOcd => {
            "check that the sampling timer runs, and that the range holds the code"
        }
        _ => {
            "the run was too short, or spent its time waiting, in the kernel or in shared \
             libraries; give it more work, or link with -static"
        }
    };
    let message = format!("no samples were taken, so every time is zero; {causes}");
    Some(Severity::Warning.of("no-samples", message))
}

pub(super) fn bad_rate(case: &Case<'_, '_>) -> Option<Finding> {
    let profile = case.profile;
    if case.analysis.options.rate.is_some() || !profile.has_histogram {
        return None;
    }
    let (rate, samples) = (f64::from(profile.rate), case.samples as f64);
    let reading = format!(
        "the header says {rate} Hz, a run of {:.2} s",
        samples / rate
    );
    let (severity, message) = if profile.rate == 0 {
        let message = "the header's rate is 0, so times are shown as samples; \
                       give the true rate with --rate";
        (Severity::Warning, message.to_owned())
    } else if profile.sources.iter().all(|source| source.rate_assumed) {
        let message = format!(
            "the header's rate is 0, so {rate} Hz is assumed; give the true rate with --rate"
        );
        (Severity::Warning, message)
    } else if case.producer == Producer::AndroidNdk {
        let is_near = |tick: &f64| (rate / tick - 1.0).abs() <= TICK_TOLERANCE;
        let is_plausible = KERNEL_TICKS.iter().any(is_near);
        let verdict = if is_plausible {
            "which is plausible, but android-ndk-profiler can write any rate; if that is wrong,"
        } else {
            "but android-ndk-profiler writes false rates and no kernel ticks at this one;"
        };
        let message = format!(
            "{reading}, {verdict} give CPUPROFILE_FREQUENCY (100 by default, and at most the \
             kernel's tick) with --rate"
        );
        (Severity::warning_if(!is_plausible), message)
    } else if case.producer == Producer::NuttX {
        let true_rate = rate.min(NUTTX_DEFAULT_TICK);
        let message = format!(
            "{reading}, but NuttX samples at most once a tick; if the run took longer, give \
             1000000 / CONFIG_USEC_PER_TICK with --rate (by default --rate {true_rate}, a run \
             of {:.2} s)",
            samples / true_rate
        );
        (Severity::Note, message)
    } else {
        return None;
    };
    Some(severity.of("bad-rate", message))
}

pub(super) fn saturated(case: &Case<'_, '_>) -> Option<Finding> {
    // `-s` writes a large count as full counters in repeated records, and loses nothing.
    let shapes = case.profile.histograms.len() as u64;
    let runs = (case.profile.sources.iter()).filter(|source| source.histogram_records <= shapes);
    let largest = runs.clone().map(|source| source.largest_counter).max()?;
    let (_, subject) = first_of(runs.filter(|source| source.largest_counter == largest))?;
    let (severity, state) = match largest {
        u16::MAX => (
            Severity::Warning,
            "its maximum, so the hottest code reads too low",
        ),
        NEARLY_FULL_COUNTER.. => (
            Severity::Note,
            "near 65535, so another may have wrapped to 0",
        ),
        _ => return None,
    };
    let message = format!(
        "{subject} has a counter at {largest}, {state}; take several shorter runs and name them all"
    );
    Some(severity.of("saturated-bins", message))
}

/// The shares of each bin that holds samples.
pub(super) fn bins(shares: &[Share]) -> impl Iterator<Item = &[Share]> + Clone {
    shares.chunk_by(|a, b| a.bin == b.bin)
}

fn total(shares: &[Share]) -> f64 {
    shares.iter().map(|share| share.samples).sum()
}

pub(super) fn stuck(
    case: &Case<'_, '_>,
    functions: &Table<'_>,
    shares: &[Share],
) -> Option<Finding> {
    use Producer::{AndroidNdk, Glibc, LdProfile, Windows};
    let samples = case.samples as f64;
    if matches!(case.producer, Glibc | LdProfile | Windows | AndroidNdk) || samples < FEWEST_TELLING
    {
        return None;
    }
    let bin = bins(shares).find(|bin| total(bin) >= NEARLY_ALL * samples)?;
    let share = (bin.iter()).find(|share| handles_interrupts(&functions[share.function]))?;
    let cure = match case.producer {
        Producer::OpenOcd => "the target is stuck in that handler, so look for a fault",
        Producer::NuttX => {
            "the sampler sees its own interrupt; on Cortex-M, route SysTick through \
             exception_common in the vector table"
        }
        _ => "the sampler sees its own interrupt; make it read the PC that the interrupt saved",
    };
    let message = format!(
        "{:.0} of {samples} samples are at {:#x} in {}, so the times mean nothing; {cure}",
        total(bin),
        share.addresses.start,
        name(&functions[share.function]),
    );
    Some(Severity::Warning.of("stuck-sampler", message))
}

/// Nothing but its name tells.
fn handles_interrupts(function: &Function<'_>) -> bool {
    const ANYWHERE: [&str; 5] = ["exception", "interrupt", "irq", "handler", "systick"];
    const WORDS: [&str; 6] = ["isr", "vector", "vectors", "trap", "tick", "profil"];
    let name = name(function).to_ascii_lowercase();
    let is_word = |word| WORDS.contains(&word);
    (ANYWHERE.iter().any(|part| name.contains(part)) || name.split(['_', '.']).any(is_word))
        && !name.contains("reset")
}

pub(super) fn coarse_bins(
    case: &Case<'_, '_>,
    functions: &Table<'_>,
    shares: &[Share],
) -> Option<Finding> {
    let shared = bins(shares).filter(|bin| bin.iter().any(|s| s.function != bin[0].function));
    let (guessed, samples) = (shared.clone().map(total).sum::<f64>(), case.samples as f64);
    if guessed <= MOST_IN_SHARED_BINS * samples || guessed < FEWEST_TELLING {
        return None;
    }
    let hottest = shared.max_by(|a, b| total(a).total_cmp(&total(b)))?;
    let (first, last) = (hottest.first()?, hottest.last()?);
    let width = first.bin.end - first.bin.start;
    let cure = match case.producer {
        _ if width <= 4 => "build with -falign-functions=8",
        Producer::OpenOcd => "give `profile` a narrower start and end address",
        _ => "give the profiler more bins or a narrower range",
    };
    let message = format!(
        "{} of the samples are in bins that several functions share, and are split by size; the \
         hottest is {width} bytes wide and reaches from {} to {}; {cure}",
        percent(guessed, samples),
        name(&functions[first.function]),
        name(&functions[last.function]),
    );
    Some(Severity::Warning.of("coarse-bins", message))
}

pub(super) fn overhead(
    case: &Case<'_, '_>,
    functions: &Table<'_>,
    shares: &[Share],
) -> Option<Finding> {
    let shown = &case.analysis.selection.flat;
    let mut own: Vec<_> = (shares.chunk_by(|a, b| a.function == b.function))
        .map(|shares| (&functions[shares[0].function], total(shares)))
        .filter(|(function, _)| is_profiler(function) && shown.admits(function.address))
        .collect();
    let taken: f64 = own.iter().map(|(_, samples)| samples).sum();
    if own.is_empty() || taken < NOTABLE_OVERHEAD * case.samples as f64 {
        return None;
    }
    own.retain(|&(_, samples)| samples >= NEGLIGIBLE * taken);
    own.sort_by(|a, b| b.1.total_cmp(&a.1));
    let flags = (own.iter()).map(|(function, _)| format!(" -P{0} -Q{0}", name(function)));
    let message = format!(
        "the profiler's own functions take {} of the samples; leave them out with{}",
        percent(taken, case.samples as f64),
        flags.collect::<String>(),
    );
    Some(Severity::Note.of("profiler-overhead", message))
}

fn is_profiler(function: &Function<'_>) -> bool {
    const NAMES: [&[u8]; 11] = [
        b"mcount_internal",
        b"mcount_private",
        b"gprof_mcount",
        b"profCount",
        b"histogram_bin_incr",
        b"monstartup",
        b"moncontrol",
        b"moncleanup",
        b"mcleanup",
        b"profil",
        b"profil_timer_handler",
    ];
    // Most C++ names are long, and none of them needs a closer look.
    function.kind == Kind::Function && function.name.len() < 32 && {
        let stem = stem(&function.name);
        is_mcount(stem) || NAMES.contains(&stem)
    }
}
