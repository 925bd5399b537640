//! A sample's stack: from its program counter, the kernel's chain, or a copy to unwind.

use std::cell::Cell;

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER,
};
use linux_perf_data::linux_perf_event_reader::{CpuMode, SampleRecord};
use object::Architecture;
use rustc_hash::FxHashMap;

use super::copied::{Copied, Numbering};
use super::events::Event;
use super::files::Files;
use super::header::Header;
use super::kernel::Kernel;
use super::tasks::Space;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::target::ByteOrder;
use crate::base::wording::percent;
use crate::modules::{Address, Identity, Modules};
use crate::recording::StackEntry;
use crate::unwind::{ShortStacks, Unwinder};

/// `kernel.perf_event_max_stack`, unless the event says otherwise.
const USUAL_DEPTH_LIMIT: usize = 127;
/// A library without frame pointers loses a few callers in any healthy profile.
const MATERIAL_SHARE: f64 = 0.2;

pub(super) struct StackReader<'m> {
    pub modules: &'m mut Modules,
    pub files: Files,
    pub kernel: Kernel,
    /// The latest stack, innermost first.
    pub steps: Vec<StackEntry>,
    /// simpleperf has moved return addresses into their calls, and unwinds on the device.
    is_simpleperf: bool,
    order: ByteOrder,
    numbering: Option<Numbering>,
    depth_limit: usize,
    unwinders: FxHashMap<Architecture, Unwinder>,
    unwound: Vec<StackEntry>,
    short: ShortStacks,
    /// The weights of the chains that have no caller, of those at the limit, and of all.
    lone: f64,
    too_deep: f64,
    chained: f64,
}

impl<'m> StackReader<'m> {
    pub fn new(header: &Header, event: &Event, files: Files, modules: &'m mut Modules) -> Self {
        let attribute = &event.attribute;
        Self {
            modules,
            files,
            kernel: Kernel::default(),
            steps: Vec::new(),
            is_simpleperf: header.is_simpleperf,
            order: match header.order {
                Endianness::LittleEndian => ByteOrder::Little,
                Endianness::BigEndian => ByteOrder::Big,
            },
            numbering: Numbering::of(header.machine.as_deref(), attribute.sample_regs_user),
            depth_limit: match attribute.sample_max_stack {
                0 => USUAL_DEPTH_LIMIT,
                limit => limit.into(),
            },
            unwinders: FxHashMap::default(),
            unwound: Vec::new(),
            short: ShortStacks::of_copies(),
            lone: 0.0,
            too_deep: 0.0,
            chained: 0.0,
        }
    }

    /// Fills [`Self::steps`] with at least one.
    pub fn walk(&mut self, sample: &SampleRecord<'_>, space: &Space, weight: f64) {
        self.steps.clear();
        let user_steps = self.follow_chain(sample, space);
        let copied = self
            .numbering
            .and_then(|it| Some((it, Copied::of(sample, it)?)));
        if self.steps.is_empty() && (copied.is_none() || sample.cpu_mode != CpuMode::User) {
            self.push(sample.ip.unwrap_or(0), sample.cpu_mode, space, true);
        }
        match copied {
            Some((numbering, copied)) if user_steps == 0 => {
                self.unwind(copied, numbering, space, weight);
            }
            _ if sample.callchain.is_some() => self.judge_chain(sample, user_steps, weight),
            _ => {}
        }
    }

    /// Says how many of its steps are not the kernel's.
    fn follow_chain(&mut self, sample: &SampleRecord<'_>, space: &Space) -> usize {
        let chain = sample.callchain.iter();
        let entries = chain.flat_map(|it| (0..it.len()).filter_map(|index| it.get(index)));
        let (mut mode, mut is_pc, mut user_steps) = (sample.cpu_mode, true, 0);
        for entry in entries {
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

    fn judge_chain(&mut self, sample: &SampleRecord<'_>, user_steps: usize, weight: f64) {
        let entries = sample.callchain.as_ref().map_or(0, |it| it.len());
        // At the limit, a chain is longer still by its marks of context.
        let was_cut = !self.is_simpleperf && entries > self.depth_limit;
        self.chained += weight;
        match user_steps {
            1 => self.lone += weight,
            _ if was_cut && self.steps.len() > self.depth_limit / 2 => self.too_deep += weight,
            _ => return,
        }
        self.steps.push(StackEntry::Unfinished);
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
        let dwarf = if self.is_simpleperf {
            "-g"
        } else {
            "--call-graph dwarf"
        };
        let (weight, cause) = match self.lone >= self.too_deep {
            true => (
                self.lone,
                format!(
                    "have no caller, as happens in code without frame pointers. Record with {dwarf}, \
                 or build with -fno-omit-frame-pointer"
                ),
            ),
            false => (
                self.too_deep,
                format!(
                    "end at the kernel's limit of {} frames. Raise it with `sysctl \
                 kernel.perf_event_max_stack=1024`",
                    self.depth_limit
                ),
            ),
        };
        let of_chains = (weight > self.chained * MATERIAL_SHARE / 10.0).then(|| {
            let message = format!("{} of the stacks {cause}", percent(weight, self.chained));
            Severity::warning_if(weight >= self.chained * MATERIAL_SHARE)
                .of(FindingCode::ShortStacks, message)
        });
        self.short.finding(self.modules).or(of_chains)
    }
}
