//! Where instructions start, and which of them call or jump. Needs no disassembler.

use std::ops::Range;

use super::arch::{Flow, InstructionSet};
use super::operation::{Effect, Operation, Source};
use super::{Image, SymbolKind};

/// No call instruction is longer, even with the one that prepares it.
const LONGEST_CALL: u64 = 8;

/// An image's code. Every range that it is asked about must start at an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    image: &'a Image,
    regions: &'a [Region],
}

/// Where a kind of content begins.
pub(super) type Region = (u64, ByteKind);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ByteKind {
    Code,
    Thumb,
    Data,
}

/// A call or a jump.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Branch {
    pub site: u64,
    /// Where a call returns to.
    pub end: u64,
    pub flow: Flow,
}

/// An instruction, or up to a word of data.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub flow: Flow,
    /// `None` for data.
    pub set: Option<&'a dyn InstructionSet>,
}

/// What ends at an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Before {
    /// A call of this address.
    Call(u64),
    /// A call through a register or memory.
    IndirectCall,
    NoCall,
    /// The machine is not known here, or the image has been emptied of its code.
    Unreadable,
}

impl<'a> Code<'a> {
    /// `None` if the machine is not known here, or nothing says which code is Thumb.
    pub fn new(image: &'a Image) -> Option<Self> {
        image.arch.code.as_ref()?;
        let regions = image.regions.get_or_init(|| regions(image));
        (image.arch.thumb.is_none() || !regions.is_empty()).then_some(Self { image, regions })
    }

    /// For the code around an `address` that no symbol describes. Nothing says whether that is
    /// Thumb, but most of ARM's instructions start with the condition "always".
    pub fn unnamed(image: &'a Image, address: u64) -> Option<Self> {
        image.arch.code.as_ref()?;
        let words = image
            .bytes_at(address..address.saturating_add(64))
            .chunks_exact(4);
        let always = words.clone().filter(|word| word[3] >> 4 == 0xe).count();
        let regions: &[Region] = match address.is_multiple_of(4) && 2 * always > words.len() {
            true => &[(0, ByteKind::Code)],
            false => &[(0, ByteKind::Thumb)],
        };
        Some(Self { image, regions })
    }

    /// What the instruction at `address` does, and those that it gives a condition to, each with
    /// its address. Empty for data, and for a machine that is not read so closely.
    pub fn operations(&self, address: u64) -> Vec<(u64, Operation)> {
        let Some((first, conditions)) = self.operation(address) else {
            return Vec::new();
        };
        let mut next = first.end;
        let governed = conditions.into_iter().map_while(|condition| {
            let (mut operation, _) = self.operation(next)?;
            operation.condition = Some(condition);
            Some((std::mem::replace(&mut next, operation.end), operation))
        });
        std::iter::once((address, first)).chain(governed).collect()
    }

    fn operation(&self, address: u64) -> Option<(Operation, Vec<u8>)> {
        let set = (self.region_at(address).0).filter(|_| self.image.is_code_at(address))?;
        let rest = self.image.bytes_at(address..u64::MAX);
        let bytes = rest.get(..set.length(rest)?)?;
        let previous = self.image.bytes_at(address.saturating_sub(4)..address);
        let mut operation = set.operation(bytes, address, set.flow(bytes, address, previous))?;
        operation.end = address.checked_add(bytes.len() as u64)?;
        for effect in &mut operation.effects {
            if let Effect::Set(_, source) = effect
                && let Source::Literal(at) = *source
                && let word @ [_, _, _, _] = self.image.bytes_at(at..at.saturating_add(4))
            {
                *source = Source::Constant(self.image.target().order.number(word).cast_signed());
            }
        }
        Some((operation, set.governs(bytes)))
    }

    /// In order of address.
    pub fn branches(&self, addresses: Range<u64>) -> Vec<Branch> {
        let mut branches = Vec::new();
        self.walk(addresses, |step| {
            if let Flow::Call(_) | Flow::Jump(_) = step.flow {
                branches.push(Branch {
                    site: step.address,
                    end: step.address.saturating_add(step.bytes.len() as u64),
                    flow: step.flow,
                });
            }
        });
        branches
    }

    /// The addresses of the instructions, without the data among them.
    pub fn starts(&self, addresses: Range<u64>) -> Vec<u64> {
        let mut starts = Vec::new();
        self.walk(addresses, |step| {
            starts.extend(step.set.map(|_| step.address))
        });
        starts
    }

    /// Where a call that goes through a fixed place in memory finds its target.
    pub fn slot_of(&self, call: &Branch) -> Option<u64> {
        let bytes = self.image.bytes_at(call.site..call.end);
        self.image.arch.code.as_ref()?.slot(bytes, call.end)
    }

