//! The task that a core of a board is running, by name.

use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::fault::Fault;
use super::kernel::{KernelKind, RtosKernel};
use super::remote::Client;
use crate::base::state::State;
use crate::base::target::Target;
use crate::image::Image;
use crate::recording::{StackEntry, Thread};

const LONGEST_NAME: usize = 32;
/// How long a name is trusted, and how often the kernel's clock is looked at.
const FRESH: Duration = Duration::from_secs(1);
/// So many outer steps of a stack reach the function that its task was started with.
const IDENTIFYING_STEPS: usize = 3;

pub(super) struct Tasks {
    kernel: RtosKernel,
    target: Target,
    /// By control block and outermost steps: a new task often gets the block of one that has just
    /// ended, but seldom its function too.
    known: FxHashMap<(u64, Vec<StackEntry>), Thread>,
    refreshed: Instant,
    ticks: Option<u64>,
}

impl Tasks {
    pub fn of(image: &Image) -> Option<Self> {
        Some(Self {
            kernel: RtosKernel::of(image)?,
            target: image.target(),
            known: FxHashMap::default(),
            refreshed: Instant::now(),
            ticks: None,
        })
    }

    /// Without one, the kernel has no current task while it is idle.
    pub fn has_idle_task(&self) -> bool {
        self.kernel.family != KernelKind::ThreadX
    }

    /// `None` if it has none, as before the kernel has started. `steps` is the core's stack, innermost first.
    pub fn running(
        &mut self,
        client: &mut Client,
        core: usize,
        steps: &[StackEntry],
    ) -> Result<Option<Thread>, Fault> {
        if self.refreshed.elapsed() > FRESH {
            self.check_clock(client)?;
            self.known.clear();
            self.refreshed = Instant::now();
        }
        let Some(block) = self.pointer(client, Some(&self.kernel.running), core)? else {
            return Ok(None);
        };
        let key = (
            block,
            steps[steps.len().saturating_sub(IDENTIFYING_STEPS)..].to_vec(),
        );
        if let Some(task) = self.known.get(&key) {
            return Ok(Some(task.clone()));
        }
        let task = self.read(client, block, core)?;
        self.known.insert(key, task.clone());
        Ok(Some(task))
    }

    fn read(&self, client: &mut Client, block: u64, core: usize) -> Result<Thread, Fault> {
        let kernel = &self.kernel;
        let name = self.name(client, block)?;
        let id = match kernel.id {
            Some(offset) => self.number(client, block.wrapping_add(offset), 4)?,
            None => None,
        };
        let is_idle = match kernel.family {
            // Each core's idle task has the number of that core.
            KernelKind::Nuttx => id == Some(core as u64),
            KernelKind::ThreadX => false,
            KernelKind::FreeRtos => {
                name.as_ref().is_some_and(|name| name.starts_with("IDLE"))
                    || self.pointer(client, kernel.idle.as_ref(), core)? == Some(block)
            }
        };
        let name = name.unwrap_or_else(|| match id {
            Some(id) => format!("task {id}"),
            None => format!("task at {block:#x}"),
        });
        Ok(Thread {
            name,
            id,
            process: None,
            state: if is_idle { State::Idle } else { State::Running },
        })
    }

    fn name(&self, client: &mut Client, block: u64) -> Result<Option<String>, Fault> {
        let member = self.kernel.name.map(|offset| block.wrapping_add(offset));
        let address = match (self.kernel.family, member) {
            (KernelKind::ThreadX, Some(member)) => self
                .number(client, member, self.target.word.bytes())?
                .filter(|&it| it != 0),
            _ => member,
        };
        match address {
            Some(address) => Ok(text(&client.memory(address, LONGEST_NAME)?)),
            None => Ok(None),
        }
    }

    /// Most servers do not say when their target is reset, but its clock starts again.
    fn check_clock(&mut self, client: &mut Client) -> Result<(), Fault> {
        let Some(ticks) = self.kernel.ticks.clone() else {
            return Ok(());
        };
        let size = (ticks.end - ticks.start).min(8) as usize;
        let now = self.number(client, ticks.start, size)?;
        let advance = now
            .zip(self.ticks)
            .map(|(now, then)| now.wrapping_sub(then));
        self.ticks = now;
        match advance.is_some_and(|advance| advance >> (8 * size - 1) & 1 == 1) {
            true => Err(Fault::Reset),
            false => Ok(()),
        }
    }

    /// An element of an array of pointers, unless it is null or cannot be one.
    fn pointer(
        &self,
        client: &mut Client,
        array: Option<&Range<u64>>,
        index: usize,
    ) -> Result<Option<u64>, Fault> {
        let word = self.target.word.bytes();
        let Some(address) = array.and_then(|array| array.clone().step_by(word).nth(index)) else {
            return Ok(None);
        };
        let pointer = self.number(client, address, word)?;
        Ok(pointer.filter(|&it| it != 0 && it.is_multiple_of(4)))
    }

    fn number(&self, client: &mut Client, at: u64, size: usize) -> Result<Option<u64>, Fault> {
        let bytes = client.memory(at, size)?;
        Ok((bytes.len() == size).then(|| self.target.order.number(&bytes)))
    }
}

/// `None` for bytes that are no name.
fn text(bytes: &[u8]) -> Option<String> {
    let name = str::from_utf8(bytes.split(|&byte| byte == 0).next()?).ok()?;
    (!name.is_empty() && !name.contains(char::is_control)).then(|| name.to_owned())
}
