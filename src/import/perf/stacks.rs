//! A sample's stack: from its program counter, the kernel's chain, or a copy to unwind.

use std::cell::Cell;

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER,
};
use linux_perf_data::linux_perf_event_reader::{AttrFlags, CpuMode, SampleFormat, SampleRecord};
use object::Architecture;
use rustc_hash::FxHashMap;

use super::chains::{Chain, Chains};
use super::copied::{Copied, Numbering};
use super::event::Event;
use super::events::Events;
use super::files::Files;
use super::header::Header;
use super::kernel::Kernel;
use super::tasks::Space;
use crate::base::finding::Finding;
use crate::base::target::ByteOrder;
use crate::modules::{Address, Identity, Modules};
use crate::recording::StackEntry;
use crate::unwind::{ShortStacks, Unwinder};

/// Ends a chain whose user part comes later, in a record that is not read.
const CONTEXT_USER_DEFERRED: u64 = -640_i64 as u64;

pub(super) struct StackReader<'m> {
    pub modules: &'m mut Modules,
    pub files: Files,
    pub kernel: Kernel,
    pub chains: Chains,
    /// The latest stack, innermost first.
    pub steps: Vec<StackEntry>,
    /// simpleperf has moved return addresses into their calls, and unwinds on the device.
    pub is_simpleperf: bool,
    order: ByteOrder,
    numbering: Option<Numbering>,
    unwinders: FxHashMap<Architecture, Unwinder>,
    unwound: Vec<StackEntry>,
    short: ShortStacks,
}

impl<'m> StackReader<'m> {
    pub fn new(header: &Header, events: &Events, files: Files, modules: &'m mut Modules) -> Self {
        let mut registers = events.list.iter().map(|it| it.attribute.sample_regs_user);
        let registers = registers.find(|&it| it != 0).unwrap_or(0);
        Self {
            modules,
            files,
            kernel: Kernel::default(),
            chains: Chains::new(header.is_simpleperf),
            steps: Vec::new(),
            is_simpleperf: header.is_simpleperf,
            order: match header.order {
                Endianness::LittleEndian => ByteOrder::Little,
                Endianness::BigEndian => ByteOrder::Big,
            },
            numbering: Numbering::of(header.machine.as_deref(), registers),
            unwinders: FxHashMap::default(),
            unwound: Vec::new(),
            short: ShortStacks::of_copies(),
        }
    }

    /// Fills [`Self::steps`] with at least one. `event` is the one that took the sample.
    pub fn walk(&mut self, sample: &SampleRecord<'_>, event: &Event, space: &Space, weight: f64) {
        self.steps.clear();
        let user_steps = self.follow_chain(sample, space);
        let copied = self
            .numbering
            .and_then(|it| Some((it, Copied::of(sample, it)?)));
        if self.steps.is_empty() && (copied.is_none() || sample.cpu_mode != CpuMode::User) {
            self.push(sample.ip.unwrap_or(0), sample.cpu_mode, space, true);
        }
        self.chains.has_user_parts |= weight > 0.0 && (user_steps > 0 || copied.is_some());
        match copied {
            Some((numbering, copied)) if user_steps == 0 => {
                self.unwind(copied, numbering, space, weight);
            }
            _ if sample.callchain.is_some() => {
                let chain = Chain {
                    steps: self.steps.len(),
                    user_steps,
                    depth_limit: event.depth_limit(),
                    has_program: !space.is_empty(),
                    omits_user: user_steps == 0 && self.omits_user(sample, event),
                };
                if self.chains.judge(sample, &chain, weight) {
                    self.steps.push(StackEntry::Unfinished);
                }
            }
            _ => {}
        }
    }

    /// Whether the user part was left out of the chain, with no copy to unwind in its place.
    fn omits_user(&self, sample: &SampleRecord<'_>, event: &Event) -> bool {
        let is_unwound = event.carries(SampleFormat::STACK_USER) && self.numbering.is_some();
        event.has(AttrFlags::EXCLUDE_CALLCHAIN_USER) && !is_unwound
            || entries(sample).any(|it| it == CONTEXT_USER_DEFERRED)
    }

