//! Findings about the rate, by which samples become seconds.
//!
//! A rate from android-ndk-profiler is a note if it is within 5% of a usual kernel tick, and otherwise
//! a warning.

use super::Case;
use crate::base::finding::{Finding, FindingCode, Response, Severity};
use crate::gmon::{KnownRate, Producer, are_near};

const CODE: FindingCode = FindingCode::BadRate;
/// The rates at which Linux kernels tick.
const KERNEL_TICKS: [f64; 4] = [100.0, 250.0, 300.0, 1000.0];

pub(super) fn false_in_header(case: &Case<'_>) -> Option<Finding> {
    const CURE: &str = "give the true rate with --rate, or the run's length with --run-time";
    let profile = case.profile;
    if case.rate.is_some() || !profile.has_histogram {
        return None;
    }
    let (rate, samples) = (f64::from(profile.rate), case.samples as f64);
    let reading = format!(
        "the profile's header says {rate} Hz, which means a run of {:.2} s",
        samples / rate
    );
    if let Some(known) = profile.sources.iter().find_map(|it| it.known_rate.as_ref()) {
        return from_the_build(case, known, &reading);
    }
    let (is_false, message) = match case.producer {
        _ if profile.rate == 0 => (
            true,
            format!(
                "the sampling rate in the profile's header is 0, so samples cannot be \
                 converted to times; {CURE}"
            ),
        ),
        _ if profile.sources.iter().all(|source| source.rate_assumed) => (
            true,
            format!(
                "the sampling rate in the profile's header is 0, so {rate} Hz is assumed; {CURE}"
            ),
        ),
        _ if case.samples == 0 => return None,
        Producer::AndroidNdk if KERNEL_TICKS.iter().any(|&tick| are_near(rate, tick)) => (
            false,
            format!(
                "{reading}. That is right if android-ndk-profiler sampled at the kernel's tick \
                 rate, as it does by default; if you set a lower CPUPROFILE_FREQUENCY, give that \
                 value with --rate"
            ),
        ),
        Producer::AndroidNdk => (
            true,
            format!(
                "{reading}, but android-ndk-profiler writes wrong rates, and this is not a kernel \
                 tick rate; use --rate to give the kernel's tick rate (CONFIG_HZ), or \
                 CPUPROFILE_FREQUENCY if you set a lower one"
            ),
        ),
        Producer::NuttX => (
            false,
            format!(
                "{reading}, but NuttX samples at most once a tick, so the true rate may be lower; \
                 put the build's .config and .version beside the image, or give the time from \
                 `gprof start` to `gprof stop` with --run-time"
            ),
        ),
        _ => return None,
    };
    Some(Severity::warning_if(is_false).of(CODE, message))
}

/// NuttX's build gives its true rate.
fn from_the_build(case: &Case<'_>, known: &KnownRate, reading: &str) -> Option<Finding> {
    let hertz = known.hertz();
    let mistake = format!(
        "{reading}, but according to {} NuttX sampled at {} Hz, which means a run of {:.2} s",
        known.origin,
        (hertz * 100.0).round() / 100.0,
        case.samples as f64 / hertz,
    );
    match case.asked.gnu_report {
        _ if hertz == f64::from(case.profile.rate) => None,
        true => Some(case.gnu_mistake(CODE, &mistake, Response::Correct)),
        false => Some(Finding::correction(
            CODE,
            format!("{mistake}; rgprof uses the second rate"),
        )),
    }
}

pub(super) fn mixed(case: &Case<'_>) -> Option<Finding> {
    const CODE: FindingCode = FindingCode::MixedRates;
    // A rate that the user gives is that of every file.
    if case.rate.is_some() {
        return None;
    }
    let stated = case.profile.sources.iter().filter(|s| s.rate > 0);
    // GNU takes the first file's rate, even if that has no samples.
    let first = stated.clone().take(usize::from(case.asked.gnu_report));
    let sampled = first.chain(stated.filter(|s| s.samples > 0));
    let slowest = sampled.clone().min_by_key(|source| source.rate)?;
    let fastest = sampled.max_by_key(|source| source.rate)?;
    if slowest.rate == fastest.rate {
        return None;
    }
    let rates = format!(
        "{} states {} Hz and {} states {} Hz",
        slowest.name, slowest.rate, fastest.name, fastest.rate
    );
    let is_material = !are_near(fastest.rate.into(), slowest.rate.into());
    let as_equals = format!("{rates}, and their samples are added with equal weight");
    Some(match case.asked.gnu_report {
        _ if case.producer == Producer::AndroidNdk => Severity::warning_if(is_material).of(
            CODE,
            format!(
                "{as_equals}, because android-ndk-profiler's rates can be wrong; give the \
                 true rate with --rate"
            ),
        ),
        true if is_material => {
            let mistake = format!(
                "{rates}, but GNU gprof's rules count all samples at the first file's rate"
            );
            case.gnu_mistake(CODE, &mistake, Response::Correct)
        }
        true => Severity::Note.of(
            CODE,
            format!("{as_equals}; --top counts each file at its own rate"),
        ),
        false => Severity::Note.of(
            CODE,
            format!(
                "{rates}, and each file counts at its own rate; if they really ran at the same \
                 rate, give it with --rate"
            ),
        ),
    })
}
