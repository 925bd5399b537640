//! Findings about the rate, by which samples become seconds.

use super::{Case, Finding, Severity};
use crate::precise::producer::Producer;

/// The rates at which Linux kernels tick.
const KERNEL_TICKS: [f64; 4] = [100.0, 250.0, 300.0, 1000.0];
/// Rates this close are as good as equal. OpenOCD measures its own, which varies by as much.
const TOLERANCE: f64 = 0.05;

fn is_near(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() <= TOLERANCE
}

pub(super) fn false_in_header(case: &Case<'_>) -> Option<Finding> {
    const CURE: &str = "give the true rate with --rate, or the run's length with --run-time";
    let profile = case.profile;
    if case.rate.is_some() || !profile.has_histogram {
        return None;
    }
    let (rate, samples) = (f64::from(profile.rate), case.samples as f64);
    let reading = format!(
        "the header says {rate} Hz, a run of {:.2} s",
        samples / rate
    );
    let (is_false, message) = match case.producer {
        _ if profile.rate == 0 => (
            true,
            format!("the header's rate is 0, so times are shown as samples; {CURE}"),
        ),
        _ if profile.sources.iter().all(|source| source.rate_assumed) => (
            true,
            format!("the header's rate is 0, so {rate} Hz is assumed; {CURE}"),
        ),
        _ if case.samples == 0 => return None,
        Producer::AndroidNdk if KERNEL_TICKS.iter().any(|&tick| is_near(rate, tick)) => (
            false,
            format!(
                "{reading}, which is true if android-ndk-profiler sampled at the kernel's tick, as \
                 it does by default; if you set a lower CPUPROFILE_FREQUENCY, give that with --rate"
            ),
        ),
        Producer::AndroidNdk => (
            true,
            format!(
                "{reading}, but android-ndk-profiler writes false rates and no kernel ticks at \
                 this one; with --rate, give the kernel's tick (CONFIG_HZ), or \
                 CPUPROFILE_FREQUENCY if you set a lower one"
            ),
        ),
        Producer::NuttX => (
            false,
            format!(
                "{reading}, but NuttX samples at most once a tick, and 12.8 to 12.10 only every \
                 second tick; if another time passed from `gprof start` to `gprof stop`, give it \
                 with --run-time"
            ),
        ),
        _ => return None,
    };
    Some(Severity::warning_if(is_false).of("bad-rate", message))
}

pub(super) fn mixed(case: &Case<'_>) -> Option<Finding> {
    // A rate that the user gives is that of every file, and Android's files state none that is true.
    if case.rate.is_some() {
        return None;
    }
    let sampled = (case.profile.sources.iter()).filter(|s| s.samples > 0 && s.rate > 0);
    let slowest = sampled.clone().min_by_key(|source| source.rate)?;
    let fastest = sampled.max_by_key(|source| source.rate)?;
    if slowest.rate == fastest.rate {
        return None;
    }
    let rates = format!(
        "{} states {} Hz and {} states {} Hz",
        slowest.name, slowest.rate, fastest.name, fastest.rate
    );
    let are_false = case.producer == Producer::AndroidNdk;
    let cure = match are_false || !case.asked.gnu_report {
        true => "if they truly ran at one rate, give it with --rate",
        false => "report on them apart, or use a view such as --top",
    };
    let effect = match case.asked.gnu_report {
        true => &format!(
            "but their samples were added as equals, at {} Hz, so the faster one weighs too much",
            case.profile.rate
        ),
        false => "and each file counts at its own rate",
    };
    let is_material =
        (case.asked.gnu_report || are_false) && !is_near(fastest.rate.into(), slowest.rate.into());
    Some(Severity::warning_if(is_material).of("mixed-rates", format!("{rates}, {effect}; {cure}")))
}
