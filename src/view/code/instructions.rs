//! A symbol's instructions, with their samples.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Caveat;
use crate::base::ranges;
use crate::image::Image;
use crate::image::decode::{self, Flow};
use crate::model::Samples;
use crate::model::sites::{Outgoing, Through};
use crate::modules::{Address, ModuleId};
use crate::program::FunctionRef;
use crate::program::places::PlaceId;
use crate::program::table::{FunctionTable, Kind};
use crate::stacks::{Sharing, Spot};

/// More code than this is no function but a section without symbols. Only its samples are listed.
const MOST_BYTES: u64 = 1 << 20;
/// A branch within a function does not repeat a longer name than this.
const LONGEST_OWN_NAME: usize = 20;

/// An instruction, a word of data, or bytes that could not be decoded.
#[derive(Debug, Clone, Default)]
pub(crate) struct AnnotatedInstruction {
    pub address: u64,
    pub size: u64,
    /// Empty for bytes that were not decoded.
    pub mnemonic: String,
    /// Those of a branch end in its target: `0x1a4 <delay+0x1c>`.
    pub operands: String,
    /// Where a branch or call leads, if the instruction says.
    pub target: Option<u64>,
    /// The disassembler does not know it, so it is spelled as its bytes.
    pub is_raw: bool,
    pub samples: f64,
    /// Where its samples come from: places, each with the fraction of its samples that falls here.
    pub places: Vec<(PlaceId, f64)>,
    /// Its samples are an even part of a bin that also counted other instructions.
    pub shares_bin: bool,
    /// What it calls, heaviest first.
    pub calls: Vec<Outgoing>,
}

impl AnnotatedInstruction {
    /// What goes through all its calls.
    pub fn through(&self) -> Through {
        self.calls.iter().map(|it| it.through).sum()
    }
}

/// All the samples at one spot, and the calls that are made there.
pub(super) struct SampledSpot {
    pub addresses: Range<u64>,
    pub spot: Spot,
    pub samples: f64,
    pub calls: Vec<Outgoing>,
}

/// For each of `symbols`, which are of one module: its instructions in order of address, as its
/// `sampled` are. Without a decoder there is one wherever an instruction may start.
pub(super) fn of(
    model: &Samples<'_>,
    module: ModuleId,
    symbols: &[FunctionRef],
    sampled: &FxHashMap<FunctionRef, Vec<SampledSpot>>,
) -> (Vec<Vec<AnnotatedInstruction>>, Option<Caveat>) {
    let sampled = |symbol| sampled.get(symbol).map_or(&[][..], Vec::as_slice);
    let Some(table) = model.program.code(module).map(|code| &code.table) else {
        let spots = symbols
            .iter()
            .map(|it| sampled(it).iter().map(whole_spot).collect());
        return (spots.collect(), None);
    };
    let pieces: Vec<_> = symbols
        .iter()
        .map(|it| pieces(table, *it, sampled(it)))
        .collect();

    // All at once, since objdump is slow to start.
    let code_ranges: Vec<_> = pieces
        .iter()
        .flatten()
        .filter_map(|it| it.code.clone())
        .collect();
    let mut images = model.program.modules.images();
    let (decoded, caveat) = match table
        .image
        .disassemble(&code_ranges, images.find_map(Image::objdump))
    {
        Ok(decoded) => (decoded, None),
        Err(error) => {
            let built_in = table.image.disassemble(&code_ranges, None);
            (
                built_in.unwrap_or_default(),
                Some(Caveat::ObjdumpFailed(error)),
            )
        }
    };

    let mut decoded = decoded.into_iter();
    let mut list = |piece: &SymbolExtent<'_>| -> Vec<_> {
        let Some(extent) = &piece.code else {
            return piece.sampled.iter().map(whole_spot).collect();
        };
        let mut listed: Vec<_> = match decoded.next().filter(|it| !it.is_empty()) {
            Some(all) => all.into_iter().map(|it| spelt(model, module, it)).collect(),
            None => possible_starts(extent, table.image.arch().alignment()),
        };
        (piece.sampled.iter()).for_each(|sampled| share_out(sampled, &mut listed));
        listed.into_iter().map(|(it, _)| it).collect()
    };
    let all = pieces
        .iter()
        .map(|it| it.iter().flat_map(&mut list).collect());
    (all.collect(), caveat)
}

/// A stretch of a symbol that no other symbol interrupts.
struct SymbolExtent<'s> {
    /// `None` if only its samples are listed.
    code: Option<Range<u64>>,
    sampled: &'s [SampledSpot],
}