    /// Visits every byte of `addresses` once, up to the end of their section.
    pub(super) fn walk(&self, addresses: Range<u64>, mut visit: impl FnMut(Item<'a>)) {
        let (mut address, mut rest) = (addresses.start, self.image.bytes_at(addresses));
        while !rest.is_empty() {
            let (set, room) = self.region_at(address);
            let mut piece;
            (piece, rest) = rest.split_at(room.min(rest.len() as u64) as usize);
            let mut previous: &[u8] = &[];
            while !piece.is_empty() {
                let whole = set.and_then(|set| Some((set, piece.get(..set.length(piece)?)?)));
                let (bytes, flow) = match whole {
                    Some((set, bytes)) => (bytes, set.flow(bytes, address, previous)),
                    None => (self.data(piece, address), Flow::Data),
                };
                visit(Item {
                    address,
                    bytes,
                    flow,
                    set: whole.map(|(set, _)| set),
                });
                (piece, previous) = (&piece[bytes.len()..], bytes);
                address = address.saturating_add(bytes.len() as u64);
            }
        }
    }

    /// The instruction set at `address`, unless it is data, and for how many bytes it goes on.
    fn region_at(&self, address: u64) -> (Option<&'a dyn InstructionSet>, u64) {
        let arch = &self.image.arch;
        let next = self.regions.partition_point(|&(start, _)| start <= address);
        let set = match self.regions[..next].last() {
            Some((_, ByteKind::Data)) => None,
            Some((_, ByteKind::Thumb)) => arch.thumb.as_deref().or(arch.code.as_deref()),
            Some((_, ByteKind::Code)) | None => arch.code.as_deref(),
        };
        let room = self.regions.get(next).map(|(start, _)| start - address);
        (set, room.unwrap_or(u64::MAX))
    }

    fn data(&self, piece: &'a [u8], address: u64) -> &'a [u8] {
        let sizes = [4, 2]
            .into_iter()
            .filter(|_| self.image.arch.alignment() > 1);
        let mut aligned = sizes.filter(|&size| address.is_multiple_of(size as u64));
        (aligned.find_map(|size| piece.get(..size))).unwrap_or(&piece[..1])
    }
}

/// Mapping symbols say what is where. The Thumb bits of functions do where those were stripped.
/// A listing has neither.
fn regions(image: &Image) -> Vec<Region> {
    if !image.arch.has_mapping_symbols {
        return Vec::new();
    }
    let symbols = image.symbols_from(image.symbol_source);
    let marks = symbols.filter_map(|symbol| {
        let content = match symbol.mapping() {
            Some(b't') => ByteKind::Thumb,
            Some(b'd') => ByteKind::Data,
            Some(_) => ByteKind::Code,
            None if symbol.is_thumb => ByteKind::Thumb,
            None if symbol.kind == SymbolKind::Function => ByteKind::Code,
            None => return None,
        };
        image.section_of(&symbol).filter(|it| it.is_loaded)?;
        Some((symbol.address, symbol.mapping().is_some(), content))
    });
    let mut marks: Vec<_> = marks.collect();
    marks.sort_by_key(|&(address, is_mapping, _)| (address, is_mapping));
    let regions = marks.into_iter();
    regions
        .map(|(address, _, content)| (address, content))
        .collect()
}

impl Image {
    /// Near the start of a section there are fewer than `most`.
    pub(crate) fn bytes_before(&self, address: u64, most: u64) -> &[u8] {
        let longest = (1..=most).rev().find_map(|length| {
            let bytes = self.bytes_at(address.checked_sub(length)?..address);
            (bytes.len() as u64 == length).then_some(bytes)
        });
        longest.unwrap_or_default()
    }

    /// What ends at `address`, which has no Thumb bit. It is read backwards from there, which needs
    /// no set-up and misses no call, but can see one that is not there.
    pub(crate) fn call_before(&self, address: u64) -> Before {
        let window = self.bytes_before(address, LONGEST_CALL);
        if self.arch.code.is_none() || window.iter().all(|&byte| byte == 0) {
            return Before::Unreadable;
        }
        let read_as = |set: Option<&dyn InstructionSet>| call_ending(set?, window, address);
        let has_thumb = self.arch.thumb.is_some();
        // Only Thumb code can end in the middle of a word, and one word of it in 16 reads as an ARM
        // call to somewhere far away.
        let is_real = |call: &Before| match *call {
            _ if !has_thumb => true,
            _ if !address.is_multiple_of(4) => false,
            Before::Call(target) => self.is_code_at(target) || !self.has_thumb_before(address),
            _ => true,
        };
        read_as(self.arch.thumb.as_deref())
            .or_else(|| read_as(self.arch.code.as_deref()).filter(is_real))
            .unwrap_or(Before::NoCall)
    }

    /// Whether a core that stopped at `pc` was asleep: it is at an instruction that sleeps, or just
    /// past one. The code is read from `start`, since the end of another instruction may look alike.
    pub(crate) fn sleeps_at(&self, start: u64, pc: u64) -> bool {
        // Few addresses get past this, so a long function is not read again for each of them.
        let (before, after) = (
            self.bytes_before(pc, 4),
            self.bytes_at(pc..pc.saturating_add(4)),
        );
        let ending = (0..before.len()).map(|at| &before[at..]);
        let beginning = (1..=after.len()).map(|length| &after[..length]);
        if !ending.chain(beginning).any(|it| self.arch.sleeps(it)) {
            return false;
        }
        let Some(code) = Code::new(self) else {
            return self.waits_by(pc..=pc);
        };
        let mut sleeps = false;
        code.walk(start..pc.saturating_add(4), |step| {
            let end = step.address.saturating_add(step.bytes.len() as u64);
            let is_near = step.set.is_some() && (step.address == pc || end == pc);
            sleeps |= is_near && self.arch.sleeps(step.bytes);
        });
        sleeps
    }

    fn has_thumb_before(&self, address: u64) -> bool {
        let regions = self.regions.get_or_init(|| regions(self));
        let next = regions.partition_point(|&(start, _)| start < address);
        matches!(regions[..next].last(), Some((_, ByteKind::Thumb)))
    }
}

/// The call in the last bytes of `window`, which ends at `address`.
fn call_ending(set: &dyn InstructionSet, window: &[u8], address: u64) -> Option<Before> {
    set.call_lengths().iter().find_map(|&length| {
        let (earlier, bytes) = window.split_at(window.len().checked_sub(length)?);
        let previous = &earlier[earlier.len().saturating_sub(4)..];
        let is_whole = set.length(bytes) == Some(length);
        match is_whole.then(|| set.flow(bytes, address - length as u64, previous))? {
            Flow::Call(Some(target)) => Some(Before::Call(target)),
            Flow::Call(None) => Some(Before::IndirectCall),
            _ => None,
        }
    })
}
