//! A program counter that never moves.
//!
//! The sampler is stuck if every sample is in one bin of at most 4 bytes. 95% are enough in a handler:
//! any handler for a sampler on the board, and a fault handler for a probe. 95% in a bin of any width
//! are also enough if the calls counted elsewhere must have taken far more time than was sampled there.

use super::totals::{Totals, total};
use super::{Case, FEWEST_TELLING};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;
use crate::gmon::Producer;
use crate::precise::Share;
use crate::program::names::name;
use crate::program::table::{Function, FunctionId};

/// Sending the tick alone there ends in a HardFault.
pub(super) const NUTTX_VECTORS: &str = "on Cortex-M, make every vector in arm_vectors.c point at \
    exception_common and none at exception_direct";
/// A wider bin can hold a whole loop.
pub(super) const ONE_INSTRUCTION: u64 = 4;
const NEARLY_ALL: f64 = 0.95;
/// The least that a call and its `mcount` take on a board.
const SECONDS_A_COUNTED_CALL: f64 = 2e-8;

/// The program does not stop an operating system's timer, so only a board's sampler gets stuck.
fn can_stick(case: &Case<'_>) -> bool {
    !case.producer.is_hosted()
        && case.samples as f64 >= FEWEST_TELLING
        && !case.profile.sources.iter().any(|s| s.samples_entries)
}

pub(super) fn has_one_pc(case: &Case<'_>) -> bool {
    let mut sampled = case
        .profile
        .histograms
        .iter()
        .filter(|h| !h.bins.is_empty());
    let (Some(only), None) = (sampled.next(), sampled.next()) else {
        return false;
    };
    let width = only.high.saturating_sub(only.low) / u64::from(only.bin_count.max(1));
    can_stick(case) && only.bins.len() == 1 && width <= ONE_INSTRUCTION
}

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    let samples = case.samples as f64;
    let is_hot = |bin: &&[Share]| total(bin) >= NEARLY_ALL * samples;
    let bin = can_stick(case).then(|| totals.bins().find(is_hot))??;
    let share = bin.iter().max_by(|a, b| a.samples.total_cmp(&b.samples))?;
    let function = &functions[share.function];
    let sees_itself = case.producer == Producer::NuttX && *function.name == *b"exception_direct";
    let is_in_handler = share.bin.end - share.bin.start <= ONE_INSTRUCTION
        && !case.image.waits_by(share.bin.start..=share.bin.end)
        && bin
            .iter()
            .all(|share| is_handler(&functions[share.function]));
    let is_probe = matches!(case.producer, Producer::OpenOcd | Producer::Unknown);
    let cure = if sees_itself {
        &format!("the sampler sees its own interrupt; {NUTTX_VECTORS}")
    } else if is_in_handler && !is_probe {
        "the sampler sees its own interrupt; make it read the PC that the interrupt saved"
    } else if is_in_handler && (has_one_pc(case) || is_for_faults(function)) {
        "the target is stuck in that handler, so look for a fault with a debugger"
    } else if has_one_pc(case) {
        "the PC never moved, so the target was halted, faulted, asleep or spinning; check it with \
         a debugger, and sample while it runs its workload"
    } else if let Some(busy) = busy_elsewhere(totals, bin) {
        &format!(
            "the sampled PC never left a range of {} bytes, although {} has {}; make the sampler \
             read the PC that its interrupt saved, or use --record",
            share.bin.end - share.bin.start,
            name(&functions[busy]),
            plural(totals.calls[busy], "call"),
        )
    } else {
        return None;
    };
    let message = format!(
        "{:.0} of {samples} samples are at {:#x} in {}, so the times are meaningless; {cure}",
        total(bin),
        share.addresses.start,
        name(function),
    );
    Some(Severity::Warning.of(FindingCode::StuckSampler, message))
}

/// The most called function outside `bin`, if the calls out there must have taken far more time
/// than was sampled there.
fn busy_elsewhere(totals: &Totals<'_>, bin: &[Share]) -> Option<FunctionId> {
    let case = totals.case;
    let outside = (totals.ids()).filter(|&id| bin.iter().all(|share| share.function != id));
    let calls: f64 = outside.clone().map(|id| totals.calls[id] as f64).sum();
    let hertz = case.rate.or(case.profile.hertz())?;
    let owed = calls * SECONDS_A_COUNTED_CALL * hertz;
    let sampled = case.samples as f64 - total(bin);
    let busiest = outside.max_by_key(|&id| totals.calls[id]);
    busiest.filter(|_| owed >= FEWEST_TELLING * (sampled + 1.0))
}

/// Whether the function is, or belongs to, an interrupt handler. An idle loop has the same numbers
/// as a stuck handler, and what a handler calls is ordinary code, so only the name tells.
fn is_handler(function: &Function<'_>) -> bool {
    const ANYWHERE: [&str; 5] = ["exception", "interrupt", "irq", "handler", "systick"];
    const WORDS: [&str; 6] = ["isr", "vector", "vectors", "trap", "tick", "profil"];
    const NEVER: [&str; 6] = ["reset", "wait", "idle", "sleep", "enable", "restore"];
    let name = name(function).to_ascii_lowercase();
    let has_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    (has_any(&ANYWHERE) || name.split(['_', '.']).any(|word| WORDS.contains(&word)))
        && !has_any(&NEVER)
}

/// `HardFault_Handler` and `Default_Handler` never return.
fn is_for_faults(function: &Function<'_>) -> bool {
    name(function).to_ascii_lowercase().contains("fault")
}
