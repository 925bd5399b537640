//! Why a profile has no samples or no calls, judged by what it does have and by the image.

use super::runs::{CALLS_OF_A_BUSY_CHILD, RESTART, forks_without_timer, outrun_the_timer};
use super::stuck::NUTTX_VECTORS;
use super::totals::Totals;
use super::{Case, calls, elsewhere, unsampled};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;
use crate::gmon::Producer;
use crate::image::arch::Family;
use crate::image::known_symbols::Feature;
use crate::program::names::name;

pub(super) fn no_samples(totals: &Totals<'_>) -> Option<Finding> {
    let (case, profile) = (totals.case, totals.case.profile);
    if case.samples > 0 {
        return None;
    }
    let causes = match case.producer {
        _ if !profile.has_histogram && profile.arcs.is_empty() && !profile.has_blocks => {
            "the file is only a header, so the program crashed or was killed; let it exit normally"
                .into()
        }
        _ if !profile.has_histogram => {
            "the file has no histogram, so check that the sampler was started and stopped".into()
        }
        Producer::NuttX => {
            let advice = "the profiler ran, but sampled no PC between _stext and _etext: let it \
                 run for longer, and check that the timer ticks";
            match case.image.arch().family() {
                Family::Arm => format!("{advice}; {NUTTX_VECTORS}"),
                _ => advice.into(),
            }
        }
        _ if missed_androids_code(case) => {
            "call monstartup with the name of the library that does the work, and link it so \
             that its first segment holds its code (-Wl,--no-rosegment)"
                .into()
        }
        Producer::BareMetal | Producer::EspIdf | Producer::OpenOcd => {
            "check that the sampling timer runs, and that the profiler's address range covers the \
             code"
                .into()
        }
        _ => why_no_cpu_time(totals),
    };
    let message = format!("no samples were taken, so every time is zero; {causes}");
    Some(Severity::Warning.of(FindingCode::NoSamples, message))
}

/// android-ndk-profiler covers a library's first mapping, where LLD puts no code.
pub(super) fn missed_androids_code(case: &Case<'_>) -> bool {
    case.producer == Producer::AndroidNdk && case.samples == 0 && case.profile.arcs.is_empty()
}

/// The surest evidence comes first.
fn why_no_cpu_time(totals: &Totals<'_>) -> String {
    let case = totals.case;
    let calls = plural(case.calls, "call");
    if forks_without_timer(case) && case.calls >= CALLS_OF_A_BUSY_CHILD {
        format!("with {calls} this may be a forked child, which has no profiling timer; {RESTART}")
    } else if outrun_the_timer(case.calls, 0, case.profile.rate) {
        format!(
            "{calls} take long enough to be sampled, so the profiling timer never fired. Check \
             that the program leaves ITIMER_PROF and SIGPROF alone; a forked child has no such \
             timer, and neither does WSL 1"
        )
    } else if let Some(libraries) = elsewhere::libraries(case) {
        format!("the time may have gone to {libraries}")
    } else if let Some((waiter, wait)) = unsampled::waiter(totals) {
        format!(
            "{} calls {wait}, and only CPU time is sampled; time the waits with strace -T, or give \
             the program more work",
            name(&totals.functions[waiter]),
        )
    } else if case.producer == Producer::Glibc && case.image.has_section(".interp") {
        "the run was too short, or spent its time waiting, in the kernel or in the system's \
         libraries; give it more work, or link with -static"
            .into()
    } else {
        "the run was too short, or spent its time waiting or outside the image; give it more work"
            .into()
    }
}

pub(super) fn no_arcs(totals: &Totals<'_>) -> Option<Finding> {
    let case = totals.case;
    if !case.profile.arcs.is_empty() || missed_androids_code(case) {
        return None;
    }
    let is_cut = (case.profile.sources.iter()).any(|source| source.salvaged.is_some());
    if !is_cut && let Some(uncounted) = calls::uncounted(totals) {
        return Some(uncounted);
    }
    // A listing has no imports.
    let lacks_mcount = !case.has(Feature::Mcount) && !case.image.has_listing();
    let cure = match (case.producer, lacks_mcount) {
        _ if is_cut => {
            "the file is cut off and calls are stored at its end, so copy the whole file again"
        }
        (Producer::OpenOcd, _) => "OpenOCD only samples the PC; for call paths, use --record",
        (Producer::NuttX, true) if case.image.arch().family() == Family::Riscv => {
            "NuttX has no mcount for RISC-V; for call paths, use --record"
        }
        (Producer::NuttX, true) => {
            "add -pg to the CFLAGS of one application, or set CONFIG_PROFILE_ALL=y with \
             CONFIG_DEBUG_FULLOPT=y, or use --record"
        }
        (Producer::NuttX, false) => {
            "no function compiled with -pg was called after `gprof start`, or the heap had no \
             room for the table of calls"
        }
        (Producer::Unknown, true) => "no function calls mcount; compile with -pg, or use --record",
        (_, true) => {
            "no function calls mcount; add -pg to the compile command, not only to the \
             link command"
        }
        (Producer::Glibc, false) if calls::may_lack_callers(case.image) => {
            calls::CLANG_PASSES_NO_CALLER
        }
        (Producer::Glibc, false) => {
            "only main ran, or only main was compiled with -pg; calls from shared libraries are \
             not counted"
        }
        (_, false) => "no function compiled with -pg was called while the profiler ran",
    };
    let message =
        format!("no calls were recorded, so there are no call counts and no call graph; {cure}");
    // Firmware is often sampled without -pg on purpose. On Linux it is a slip in the makefile.
    let is_slip = case.producer == Producer::Glibc && lacks_mcount && case.asked.gnu_report;
    Some(Severity::warning_if(case.asked.calls || is_slip).of(FindingCode::NoArcs, message))
}
