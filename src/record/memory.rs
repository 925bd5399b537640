//! A target's memory during one halt. Each read is a round trip, so none is made twice.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fault::Fault;
use super::remote::Client;
use crate::base::target::{ByteOrder, Target};
use crate::image::dwarf::Member;

/// Reading a Cortex-M's peripherals can change them, and no stack or task lies there.
const PERIPHERALS: [Range<u64>; 2] = [0x4000_0000..0x6000_0000, 0xe000_0000..0x1_0000_0000];
/// Skipping fewer bytes than this costs more than reading them.
const SMALL_GAP: u64 = 96;
const LONGEST_NAME: u64 = 32;

/// What reading a target's memory depends on.
#[derive(Clone, Copy)]
pub(super) struct Chip {
    pub target: Target,
    pub is_cortex_m: bool,
}

/// A read that fails gives `None`. If the fault was the connection's, [`Self::finish`] gives it.
pub(super) struct Memory<'a> {
    client: &'a mut Client,
    chip: Chip,
    /// By address. None lies within another.
    blocks: BTreeMap<u64, Vec<u8>>,
    fault: Option<Fault>,
}

impl Chip {
    pub fn memory(self, client: &mut Client) -> Memory<'_> {
        Memory {
            client,
            chip: self,
            blocks: BTreeMap::new(),
            fault: None,
        }
    }
}

impl Memory<'_> {
    pub fn finish(self) -> Result<(), Fault> {
        self.fault.map_or(Ok(()), Err)
    }

    pub fn client(&self) -> &Client {
        self.client
    }

    pub fn order(&self) -> ByteOrder {
        self.chip.target.order
    }

    /// The bytes in a pointer.
    pub fn word_size(&self) -> u64 {
        self.chip.target.word.bytes() as u64
    }

    /// Asks the server, unless an earlier request has met a fault.
    pub fn ask<T>(&mut self, ask: impl FnOnce(&mut Client) -> Result<T, Fault>) -> Option<T> {
        if self.fault.is_some() {
            return None;
        }
        ask(self.client).map_err(|it| self.fault = Some(it)).ok()
    }

    /// Bytes that have been read already.
    pub fn cached(&self, address: u64, length: u64) -> Option<&[u8]> {
        let (start, bytes) = self.blocks.range(..=address).next_back()?;
        let rest = bytes.get(usize::try_from(address - start).ok()?..)?;
        rest.get(..usize::try_from(length).ok()?)
    }

    /// Reads as much of `addresses` as can be read, unless all of it has been.
    pub fn fetch(&mut self, addresses: Range<u64>) {
        let Range { start, end } = addresses;
        let length = end.saturating_sub(start);
        let overlaps = |it: &Range<u64>| start < it.end && it.start < end;
        let is_peripheral = self.chip.is_cortex_m && PERIPHERALS.iter().any(overlaps);
        if is_peripheral || length == 0 || self.cached(start, length).is_some() {
            return;
        }
        let bytes = self.ask(|client| client.memory(start, length as usize));
        if let Some(bytes) = bytes.filter(|it| self.cached(start, it.len() as u64).is_none()) {
            let end = start + bytes.len() as u64;
            let is_within = |&at: &u64, block: &mut Vec<u8>| at + block.len() as u64 <= end;
            self.blocks.extract_if(start..end, is_within).for_each(drop);
            self.blocks.insert(start, bytes);
        }
    }

    /// Reads these members of the structure at `base`.
    pub fn fetch_members(&mut self, base: u64, members: impl IntoIterator<Item = Option<Member>>) {
        let span = |it: Member| {
            let start = base.checked_add(it.offset)?;
            Some(start..start.checked_add(it.size.min(LONGEST_NAME))?)
        };
        self.fetch_all(members.into_iter().flatten().filter_map(span));
    }

    /// Reads all of `spans`, the near ones in one request.
    pub fn fetch_all(&mut self, spans: impl IntoIterator<Item = Range<u64>>) {
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable_by_key(|it| it.start);
        spans.dedup_by(|next, kept| {
            let is_near = next.start.saturating_sub(kept.end) < SMALL_GAP;
            if is_near {
                kept.end = kept.end.max(next.end);
            }
            is_near
        });
        spans.into_iter().for_each(|it| self.fetch(it));
    }

    pub fn bytes(&mut self, address: u64, length: u64) -> Option<&[u8]> {
        self.fetch(address..address.checked_add(length)?);
        self.cached(address, length)
    }

    /// An unsigned integer of up to eight bytes.
    pub fn number(&mut self, address: u64, size: u64) -> Option<u64> {
        (1..=8).contains(&size).then_some(())?;
        let order = self.order();
        Some(order.number(self.bytes(address, size)?))
    }

    pub fn word(&mut self, address: u64) -> Option<u64> {
        self.number(address, self.word_size())
    }

    pub fn words(&mut self, address: u64, count: u64) -> Option<Vec<u64>> {
        let (order, size) = (self.order(), self.word_size());
        let words = self.bytes(address, count * size)?.chunks(size as usize);
        Some(words.map(|it| order.number(it)).collect())
    }

    /// The value of a member of the structure at `base`, if this build has that member.
    pub fn member(&mut self, base: u64, member: Option<Member>) -> Option<u64> {
        let Member { offset, size } = member?;
        self.number(base.checked_add(offset)?, size)
    }

    /// The same for a pointer. `None` if it is null.
    pub fn pointer(&mut self, base: u64, member: Option<Member>) -> Option<u64> {
        self.member(base, member).filter(|&it| it != 0)
    }

    /// The name in a member that is an array of characters.
    pub fn name_in(&mut self, base: u64, member: Option<Member>) -> Option<String> {
        let Member { offset, size } = member?;
        text(self.bytes(base.checked_add(offset)?, size.min(LONGEST_NAME))?)
    }

    /// The name that a member points to. It may end just before the memory does.
    pub fn name_behind(&mut self, base: u64, member: Option<Member>) -> Option<String> {
        let address = self.pointer(base, member)?;
        self.fetch(address..address.checked_add(LONGEST_NAME)?);
        text(
            (1..=LONGEST_NAME)
                .rev()
                .find_map(|it| self.cached(address, it))?,
        )
    }
}

/// `None` for bytes that are no name. A character that was cut short ends it.
fn text(bytes: &[u8]) -> Option<String> {
    let chunk = bytes
        .split(|&byte| byte == 0)
        .next()?
        .utf8_chunks()
        .next()?;
    let name = chunk.valid();
    (!name.is_empty() && !name.contains(char::is_control)).then(|| name.to_owned())
}