fn pieces<'s>(
    table: &FunctionTable<'_>,
    symbol: FunctionRef,
    mut sampled: &'s [SampledSpot],
) -> Vec<SymbolExtent<'s>> {
    let function = &table[symbol.function];
    if function.kind == Kind::Unknown {
        return vec![SymbolExtent {
            code: None,
            sampled,
        }];
    }
    let extents = ranges::overlapping(&table.extents, &(function.address..function.end));
    let own = extents
        .iter()
        .filter(|&&(_, owner)| owner == symbol.function);
    let pieces = own.map(|(extent, _)| {
        let inside;
        (inside, sampled) =
            sampled.split_at(sampled.partition_point(|it| it.addresses.start < extent.end));
        SymbolExtent {
            code: (extent.end - extent.start <= MOST_BYTES).then(|| extent.clone()),
            sampled: inside,
        }
    });
    pieces
        .filter(|it| function.kind == Kind::Function || !it.sampled.is_empty())
        .collect()
}

/// An instruction, and whether it can run.
type MaybeRunnable = (AnnotatedInstruction, bool);

fn undecoded(addresses: Range<u64>) -> AnnotatedInstruction {
    AnnotatedInstruction {
        address: addresses.start,
        size: addresses.end - addresses.start,
        ..AnnotatedInstruction::default()
    }
}

fn whole_spot(sampled: &SampledSpot) -> AnnotatedInstruction {
    AnnotatedInstruction {
        samples: sampled.samples,
        places: vec![(sampled.spot.place, 1.0)],
        calls: sampled.calls.clone(),
        ..undecoded(sampled.addresses.clone())
    }
}

/// An undecoded instruction at each address of `extent` where one may start.
fn possible_starts(extent: &Range<u64>, alignment: u64) -> Vec<MaybeRunnable> {
    (extent.start / alignment..extent.end.div_ceil(alignment))
        .map(|index| index * alignment)
        .map(|at| (undecoded(at..at.saturating_add(alignment)), true))
        .collect()
}

/// The instructions that start in a spot share its samples equally, since a program counter points
/// nowhere else. Failing that, they go to the one that holds its first address.
fn share_out(sampled: &SampledSpot, listed: &mut [MaybeRunnable]) {
    let before = |address| listed.partition_point(|(it, _)| it.address < address);
    let holding = before(sampled.addresses.start.saturating_add(1)).checked_sub(1);
    let starting = before(sampled.addresses.start)..before(sampled.addresses.end);
    let mut sharing: Vec<_> = starting.filter(|&at| listed[at].1).collect();
    if sharing.is_empty() {
        sharing.extend(holding);
    }
    if let Some(at) = holding {
        listed[at].0.calls.extend(&sampled.calls);
    }
    for &at in sharing.iter().filter(|_| sampled.samples > 0.0) {
        let instruction = &mut listed[at].0;
        instruction.samples += sampled.samples / sharing.len() as f64;
        instruction
            .places
            .push((sampled.spot.place, 1.0 / sharing.len() as f64));
        instruction.shares_bin |= sharing.len() > 1 || sampled.spot.sharing != Sharing::Nothing;
    }
}

fn spelt(model: &Samples<'_>, module: ModuleId, decoded: decode::Instruction<'_>) -> MaybeRunnable {
    let target = match decoded.flow {
        Flow::Call(target) | Flow::Jump(target) => target,
        Flow::Plain | Flow::Data => None,
    };
    let can_run = decoded.flow != Flow::Data;
    let instruction = AnnotatedInstruction {
        address: decoded.address,
        size: decoded.bytes.len() as u64,
        operands: match target {
            Some(offset) => with_target(model, &decoded, Address { module, offset }),
            None => decoded.operands,
        },
        mnemonic: decoded.mnemonic,
        target,
        is_raw: decoded.is_raw,
        ..AnnotatedInstruction::default()
    };
    (instruction, can_run)
}

/// Puts the target's address and name in place of the last operand, which may be an offset.
fn with_target(model: &Samples<'_>, branch: &decode::Instruction<'_>, target: Address) -> String {
    let operands = &branch.operands;
    let others = &operands[..operands.rfind(' ').map_or(0, |space| space + 1)];
    let (program, address) = (&model.program, target.offset);
    let function = program.function(program.symbol_at(target));
    let names = program.names(target.module, [function], model.options.style);
    let Some(name) = names.first().filter(|_| function.kind != Kind::Unknown) else {
        return format!("{others}{address:#x}");
    };
    let name = name.shown(model.options.full_names);
    let is_own = (function.address..function.end).contains(&branch.address);
    match address - function.address {
        0 => format!("{others}{address:#x} <{name}>"),
        offset if is_own && name.len() > LONGEST_OWN_NAME => {
            format!("{others}{address:#x} <+{offset:#x}>")
        }
        offset => format!("{others}{address:#x} <{name}+{offset:#x}>"),
    }
}
