//! A sample's stack: from its program counter, the kernel's chain, or a copy to unwind.

mod chain;
mod copied;
mod deferred;
mod flaws;
mod follow;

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
use flaws::{Flaw, Flaws};

/// When this many chains are remembered, all are forgotten.
const MOST_KNOWN_CHAINS: usize = 1 << 16;

pub(super) struct StackReader<'m> {
    pub code: Code<'m>,
    /// That of the latest sample.
    chain: Chain,
    /// The latest stack, innermost first.
    steps: Vec<StackEntry>,
    /// Most samples have a chain that an earlier one had.
    known_chains: FxHashMap<Chain, Followed>,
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

/// What a chain comes to.
#[derive(Clone, Copy)]
struct Followed {
    stack: StackId,
    has_user_part: bool,
    flaw: Option<Flaw>,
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
            known_chains: FxHashMap::default(),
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
        if let Some(copied) = copied.filter(|_| !self.chain.has_user_part()) {
            self.follow(process);
            if self.steps.is_empty() && sample.mode != Mode::User {
                self.push_program_counter(process);
            }
            self.flaws.has_user_parts |= weight > 0.0;
            self.unwind(copied, process, weight);
            return self.add_to(tree);
        }
        let known = self.known_chains.get(&self.chain).copied();
        let followed = known.unwrap_or_else(|| self.learn(process, tree));
        if sample.chain.is_some() {
            self.flaws.has_user_parts |= weight > 0.0 && followed.has_user_part;
            self.flaws.count(followed.flaw, weight);
        }
        followed.stack
    }

    /// Whether the user part was left out of the event's chains, with no copy to unwind in its place.
    fn omits_user(&self, event: &Event) -> bool {
        let is_unwound = event.attribute.carries(field::STACK_USER) && self.numbering.is_some();
        event.attribute.has(flag::EXCLUDE_CALLCHAIN_USER) && !is_unwound
    }

    /// Follows a chain that is not known yet.
    fn learn(&mut self, process: &Process, tree: &mut StackTree) -> Followed {
        let course = self.follow(process);
        if self.steps.is_empty() {
            self.push_program_counter(process);
        }
        let (flaw, is_unfinished) = flaws::judge(&self.chain, &course, !process.space.is_empty());
        self.steps
            .extend(is_unfinished.then_some(StackEntry::Unfinished));
        let followed = Followed {
            stack: self.add_to(tree),
            has_user_part: course.user_steps > 0,
            flaw,
        };
        if self.known_chains.len() == MOST_KNOWN_CHAINS {
            self.known_chains.clear();
        }
        self.known_chains.insert(self.chain.clone(), followed);
        followed
    }

    fn unwind(&mut self, mut copied: Copied<'_>, process: &Process, weight: f64) {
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
            let end = unwinder.unwind(pc, &mut copied, modules, locate, &mut self.unwound);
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
        self.short.count(end, &self.unwound, weight);
        self.steps.extend(&self.unwound);
    }

    /// The latest stack is never empty.
    fn add_to(&mut self, tree: &mut StackTree) -> StackId {
        if let Some(StackEntry::Code(innermost)) = self.steps.first() {
            self.code.count_stack_in(innermost.module);
        }
        (tree.add(self.steps.iter().rev().copied())).unwrap_or_default()
    }

    pub fn paths(&self) -> Paths {
        self.flaws.paths()
    }

    /// `short-stacks`.
    pub fn finding(&self) -> Option<Finding> {
        (self.short.finding(self.code.modules)).or_else(|| self.flaws.finding())
    }
}
