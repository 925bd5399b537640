//! The task or the interrupt that a running core is in.
//!
//! That is read a moment before or after each program counter, so the two belong together only if
//! contexts last much longer than that. Whether they did is known only at the end. Until then the
//! samples are kept twice: with their contexts here, and without them in the recording.

use rustc_hash::FxHashMap;

use crate::base::state::State;
use crate::base::target::Target;
use crate::record::collector::Draft;
use crate::record::fault::Fault;
use crate::record::memory::Chip;
use crate::record::remote::Client;
use crate::record::remote::debug_registers::ICSR;
use crate::record::tasks::Tasks;
use crate::recording::Recording;
use crate::states::{Moment, cause_of_number};
use crate::unwind::cortex_m::EXCEPTION_NUMBER;

/// A context is fleeting if more than this share of its readings is followed by another's.
const MOST_DEPARTURES: f64 = 0.15;
/// Samples get their contexts if no more than this share of the busy time is in fleeting ones.
const MOST_FLEETING: f64 = 0.05;
/// After so many readings of fleeting contexts, which are most of the busy ones, reading stops.
const HOPELESS: u64 = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Context {
    /// Its number, or zero.
    exception: u16,
    /// The address of the current task's control block.
    block: u64,
}

#[derive(Default)]
struct Visits {
    readings: u64,
    departures: u64,
    is_idle: bool,
}

pub(super) struct Contexts {
    /// The samples, with their contexts.
    pub named: Draft,
    tasks: Tasks,
    core: u16,
    /// Where the pointer to the current task is.
    current: u64,
    chip: Chip,
    visits: FxHashMap<Context, Visits>,
    latest: Option<Context>,
}

impl Contexts {
    pub fn new(tasks: Tasks, core: u16, target: Target) -> Option<Self> {
        Some(Self {
            named: Draft::default(),
            current: tasks.address_of_current(core, 0)?,
            tasks,
            core,
            chip: Chip {
                target,
                is_cortex_m: true,
            },
            visits: FxHashMap::default(),
            latest: None,
        })
    }

    /// The words that tell the context. There are none once reading them would only cost samples.
    pub fn addresses(&self) -> Vec<u64> {
        let (fleeting, busy) = self.fleeting_of_busy();
        match fleeting < HOPELESS || 2 * fleeting < busy {
            true => vec![ICSR, self.current],
            false => Vec::new(),
        }
    }

    pub fn parse(&self, words: &[[u8; 4]]) -> Option<Context> {
        let [state, block] = words else {
            return None;
        };
        Some(Context {
            exception: (u64::from(u32::from_le_bytes(*state)) & EXCEPTION_NUMBER) as u16,
            block: self.chip.target.order.number(block),
        })
    }

    /// Counts a reading, and tells what is known of the core in that context.
    pub fn enter(&mut self, context: Context, client: &mut Client) -> Result<Moment, Fault> {
        let mut memory = self.chip.memory(client);
        let task = self.tasks.running(context.block, &[], &mut memory);
        let task = memory.finish().map(|()| task.map(|it| it.thread))?;
        let has_nothing_to_run = task.is_none() && !self.tasks.has_idle_task();
        if let Some(left) = self.latest.replace(context).filter(|&it| it != context) {
            self.visits.entry(left).or_default().departures += 1;
        }
        let is_idle_task = task.as_ref().is_some_and(|it| it.state == State::Idle);
        let visits = self.visits.entry(context).or_default();
        visits.readings += 1;
        visits.is_idle = has_nothing_to_run || is_idle_task && context.exception == 0;
        Ok(Moment {
            core: self.core,
            cause: Some(cause_of_number(context.exception)),
            task,
            has_nothing_to_run,
            ..Moment::default()
        })
    }

    /// The readings of fleeting contexts, and of all, leaving out idle ones. A short job that is
    /// given to the idle task costs little of the time, but all of the load.
    fn fleeting_of_busy(&self) -> (u64, u64) {
        let busy = self.visits.values().filter(|it| !it.is_idle);
        let is_fleeting =
            |it: &&Visits| it.departures as f64 > MOST_DEPARTURES * it.readings as f64;
        let fleeting = busy.clone().filter(is_fleeting).map(|it| it.readings).sum();
        (fleeting, busy.map(|it| it.readings).sum())
    }

    /// Gives the samples of `recording` their contexts if those can be trusted, and tells whether it did.
    pub fn name_samples_of(self, recording: &mut Recording) -> bool {
        let (fleeting, busy) = self.fleeting_of_busy();
        let is_trusted = fleeting as f64 <= MOST_FLEETING * busy as f64;
        if is_trusted {
            let named = self.named.recording;
            (recording.threads, recording.stacks) = (named.threads, named.stacks);
            recording.samples = named.samples;
        }
        is_trusted
    }
}
