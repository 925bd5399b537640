//! The task that a core of a board is running, by name.

use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::fault::Fault;
use super::kernel::{KernelKind, RtosKernel};
use super::remote::Client;
use super::variables;
use crate::base::state::State;
use crate::base::target::Target;
use crate::image::Image;
use crate::recording::{StackEntry, Thread};

const LONGEST_NAME: usize = 32;
/// How long a name is trusted.
const FRESH: Duration = Duration::from_secs(1);
/// Through a slow probe a second has few halts, and reading names anew would lengthen most of them.
const FEWEST_USES: u32 = 50;
/// So many outer steps of a stack reach the function that its task was started with.
const IDENTIFYING_STEPS: usize = 3;

pub(super) struct Tasks {
    kernel: RtosKernel,
    target: Target,
    /// By control block and outermost steps: a new task often gets the block of one that has just
    /// ended, but seldom its function too.
    known: FxHashMap<(u64, Vec<StackEntry>), Thread>,
    refreshed: Instant,
    /// The tasks that were asked for since then.
    uses: u32,
}

impl Tasks {
    pub fn of(image: &Image) -> Option<Self> {
        Some(Self {
            kernel: RtosKernel::of(image)?,
            target: image.target(),
            known: FxHashMap::default(),
            refreshed: Instant::now(),
            uses: 0,
        })
    }

    /// Without one, the kernel has no current task while it is idle.
    pub fn has_idle_task(&self) -> bool {
        self.kernel.family != KernelKind::ThreadX
    }

    /// Which of the kernel's cores the chip's core of this number is, where the server calls it its
    /// core `position`. A kernel for one core may run on any.
    pub fn core_of_kernel(&self, number: u16, position: u16) -> usize {
        match self.address_of_current(number.into()) {
            Some(_) => number.into(),
            None => position.into(),
        }
    }

    /// Where the pointer to the control block of a core's task is.
    pub fn address_of_current(&self, core: usize) -> Option<u64> {
        self.element(&self.kernel.running, core)
    }

    /// `None` if it has none, as before the kernel has started. `steps` is the core's stack, innermost first.
    pub fn running(
        &mut self,
        client: &mut Client,
        core: usize,
        steps: &[StackEntry],
    ) -> Result<Option<Thread>, Fault> {
        let block = self.pointer(client, Some(&self.kernel.running), core)?;
        // The program counter would make most keys new ones.
        let callers = steps.get(1..).filter(|it| !it.is_empty()).unwrap_or(steps);
        let outermost = &callers[callers.len().saturating_sub(IDENTIFYING_STEPS)..];
        self.named(client, block.unwrap_or(0), core, outermost)
    }

    /// The task with this control block, if that is one. `outermost` is the root of its stack.
    pub fn named(
        &mut self,
        client: &mut Client,
        block: u64,
        core: usize,
        outermost: &[StackEntry],
    ) -> Result<Option<Thread>, Fault> {
        if block == 0 || !block.is_multiple_of(4) {
            return Ok(None);
        }
        self.uses += 1;
        if self.refreshed.elapsed() > FRESH && self.uses > FEWEST_USES {
            self.known.clear();
            (self.refreshed, self.uses) = (Instant::now(), 0);
        }
        let key = (block, outermost.to_vec());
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
        let id = match &kernel.id {
            Some(id) => self.number(client, block.wrapping_add(id.start), id.clone().count())?,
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

    fn element(&self, pointers: &Range<u64>, index: usize) -> Option<u64> {
        let word = self.target.word.bytes();
        pointers.clone().step_by(word).nth(index)
    }

    /// An element of an array of pointers.
    fn pointer(
        &self,
        client: &mut Client,
        array: Option<&Range<u64>>,
        index: usize,
    ) -> Result<Option<u64>, Fault> {
        match array.and_then(|array| self.element(array, index)) {
            Some(address) => self.number(client, address, self.target.word.bytes()),
            None => Ok(None),
        }
    }

    fn number(&self, client: &mut Client, at: u64, size: usize) -> Result<Option<u64>, Fault> {
        variables::read(client, at, size, self.target.order)
    }
}

/// `None` for bytes that are no name.
fn text(bytes: &[u8]) -> Option<String> {
    let name = str::from_utf8(bytes.split(|&byte| byte == 0).next()?).ok()?;
    (!name.is_empty() && !name.contains(char::is_control)).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_core_on_a_port_of_its_own_has_its_own_task_if_the_kernel_has_several() {
        let mut tasks = Tasks::of(&Image::open("testdata/recorded/image").unwrap()).unwrap();
        let first = tasks.kernel.running.start;
        let of_second = |tasks: &Tasks| tasks.address_of_current(tasks.core_of_kernel(1, 0));
        assert_eq!(of_second(&tasks), Some(first));
        tasks.kernel.running.end = first + 8;
        assert_eq!(of_second(&tasks), Some(first + 4));
    }
}
