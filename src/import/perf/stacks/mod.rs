//! A sample's stack: from its program counter, the kernel's chain, or a copy to unwind.

mod chain;
mod copied;
mod deferred;
mod flaws;
mod follow;
mod known;
mod unwinding;

use super::code::Code;
use super::events::{Event, Events};
use super::format::header::Header;
use super::format::records::{Mode, Records};
use super::format::sample::SampleRecord;
use super::tasks::Process;
use crate::base::finding::Finding;
use crate::import::fault::Fault;
use crate::recording::{Paths, StackEntry, StackId, StackTree};
use crate::unwind::{ShortStacks, SkippedCallers};
use chain::Chain;
use copied::{Copied, Numbering};
use deferred::DeferredChains;
use flaws::Flaws;
use known::{Ending, Known, KnownStacks};
use unwinding::Unwinders;

pub(super) struct StackReader<'m> {
    pub code: Code<'m>,
    /// That of the latest sample.
    chain: Chain,
    /// The latest stack, innermost first.
    entries: Vec<StackEntry>,
    known: KnownStacks,
    deferred: DeferredChains<'m>,
    skipped: SkippedCallers,
    flaws: Flaws,
    /// simpleperf has moved return addresses into their calls, and unwinds on the device.
    is_simpleperf: bool,
    branch_limit: Option<usize>,
    numbering: Option<Numbering>,
    unwinders: Unwinders,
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
            entries: Vec::new(),
            known: KnownStacks::default(),
            deferred: DeferredChains::new(records),
            skipped: SkippedCallers::default(),
            flaws: Flaws::new(header.is_simpleperf),
            is_simpleperf: header.is_simpleperf,
            branch_limit: header.branch_limit,
            numbering: Numbering::of(header.machine.as_deref(), registers),
            unwinders: Unwinders::new(header.order),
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

    /// Works out a stack that no earlier sample is known to have had.
    fn learn(
        &mut self,
        mut copied: Option<Copied<'_>>,
        process: &Process,
        tree: &mut StackTree,
    ) -> Known {
        let course = self.follow(process);
        if self.entries.is_empty() && (copied.is_none() || self.chain.mode != Mode::User) {
            self.push_program_counter(process);
        }
        let ending = match &mut copied {
            Some(copied) => {
                let (end, entries) = self.unwinders.unwind(copied, process, &mut self.code);
                self.entries.extend(entries);
                let outermost = entries.iter().rfind(|it| it.address().is_some());
                Ending::Unwound(end, outermost.copied().unwrap_or(StackEntry::Unfinished))
            }
            None => {
                let (flaw, is_unfinished) =
                    flaws::judge(&self.chain, &course, !process.space.is_empty());
                (self.entries).extend(is_unfinished.then_some(StackEntry::Unfinished));
                let has_user_part = course.user_steps > 0;
                Ending::Followed {
                    has_user_part,
                    flaw,
                }
            }
        };
        let stack = (tree.add(self.entries.iter().rev().copied())).unwrap_or_default();
        let (readings, known) = (copied.map(|it| it.readings), Known { stack, ending });
        (self.known).add(&self.chain, readings.unwrap_or_default(), known);
        known
    }

    pub fn check_size(&self) -> Result<(), Fault> {
        self.deferred.check_size()
    }

    pub fn paths(&self) -> Paths {
        self.flaws.paths()
    }

    /// `short-stacks`.
    pub fn finding(&self) -> Option<Finding> {
        (self.short.finding(self.code.modules)).or_else(|| self.flaws.finding())
    }
}
