//! What Zephyr's shell prints for `perf printbuf`. Each stack is its depth, then the program counter,
//! then return addresses outwards.
//!
//! On RISC-V and AArch64, a stack's second word is the link register. It becomes a frame only where it
//! still holds the caller.

mod log;

use std::iter;

use super::addresses::{self, BareStack, RecordingBuilder};
use super::builds;
use super::fault::{self, Fault};
use crate::base::contents::Contents;
use crate::base::finding::Finding;
use crate::base::input;
use crate::base::wording::plural;
use crate::modules::Modules;
use crate::recording::Recording;
use log::Dump;

/// In a damaged dump, a number up to this is taken for a depth, even if there is code so low.
const USUAL_DEPTH: u64 = 64;

/// Whether the text has the title of a dump, with its number.
pub(super) fn is_in(contents: &Contents) -> bool {
    let text = input::text(contents.whole().0);
    let mut titles = memchr::memmem::find_iter(text.as_bytes(), log::TITLE);
    titles.any(|at| text[at + log::TITLE.len()..].starts_with(|it: char| it.is_ascii_digit()))
}

/// Printing empties the buffer, so the dumps of a log add up.
pub(super) fn read(
    contents: &Contents,
    modules: &mut Modules,
    salvage: bool,
) -> Result<Recording, Fault> {
    let (bytes, mut flaw) = fault::whole(contents)?;
    let mut mismatch = None;
    let mut recording = addresses::record("Zephyr's perf", modules, |builder| {
        for dump in log::dumps(bytes) {
            let damage = add_dump(&dump, builder)?;
            flaw = flaw.take().or(damage);
        }
        mismatch = other_build(builder);
        Ok(())
    })?;
    let findings = [
        flaw.map(|it| it.salvaged(salvage)).transpose()?,
        mismatch.or_else(|| builds::check(&recording, modules)),
    ];
    recording.findings.extend(findings.into_iter().flatten());
    Ok(recording)
}

/// Adds the stacks that are whole, and gives what is wrong with the rest.
fn add_dump(dump: &Dump, builder: &mut RecordingBuilder<'_>) -> Result<Option<Fault>, Fault> {
    let has_link = addresses::returns_by_link(builder.image);
    let words_in_stacks: usize = stacks(&dump.words).map(|it| 1 + it.len()).sum();
    let flaw = if dump.words.len() < dump.length {
        Some(format!(
            "has only {} of the {} words",
            dump.words.len(),
            dump.length
        ))
    } else {
        (words_in_stacks < dump.length)
            .then(|| format!("is damaged at word {}", words_in_stacks + 1))
    };
    for words in stacks(&dump.words) {
        let mut words = words.iter().copied();
        let stack = BareStack {
            address: words.next().unwrap_or(0),
            // The link register comes second, whether or not it still holds the caller.
            link_register: has_link.then(|| words.next()).flatten(),
            callers: words.collect(),
            count: 1,
        };
        // Where a line was lost, the next depth stands in for an address, and all after it is out of step.
        let mut addresses = iter::once(&stack.address).chain(&stack.callers);
        if flaw.is_some() && !addresses.all(|&it| it > USUAL_DEPTH && builder.is_code(it)) {
            break;
        }
        builder.add(&stack)?;
    }
    Ok(flaw.map(|it| Fault::Broken(format!("{it} of the dump at line {}", dump.line))))
}

/// The stacks up to the first whose depth does not fit.
fn stacks(mut words: &[u64]) -> impl Iterator<Item = &[u64]> {
    iter::from_fn(move || {
        let (&depth, rest) = words.split_first().filter(|it| *it.0 > 0)?;
        let (stack, rest) = rest.split_at_checked(depth.try_into().ok()?)?;
        words = rest;
        Some(stack)
    })
}

fn other_build(builder: &RecordingBuilder<'_>) -> Option<Finding> {
    builder.is_mostly_elsewhere().then(|| {
        let all = plural(builder.with_address, "sample");
        let evidence = format!("only {} of {all} are in its code", builder.in_code);
        builds::mismatch(builder.image.path().display(), &evidence)
    })
}
