//! Spells out machine code, for ARM, Thumb, AArch64, RISC-V and x86.

use std::ops::Range;

use capstone::Capstone;

use super::Image;
pub(crate) use super::arch::Flow;
use super::arch::InstructionSet;
use super::code::{Code, Item};
use crate::base::target::ByteOrder;

pub(crate) struct Decoder<'a> {
    image: &'a Image,
    code: Code<'a>,
    engines: Vec<(&'a dyn InstructionSet, Vec<Capstone>)>,
}

/// An instruction, or a word of data among the instructions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Instruction<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub mnemonic: String,
    /// Those of a branch end in its target, in some form, after a space.
    pub operands: String,
    pub flow: Flow,
    /// The disassembler does not know it, so it is spelled as its bytes.
    pub is_raw: bool,
}

impl<'a> Decoder<'a> {
    /// `None` for a machine that has no decoder.
    pub fn new(image: &'a Image) -> Option<Self> {
        Self::for_bytes(image).filter(|it| it.engines.iter().all(|(_, all)| !all.is_empty()))
    }

    /// Also for a machine whose instructions can only be told apart, not spelled.
    pub(super) fn for_bytes(image: &'a Image) -> Option<Self> {
        let sets = image.arch.code.iter().chain(&image.arch.thumb);
        Some(Self {
            image,
            code: Code::new(image)?,
            engines: sets.map(|set| (&**set, set.engines())).collect(),
        })
    }

    /// Everything in `addresses`, which must start at an instruction and lie in one section.
    pub fn decode(&self, addresses: Range<u64>) -> Vec<Instruction<'a>> {
        let mut steps = Vec::new();
        self.code.walk(addresses, |step| steps.push(step));
        let mut decoded = Vec::with_capacity(steps.len());
        let mut rest = steps.as_slice();
        while let [first, others @ ..] = rest {
            let governed = first.set.map_or(0, |set| set.governs(first.bytes).len());
            let followers = others.iter().take(governed);
            let group;
            (group, rest) = rest.split_at(1 + followers.take_while(|it| it.set.is_some()).count());
            match self.spell(group) {
                Some(spelled) => decoded.extend(spelled),
                None => decoded.extend(group.iter().map(|step| self.raw(step))),
            }
        }
        decoded
    }

    /// All of `group` or nothing, since an instruction that has lost its condition is another one.
    fn spell(&self, group: &[Item<'a>]) -> Option<Vec<Instruction<'a>>> {
        let (address, set) = (group.first()?.address, group.first()?.set?);
        if group.iter().any(|step| set.is_misread(step.bytes)) {
            return None;
        }
        let bytes: Vec<u8> = group.iter().flat_map(|step| step.bytes).copied().collect();
        let (_, engines) =
            (self.engines.iter()).find(|(known, _)| std::ptr::addr_eq(*known, set))?;
        let mut attempts = engines.iter().flat_map(|it| it.disasm_all(&bytes, address));
        let lengths = group.iter().map(|step| step.bytes.len());
        let found = attempts.find(|found| found.iter().map(|it| it.len()).eq(lengths.clone()))?;
        let spelled = group
            .iter()
            .zip(found.iter())
            .map(|(step, it)| Instruction {
                address: step.address,
                bytes: step.bytes,
                mnemonic: it.mnemonic().unwrap_or_default().to_owned(),
                operands: it.op_str().unwrap_or_default().to_owned(),
                flow: step.flow,
                is_raw: false,
            });
        Some(spelled.collect())
    }

    fn raw(&self, step: &Item<'a>) -> Instruction<'a> {
        let (mnemonic, mut operands) = match step.set {
            Some(set) => set.raw(step.bytes),
            None => data(step.bytes, self.image.target().order),
        };
        if let Flow::Call(Some(target)) | Flow::Jump(Some(target)) = step.flow {
            operands += &format!(" -> {target:#x}");
        }
        Instruction {
            address: step.address,
            bytes: step.bytes,
            mnemonic: mnemonic.to_owned(),
            operands,
            flow: step.flow,
            is_raw: step.set.is_some(),
        }
    }
}

fn data(bytes: &[u8], order: ByteOrder) -> (&'static str, String) {
    let value = order.number(bytes);
    let directive = match bytes.len() {
        4 => ".word",
        2 => ".short",
        _ => ".byte",
    };
    let width = 2 + 2 * bytes.len();
    (directive, format!("{value:#0width$x}"))
}