    /// Says how many of its steps are not the kernel's.
    fn follow_chain(&mut self, sample: &SampleRecord<'_>, space: &Space) -> usize {
        let (mut mode, mut is_pc, mut user_steps) = (sample.cpu_mode, true, 0);
        for entry in entries(sample).take_while(|&it| it != CONTEXT_USER_DEFERRED) {
            if entry >= PERF_CONTEXT_MAX {
                let next = match entry {
                    PERF_CONTEXT_KERNEL => CpuMode::Kernel,
                    PERF_CONTEXT_USER => CpuMode::User,
                    _ => CpuMode::Unknown,
                };
                is_pc |= next != mode;
                mode = next;
                continue;
            }
            let is_return = !is_pc && !self.is_simpleperf;
            // In code without frame pointers the kernel follows whatever the register holds.
            if !self.push(entry.wrapping_sub(is_return.into()), mode, space, is_pc) {
                break;
            }
            user_steps += usize::from(mode == CpuMode::User);
            is_pc = false;
        }
        user_steps
    }

    /// A program counter is kept even where nothing is mapped. Says whether the step was kept.
    fn push(&mut self, running: u64, mode: CpuMode, space: &Space, is_pc: bool) -> bool {
        let at = match mode {
            CpuMode::Kernel => Some(self.kernel.locate(running, &self.files, self.modules)),
            CpuMode::User => self.files.locate(space, running, self.modules),
            _ => None,
        };
        let Some(at) = at.or_else(|| is_pc.then(|| self.unknown())) else {
            return false;
        };
        // A kernel without names is one frame, however deep it is.
        let is_repeat = mode == CpuMode::Kernel && self.steps.last() == Some(&StackEntry::Code(at));
        if !is_repeat {
            self.steps.push(StackEntry::Code(at));
        }
        true
    }

    fn unknown(&mut self) -> Address {
        let module = self.modules.locate(&Identity::nowhere());
        Address { module, offset: 0 }
    }

    fn unwind(&mut self, mut copied: Copied<'_>, numbering: Numbering, space: &Space, weight: f64) {
        let first = self.files.locate(space, copied.pc, self.modules);
        let image = first.and_then(|at| self.modules[at.module].image.as_ref());
        let machine = image.map_or(numbering.machine(), |it| it.machine());
        let end = loop {
            let unwinder = self.unwinders.entry(machine);
            let unwinder = unwinder.or_insert_with(|| Unwinder::new(machine, self.order));
            let unopened = Cell::new(None);
            let locate = |running| {
                let placed = self.files.place(space.at(running)?, running);
                placed.map_err(|file| unopened.set(Some(file))).ok()
            };
            let end = unwinder.unwind(
                copied.pc,
                &mut copied,
                self.modules,
                locate,
                &mut self.unwound,
            );
            match unopened.get() {
                Some(file) => self.files.find(file, self.modules),
                None => break end,
            };
        };
        if !matches!(self.unwound.first(), Some(StackEntry::Code(_))) {
            let at = first.unwrap_or_else(|| self.unknown());
            self.unwound.insert(0, StackEntry::Code(at));
        }
        self.short.count(end, &self.unwound, weight);
        self.steps.extend(&self.unwound);
    }

    /// `short-stacks`.
    pub fn finding(&self) -> Option<Finding> {
        (self.short.finding(self.modules)).or_else(|| self.chains.finding())
    }
}

/// The addresses in a sample's chain, and its marks of context.
fn entries(sample: &SampleRecord<'_>) -> impl Iterator<Item = u64> {
    let chain = sample.callchain.iter();
    chain.flat_map(|it| (0..it.len()).filter_map(|index| it.get(index)))
}
