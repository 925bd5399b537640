//! DWARF's call frame information, from `.debug_frame` or `.eh_frame`.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, CommonInformationEntry, DebugFrame, EhFrame, RegisterRule,
    RunTimeEndian, UnwindContext, UnwindExpression, UnwindOffset, UnwindSection, UnwindTableRow,
    Vendor,
};

use super::machine::Machine;
use super::rule::{Entered, Exit, Origin, Rule};
use crate::image::Image;
use crate::image::dwarf::Slice;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameSection {
    Debug,
    Exceptions,
}

pub(super) struct Cfi {
    kind: FrameSection,
    bytes: Vec<u8>,
    bases: BaseAddresses,
    endian: RunTimeEndian,
    machine: &'static Machine,
    /// Ascending: each function's addresses, and where in `bytes` it is described.
    index: Vec<(Range<u64>, usize)>,
}

impl Cfi {
    /// `is_live` tells the ranges of real functions from those of functions that the linker dropped.
    pub fn new(
        kind: FrameSection,
        image: &Image,
        machine: &'static Machine,
        is_live: impl Fn(&Range<u64>) -> bool,
    ) -> Option<Self> {
        let (address, bytes) = image.unwind_section(match kind {
            FrameSection::Debug => ".debug_frame",
            FrameSection::Exceptions => ".eh_frame",
        })?;
        let mut cfi = Self {
            kind,
            bytes: bytes.into_owned(),
            bases: BaseAddresses::default().set_eh_frame(address),
            endian: image.target().order.for_gimli(),
            machine,
            index: Vec::new(),
        };
        cfi.index = match kind {
            FrameSection::Debug => cfi.list(&cfi.debug_frame()),
            FrameSection::Exceptions => cfi.list(&cfi.eh_frame()),
        };
        (cfi.index).retain(|(range, _)| !range.is_empty() && is_live(range));
        (cfi.index).sort_unstable_by_key(|(range, offset)| (range.start, *offset));
        Some(cfi)
    }

    /// The rule at `address`, and the addresses of its function.
    pub fn rule(&self, address: u64) -> Option<(Rule, Range<u64>)> {
        let (range, offset) = self.function(address)?;
        let rule = match self.kind {
            FrameSection::Debug => self.read(&self.debug_frame(), *offset, address),
            FrameSection::Exceptions => self.read(&self.eh_frame(), *offset, address),
        };
        Some((rule?, range.clone()))
    }

    /// The addresses of the function that holds `address`, and where it is described.
    pub fn function(&self, address: u64) -> Option<&(Range<u64>, usize)> {
        let after = self.index.partition_point(|it| it.0.start <= address);
        (self.index[..after].last()).filter(|it| it.0.contains(&address))
    }

    /// Where a function of `.eh_frame` has a frame of its own in `pointer`, the frame pointer.
    pub fn framed(&self, offset: usize, pointer: u16) -> Option<Vec<Range<u64>>> {
        let section = self.eh_frame();
        let entry = section.fde_from_offset(&self.bases, offset.into(), EhFrame::cie_from_offset);
        let (entry, mut context) = (entry.ok()?, UnwindContext::new());
        let mut rows = entry.rows(&section, &self.bases, &mut context).ok()?;
        let mut framed = Vec::new();
        while let Some(row) = rows.next_row().ok()? {
            let is_saved = |number| row.register(gimli::Register(number)).is_some();
            let has_frame = match (row.cfa(), self.machine.link) {
                // These machines' tables often go on counting from the stack pointer.
                (_, Some(link)) => is_saved(pointer) && is_saved(link),
                (CfaRule::RegisterAndOffset { register, .. }, _) => register.0 == pointer,
                (CfaRule::Expression(_), _) => is_saved(pointer),
            };
            framed.extend(has_frame.then(|| row.start_address()..row.end_address()));
        }
        Some(framed)
    }

