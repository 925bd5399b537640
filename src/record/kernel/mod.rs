//! What rgprof knows of real-time kernels. Each has a file that implements [`Kernel`], and an entry
//! in [`find`].
//!
//! A task is known by the address of its control block. All that is read from a target may be
//! garbage, so a reader gives `None` for whatever does not make sense.

mod context;
mod freertos;
mod nuttx;
mod stacks;
mod threadx;
mod zephyr;

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::memory::Memory;
use super::variables;
use crate::image::Image;
pub(super) use context::SavedRegisters;
pub(super) use stacks::{InterruptStack, StackBounds};

/// A longer list is taken to be damaged.
const MOST_TASKS: usize = 1024;
/// Of an array with one for each core or priority.
const MOST_ELEMENTS: usize = 256;
/// No memory lies above this, so a small offset can be added to any address below it.
const END_OF_MEMORY: u64 = u64::MAX - u32::MAX as u64;

/// The [`Status::queue`] of a task that waits for an object, where the image does not say how to find that.
pub(super) const UNKNOWN_QUEUE: u64 = 0;

pub(super) trait Kernel {
    fn facts(&self) -> &Facts;

    /// What stays the same while a task lives.
    fn identity(&self, block: u64, memory: &mut Memory) -> Identity;

    /// Adds every task to `list`. Gives `None` if the kernel's lists are damaged or are being
    /// changed, and then `list` has those tasks that were found all the same.
    fn list(&self, list: &mut TaskList, memory: &mut Memory) -> Option<()>;

    /// The registers of a task that is not running. `None` on a port that is not known.
    fn context(&self, block: u64, memory: &mut Memory) -> Option<SavedRegisters>;

    /// The object that a task is blocked on, given its [`Status::queue`].
    fn object(&self, queue: u64, _memory: &mut Memory) -> Object {
        Object::at(queue)
    }

    /// The task that holds the object at this address, if that is a mutex.
    fn holder(&self, object: u64, memory: &mut Memory) -> Option<u64>;
}

/// What the image alone says of a kernel.
pub(super) struct Facts {
    /// For each core, the address of the pointer to its running task.
    pub running: Vec<u64>,
    /// Without one, the kernel has no running task while it is idle.
    pub has_idle_task: bool,
    /// The word with which it may fill a new stack.
    pub paint: u32,
    /// The bytes at the bottom of a stack that it does not paint.
    pub unpainted: u64,
    /// For each core.
    pub interrupt_stacks: Vec<InterruptStack>,
    pub listing: Listing,
}

/// Whether a kernel's tasks can all be found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    Complete,
    /// With the cause and the cure.
    Partial(&'static str),
    /// With the cure.
    Impossible(&'static str),
}

#[derive(Default)]
pub(super) struct Identity {
    pub name: Option<String>,
    pub id: Option<u64>,
    pub is_idle: bool,
    pub stack: StackBounds,
}

/// What a task is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Status {
    pub block: u64,
    /// It runs, or would if it had a core. Otherwise it is blocked.
    pub is_ready: bool,
    /// The address of the queue in which it waits for an object.
    pub queue: Option<u64>,
    /// Its priority, counted so that the greater runs first.
    pub urgency: Option<i64>,
    /// Values that stay the same while it does not run, and that often change when it does.
    pub stamp: [Option<u64>; 2],
}

/// Something that tasks wait for, such as a mutex or a queue.
pub(super) struct Object {
    pub address: u64,
    /// What the kernel calls it.
    pub name: Option<String>,
    /// The address of a variable that points to it.
    pub handle: Option<u64>,
}

/// The tasks that a walk of a kernel's lists has found.
#[derive(Default)]
pub(super) struct TaskList {
    pub tasks: Vec<Status>,
    /// The tasks that have been seen to run, for a kernel that keeps no list.
    pub seen: Vec<u64>,
    visited: FxHashSet<u64>,
}

pub(super) fn find(image: &Image) -> Option<Box<dyn Kernel>> {
    let kernels = [freertos::find, threadx::find, zephyr::find, nuttx::find];
    kernels.iter().find_map(|find| find(image))
}

impl Object {
    fn at(address: u64) -> Self {
        Self {
            address,
            name: None,
            handle: None,
        }
    }
}

impl TaskList {
    /// Every walk asks this before it reads a control block, so that none goes round for ever.
    fn visit(&mut self, block: u64) -> Option<()> {
        let is_new = is_pointer(block) && self.visited.insert(block);
        (is_new && self.visited.len() <= MOST_TASKS).then_some(())
    }
}

/// Whether a structure or a stack could be at this address.
pub(super) fn is_pointer(address: u64) -> bool {
    address != 0 && address.is_multiple_of(4) && address < END_OF_MEMORY
}

fn word_size(image: &Image) -> u64 {
    image.target().word.bytes() as u64
}

/// The first of these variables that the image has.
fn variable(image: &Image, names: &[&str]) -> Option<Range<u64>> {
    let found = names.iter().find_map(|it| variables::of_symbol(image, it));
    found.filter(|it| is_pointer(it.start) && it.end < END_OF_MEMORY)
}

/// The addresses of the elements of an array. A symbol may state any size, or none.
fn elements(array: &Range<u64>, each: u64) -> Vec<u64> {
    let addresses = array.start..array.end.max(array.start.saturating_add(1));
    let elements = addresses.step_by(each.max(1) as usize);
    elements.take(MOST_ELEMENTS).collect()
}
