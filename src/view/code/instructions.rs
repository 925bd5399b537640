//! A function's instructions, with their samples.

use std::ops::Range;

use crate::analysis::precise::Share;
use crate::analysis::table::{FunctionId, Kind};
use crate::demangle::Demangler;
use crate::image::decode::{self, Decoder, Flow};
use crate::ranges;
use crate::view::lines::{aligned, sampled};
use crate::view::names::Names;
use crate::view::{Model, RowId};

/// More code than this is no function but a section without symbols. Only its samples are listed.
const MOST_BYTES: u64 = 1 << 20;
/// A branch within a function does not repeat a longer name than this.
const LONGEST_OWN_NAME: usize = 20;

/// An instruction, a word of data, or bytes that could not be decoded.
#[derive(Debug, Clone, Default)]
pub(crate) struct Instruction {
    pub address: u64,
    pub size: u64,
    /// Empty for bytes that were not decoded.
    pub mnemonic: String,
    /// Those of a branch end in its target: `0x1a4 <delay+0x1c>`.
    pub operands: String,
    /// Where a branch or call leads, if the instruction says.
    pub target: Option<u64>,
    pub samples: f64,
    /// Its samples are an even part of a bin that also counted other instructions.
    pub shares_bin: bool,
}

/// In order of address. Without a decoder there is one wherever an instruction may start.
pub(super) fn of(model: &Model<'_>, decoder: Option<&Decoder<'_>>, id: RowId) -> Vec<Instruction> {
    let (row, analysis) = (&model.rows[id], model.analysis);
    let span = row.address..analysis.table[row.function].end;
    let shares = &analysis.shares;
    let shares = &shares[shares.partition_point(|it| it.addresses.start < span.start)..];
    let shares = &shares[..shares.partition_point(|it| it.addresses.start < span.end)];
    let shares = model.kept_of(shares).filter(|&(owner, _)| owner == id);
    let mut shares = shares.map(|(_, share)| share).peekable();

    let mut all = Vec::new();
    let extents = ranges::overlapping(&analysis.table.extents, &span).iter();
    for (extent, _) in extents.filter(|&&(_, owner)| owner == row.function) {
        let inside = std::iter::from_fn(|| shares.next_if(|it| it.addresses.start < extent.end));
        let inside: Vec<_> = inside.collect();
        if row.kind != Kind::Function && inside.is_empty() {
            continue;
        }
        if row.kind == Kind::Unknown || extent.end - extent.start > MOST_BYTES {
            let bins = inside.iter();
            all.extend(bins.map(|share| undecoded(share.addresses.clone(), share.samples)));
            continue;
        }
        match decoder.map(|decoder| decoder.decode(extent.clone())) {
            Some(code) if !code.is_empty() => all.extend(decoded(model, code, &inside)),
            _ => all.extend(steps(
                extent,
                &inside,
                decode::alignment(analysis.image.machine()),
            )),
        }
    }
    all
}

fn undecoded(addresses: Range<u64>, samples: f64) -> Instruction {
    Instruction {
        address: addresses.start,
        size: addresses.end - addresses.start,
        samples,
        ..Instruction::default()
    }
}

fn steps(extent: &Range<u64>, shares: &[Share], alignment: u64) -> Vec<Instruction> {
    let first = extent.start / alignment;
    let steps = (first..extent.end.div_ceil(alignment)).map(|step| step * alignment);
    let step_at = |at: u64| undecoded(at..at.saturating_add(alignment), 0.0);
    let mut steps: Vec<_> = steps.map(step_at).collect();
    for share in shares {
        let sharing = aligned(&share.addresses, alignment);
        let count = sharing.end - sharing.start;
        let from = steps
            .iter_mut()
            .skip(sharing.start.saturating_sub(first) as usize);
        for step in from.take(count as usize) {
            step.samples += share.samples / count as f64;
            step.shares_bin |= count > 1;
        }
    }
    steps
}

fn decoded(
    model: &Model<'_>,
    code: Vec<decode::Instruction<'_>>,
    shares: &[Share],
) -> Vec<Instruction> {
    let table = &model.analysis.table;
    let mut counts = vec![(0.0, false); code.len()];
    for share in shares {
        let sharing = sampled(&code, &share.addresses);
        let is_other = |id: FunctionId| id != share.function && table[id].kind == Kind::Function;
        let owners = ranges::overlapping(&table.extents, &share.bin);
        let is_shared = sharing.len() > 1 || owners.iter().any(|&(_, id)| is_other(id));
        for &at in &sharing {
            counts[at].0 += share.samples / sharing.len() as f64;
            counts[at].1 |= is_shared;
        }
    }
    let mut demangler = Demangler::new(model.options.style);
    let instructions = code.into_iter().zip(counts);
    let instructions = instructions.map(|(it, (samples, shares_bin))| {
        let target = match it.flow {
            Flow::Call(target) | Flow::Jump(target) => target,
            Flow::Plain | Flow::Data => None,
        };
        Instruction {
            address: it.address,
            size: it.bytes.len() as u64,
            operands: match target {
                Some(target) => with_target(&it, target, model, &mut demangler),
                None => it.operands,
            },
            mnemonic: it.mnemonic,
            target,
            samples,
            shares_bin,
        }
    });
    instructions.collect()
}

/// Puts the target's address and name in place of the last operand, which may be an offset.
fn with_target(
    branch: &decode::Instruction<'_>,
    target: u64,
    model: &Model<'_>,
    demangler: &mut Demangler,
) -> String {
    let table = &model.analysis.table;
    let operands = &branch.operands;
    let others = &operands[..operands.rfind(' ').map_or(0, |space| space + 1)];
    let owner = table.owner(target).map(|id| &table[id]);
    let Some(function) = owner.filter(|function| function.kind != Kind::Unknown) else {
        return format!("{others}{target:#x}");
    };
    let names = Names::of_symbol(demangler, table.image, &function.name);
    let name = names.shown(model.options);
    match target - function.address {
        0 => format!("{others}{target:#x} <{name}>"),
        offset
            if name.len() > LONGEST_OWN_NAME
                && (function.address..function.end).contains(&branch.address) =>
        {
            format!("{others}{target:#x} <+{offset:#x}>")
        }
        offset => format!("{others}{target:#x} <{name}+{offset:#x}>"),
    }
}