    fn debug_frame(&self) -> DebugFrame<Slice<'_>> {
        let mut section = DebugFrame::new(&self.bytes, self.endian);
        section.set_address_size(self.machine.word);
        section.set_vendor(Vendor::AArch64);
        section
    }

    fn eh_frame(&self) -> EhFrame<Slice<'_>> {
        let mut section = EhFrame::new(&self.bytes, self.endian);
        section.set_address_size(self.machine.word);
        section.set_vendor(Vendor::AArch64);
        section
    }

    /// Damage costs only the entries from there on.
    fn list<'a, S: UnwindSection<Slice<'a>>>(&self, section: &S) -> Vec<(Range<u64>, usize)> {
        let mut entries = section.entries(&self.bases);
        let mut common = None::<CommonInformationEntry<_>>;
        let functions = std::iter::from_fn(|| entries.next().ok()?).filter_map(|entry| {
            let CieOrFde::Fde(partial) = entry else {
                return None;
            };
            // Neighbours nearly always share their common part.
            let entry = partial.parse(|section, bases, offset| match &common {
                Some(known) if known.offset() == UnwindOffset::into(offset) => Ok(known.clone()),
                _ => Ok(common
                    .insert(section.cie_from_offset(bases, offset)?)
                    .clone()),
            });
            let entry = entry.ok()?;
            Some((entry.initial_address()..entry.end_address(), entry.offset()))
        });
        functions.collect()
    }

    fn read<'a, S: UnwindSection<Slice<'a>>>(
        &self,
        section: &S,
        offset: usize,
        address: u64,
    ) -> Option<Rule> {
        let entry = section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset);
        let (entry, mut context) = (entry.ok()?, UnwindContext::new());
        let row = entry.unwind_info_for_address(section, &self.bases, &mut context, address);
        let column = entry.cie().return_address_register().0;
        let mut rule = self.translate(section, row.ok()?, column)?;
        if let (true, Exit::To(_, entered)) = (entry.is_signal_trampoline(), &mut rule.exit) {
            *entered = Entered::Interrupted;
        }
        Some(rule)
    }

    /// `column` is that of the return address.
    fn translate<'a, S: UnwindSection<Slice<'a>>>(
        &self,
        section: &S,
        row: &UnwindTableRow<usize>,
        column: u16,
    ) -> Option<Rule> {
        let machine = self.machine;
        let code = |it: &UnwindExpression<usize>| Some(it.get(section).ok()?.0.slice().into());
        let source = |number: u16| match row.register(gimli::Register(number))? {
            RegisterRule::SameValue => None,
            RegisterRule::Offset(offset) => Some(Origin::Saved(offset)),
            RegisterRule::ValOffset(offset) => Some(Origin::Base(offset)),
            RegisterRule::Register(other) => Some(Origin::Register(other.0, 0)),
            RegisterRule::Expression(it) => Some(code(&it).map_or(Origin::Lost, Origin::SavedAt)),
            RegisterRule::ValExpression(it) => {
                Some(code(&it).map_or(Origin::Lost, Origin::Computed))
            }
            _ => Some(Origin::Lost),
        };
        let in_column = source(column).unwrap_or(Origin::Register(column, 0));
        let exit = match (machine.link, source(machine.pc)) {
            // Only the code that saves an interrupted context has both.
            (Some(link), Some(pc)) if machine.has_pc_column && source(link).is_some() => {
                Exit::To(pc, Entered::Interrupted)
            }
            (Some(link), _) if link != column => Exit::To(in_column, Entered::Linked),
            _ => Exit::To(in_column, Entered::Called),
        };
        let saved = (0..machine.registers).filter_map(|number| Some((number, source(number)?)));
        Some(Rule {
            base: match row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } => {
                    Origin::Register(register.0, *offset)
                }
                CfaRule::Expression(it) => Origin::Computed(code(it)?),
            },
            saved: saved.collect(),
            exit,
        })
    }
}
