//! Gathers instructions under their lines, and inlined lines under their calls.

use super::{Instruction, SourceLine};
use crate::image::dwarf::Line;
use crate::model::RowId;

/// One level of the way to an instruction. The order is that in which they are shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    /// The name and row of the function that was inlined at the step before; nothing at the first.
    pub function: (String, Option<RowId>),
    pub location: Option<Line>,
}

/// Instructions are given by address. Code without a line comes last.
pub(super) fn nest(mut placed: Vec<(Vec<Level>, Instruction)>) -> Vec<SourceLine> {
    let path_of = |step: &Level| step.location.as_ref().map(|line| line.path.clone());
    let home = placed.first().and_then(|(way, _)| path_of(way.first()?));
    let rank = |way: &[Level]| match way.first().and_then(|step| step.location.as_ref()) {
        Some(line) => u8::from(Some(&line.path) != home.as_ref()),
        None => 2,
    };
    placed.sort_by(|(a, _), (b, _)| (rank(a), a).cmp(&(rank(b), b)));

    let mut lines: Vec<SourceLine> = Vec::new();
    // The way to the latest instruction, with the place of each step in `lines`.
    let mut open: Vec<(Level, usize)> = Vec::new();
    for (way, instruction) in placed {
        let common = open
            .iter()
            .zip(&way)
            .take_while(|(a, b)| a.0 == **b)
            .count();
        let mut sibling = open.drain(common..).next().map(|(step, _)| step.function);
        for step in way.into_iter().skip(common) {
            let is_first = sibling.take().as_ref() != Some(&step.function) && !open.is_empty();
            lines.push(SourceLine {
                depth: open.len(),
                starts_inlined: is_first.then(|| step.function.0.clone()),
                inlined_row: step.function.1,
                location: step.location.clone(),
                ..SourceLine::default()
            });
            open.push((step, lines.len() - 1));
        }
        for &(_, line) in &open {
            lines[line].samples += instruction.samples;
        }
        if let Some(&(_, line)) = open.last() {
            add_instruction(&mut lines[line].instructions, instruction);
        }
    }
    lines
}

/// Of undecoded bytes only the sampled ones are kept, joined into runs.
fn add_instruction(list: &mut Vec<Instruction>, next: Instruction) {
    let continues = |last: &&mut Instruction| {
        last.mnemonic.is_empty()
            && last.address + last.size == next.address
            && (last.samples / last.size as f64 - next.samples / next.size as f64).abs() < 1e-9
    };
    if !next.mnemonic.is_empty() {
        list.push(next);
    } else if let Some(last) = list.last_mut().filter(continues) {
        (last.size, last.samples) = (last.size + next.size, last.samples + next.samples);
        last.places.extend(next.places);
    } else if next.samples > 0.0 {
        list.push(next);
    }
}
