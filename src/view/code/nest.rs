//! Gathers instructions under their lines, and inlined lines under their calls.

use super::{AnnotatedInstruction, SourceLine};
use crate::image::dwarf::Line;
use crate::model::RowId;

/// One level of the way to an instruction. The order is that in which they are shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InlineLevel {
    /// The name and row of the function that was inlined at the level before. The first level has none.
    pub function: (String, Option<RowId>),
    pub location: Option<Line>,
}

/// Instructions are given by address. Code without a line comes last.
pub(super) fn nest(
    mut instructions: Vec<(Vec<InlineLevel>, AnnotatedInstruction)>,
) -> Vec<SourceLine> {
    let path_of = |level: &InlineLevel| level.location.as_ref().map(|line| line.path.clone());
    let home = instructions
        .first()
        .and_then(|(way, _)| path_of(way.first()?));
    let rank = |way: &[InlineLevel]| match way.first().and_then(|level| level.location.as_ref()) {
        Some(line) => u8::from(Some(&line.path) != home.as_ref()),
        None => 2,
    };
    instructions.sort_by(|(a, _), (b, _)| (rank(a), a).cmp(&(rank(b), b)));

    let mut lines: Vec<SourceLine> = Vec::new();
    // The way to the latest instruction, with the position of each level in `lines`.
    let mut open: Vec<(InlineLevel, usize)> = Vec::new();
    for (way, instruction) in instructions {
        let common = open
            .iter()
            .zip(&way)
            .take_while(|(a, b)| a.0 == **b)
            .count();
        let mut sibling = open.drain(common..).next().map(|(level, _)| level.function);
        for level in way.into_iter().skip(common) {
            let is_first = sibling.take().as_ref() != Some(&level.function) && !open.is_empty();
            lines.push(SourceLine {
                depth: open.len(),
                starts_inlined: is_first.then(|| level.function.0.clone()),
                inlined_row: level.function.1,
                location: level.location.clone(),
                ..SourceLine::default()
            });
            open.push((level, lines.len() - 1));
        }
        for &(_, line) in &open {
            lines[line].samples += instruction.samples;
            lines[line].through = lines[line].through.plus(instruction.through());
        }
        if let Some(&(_, line)) = open.last() {
            add_instruction(&mut lines[line].instructions, instruction);
        }
    }
    lines
}

/// Of undecoded bytes only those with samples or calls are kept, joined into runs.
fn add_instruction(list: &mut Vec<AnnotatedInstruction>, next: AnnotatedInstruction) {
    let continues = |last: &&mut AnnotatedInstruction| {
        last.mnemonic.is_empty()
            && last.calls.is_empty()
            && next.calls.is_empty()
            && last.address + last.size == next.address
            && (last.samples / last.size as f64 - next.samples / next.size as f64).abs() < 1e-9
    };
    if !next.mnemonic.is_empty() {
        list.push(next);
    } else if let Some(last) = list.last_mut().filter(continues) {
        (last.size, last.samples) = (last.size + next.size, last.samples + next.samples);
        last.places.extend(next.places);
    } else if next.samples > 0.0 || !next.calls.is_empty() {
        list.push(next);
    }
}
