//! A sample's stack: from its program counter, the kernel's chain, or a copy to unwind.

mod chain;
mod copied;
mod deferred;
mod flaws;
mod follow;
mod known;

use std::cell::Cell;

use object::Architecture;
use rustc_hash::FxHashMap;

use super::code::Code;
use super::events::{Event, Events};
use super::format::attribute::{field, flag};
use super::format::header::Header;
use super::format::records::{Mode, Records};
use super::format::sample::SampleRecord;
use super::tasks::Process;
use crate::base::finding::Finding;
use crate::base::target::ByteOrder;
use crate::recording::{Paths, StackEntry, StackId, StackTree};
use crate::unwind::{End, ShortStacks, SkippedCallers, Unwinder};
use chain::Chain;
use copied::{Copied, Numbering};
use deferred::DeferredChains;
use flaws::Flaws;
use known::{Ending, Known, KnownStacks};

pub(super) struct StackReader<'m> {
    pub code: Code<'m>,
    /// That of the latest sample.
    chain: Chain,
    /// The latest stack, innermost first.
    steps: Vec<StackEntry>,
    known: KnownStacks,
    deferred: DeferredChains<'m>,
    skipped: SkippedCallers,
    flaws: Flaws,
    /// simpleperf has moved return addresses into their calls, and unwinds on the device.
    is_simpleperf: bool,
    branch_limit: Option<usize>,
    order: ByteOrder,
    numbering: Option<Numbering>,
    unwinders: FxHashMap<Architecture, Unwinder>,
    unwound: Vec<StackEntry>,
    short: ShortStacks,
}

impl<'m> StackReader<'m> {
    /// `records` reads the file from its start.
    pub fn new(
        header: &Header,
        events: &Events,
        code: Code<'m>,
        records: &'m dyn Fn() -> Records<'m>,
    ) -> Self {
        let mut registers = events.list.iter().map(|it| it.attribute.registers);
        let registers = registers.find(|&it| it != 0).unwrap_or(0);
        Self {
            code,
            chain: Chain::default(),
            steps: Vec::new(),
            known: KnownStacks::default(),
            deferred: DeferredChains::new(records),
            skipped: SkippedCallers::default(),
            flaws: Flaws::new(header.is_simpleperf),
            is_simpleperf: header.is_simpleperf,
            branch_limit: header.branch_limit,
            order: header.order,
            numbering: Numbering::of(header.machine.as_deref(), registers),
            unwinders: FxHashMap::default(),
            unwound: Vec::new(),
            short: ShortStacks::of_copies(),
        }
    }

    /// Adds the sample's stack to `tree`. `event` is the one that took the sample, and `weight` is
    /// its part in the findings about stacks.
    pub fn walk(
        &mut self,
        sample: &SampleRecord<'_>,
        event: &Event,
        process: &Process,
        weight: f64,
        tree: &mut StackTree,
    ) -> StackId {
        self.gather(sample, event, process);
        let copied = self.numbering.and_then(|it| Copied::of(sample, it));
        let copied = copied.filter(|_| !self.chain.has_user_part());
        self.chain.copy = copied.as_ref().map(|it| (it.pc, it.stack_pointer));
        let known = self.known.get(&self.chain, copied.as_ref());
        let Known { stack, ending } = known.unwrap_or_else(|| self.learn(copied, process, tree));
        if let Some(StackEntry::Code(innermost)) = tree.entries(stack).next() {
            self.code.count_sample(innermost.module);
        }
        match ending {
            Ending::Unwound(end, outermost) => {
                self.flaws.has_user_parts |= weight > 0.0;
                self.short.count(end, &[outermost], weight);
            }
            Ending::Followed {
                has_user_part,
                flaw,
            } if self.chain.is_recorded => {
                self.flaws.has_user_parts |= weight > 0.0 && has_user_part;
                self.flaws.count(flaw, weight);
            }
            Ending::Followed { .. } => {}
        }
        stack
    }

    /// Whether the user part was left out of the event's chains, with no copy to unwind in its place.
    fn omits_user(&self, event: &Event) -> bool {
        let is_unwound = event.attribute.carries(field::STACK_USER) && self.numbering.is_some();
        event.attribute.has(flag::EXCLUDE_CALLCHAIN_USER) && !is_unwound
    }

    /// Works out a stack that no earlier sample is known to have had.
    fn learn(
        &mut self,
        mut copied: Option<Copied<'_>>,
        process: &Process,
        tree: &mut StackTree,
    ) -> Known {
        let course = self.follow(process);
        if self.steps.is_empty() && (copied.is_none() || self.chain.mode != Mode::User) {
            self.push_program_counter(process);
        }
        let ending = match &mut copied {
            Some(copied) => self.unwind(copied, process),
            None => {
                let (flaw, is_unfinished) =
                    flaws::judge(&self.chain, &course, !process.space.is_empty());
                (self.steps).extend(is_unfinished.then_some(StackEntry::Unfinished));
                let has_user_part = course.user_steps > 0;
                Ending::Followed {
                    has_user_part,
                    flaw,
                }
            }
        };
        let stack = (tree.add(self.steps.iter().rev().copied())).unwrap_or_default();
        let (readings, known) = (copied.map(|it| it.readings), Known { stack, ending });
        (self.known).add(&self.chain, readings.unwrap_or_default(), known);
        known
    }

    /// Adds the steps of a copy to those of the kernel.
    fn unwind(&mut self, copied: &mut Copied<'_>, process: &Process) -> Ending {
        let first = self.code.in_process(process, copied.pc).map(|it| it.at);
        let image = first.and_then(|at| self.code.modules[at.module].image.as_ref());
        let machine = image.map_or(copied.numbering.machine(), |it| it.machine());
        let (unopened, outermost) = (Cell::new(None), Cell::new(copied.pc));
        let end = loop {
            let unwinder = self.unwinders.entry(machine);
            let unwinder = unwinder.or_insert_with(|| Unwinder::new(machine, self.order));
            let locate = |running| {
                outermost.set(running);
                let placed = self.code.files.place(process.space.at(running)?, running);
                placed.map_err(|file| unopened.set(Some(file))).ok()
            };
            let (pc, modules) = (copied.pc, &*self.code.modules);
            let end = unwinder.unwind(pc, copied, modules, locate, &mut self.unwound);
            match unopened.take() {
                Some(file) => self.code.files.find(file, self.code.modules),
                None => break end,
            };
        };
        match &mut self.unwound[..] {
            [StackEntry::Code(_), .., StackEntry::Code(last), _] if end == End::NoImage => {
                // The unwinder knows only files, and this may be generated code that has a name.
                let call = outermost.get().wrapping_sub(1);
                *last = (self.code.in_process(process, call)).map_or(*last, |it| it.at);
            }
            [StackEntry::Code(own), ..] if end == End::NoImage => *own = first.unwrap_or(*own),
            [StackEntry::Code(_), ..] => {}
            _ => {
                let at = first.unwrap_or_else(|| self.code.nowhere());
                self.unwound.insert(0, StackEntry::Code(at));
            }
        }
        self.steps.extend(&self.unwound);
        let outermost = self.unwound.iter().rfind(|it| it.address().is_some());
        Ending::Unwound(end, outermost.copied().unwrap_or(StackEntry::Unfinished))
    }

    pub fn paths(&self) -> Paths {
        self.flaws.paths()
    }

    /// `short-stacks`.
    pub fn finding(&self) -> Option<Finding> {
        (self.short.finding(self.code.modules)).or_else(|| self.flaws.finding())
    }
}
