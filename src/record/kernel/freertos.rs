//! FreeRTOS. A task's state is the list that it is in.

use super::context::{self, Cpu, PLAIN_RETURN, RISCV_SP};
use super::{
    Facts, Identity, InterruptStack, Kernel, Listing, Object, SavedRegisters, StackBounds, Status,
    TaskList, elements, is_pointer, variable, word_size,
};
use crate::image::Image;
use crate::image::dwarf::{Holding, Layout, Member, variables_holding};
use crate::record::memory::Memory;

const BLOCKED_LISTS: [&str; 3] = [
    "xDelayedTaskList1",
    "xDelayedTaskList2",
    "xSuspendedTaskList",
];
/// Each handle may cost a read, so a firmware with more is named by its kernel alone.
const MOST_HANDLES: usize = 128;

/// For each port on Cortex-M: the words of its context that are `EXC_RETURN` and `r4`.
const CORTEX_M_PORTS: [(Option<usize>, usize); 5] = [
    (Some(8), 0), // M4F and M7
    (Some(1), 2), // M33 and M23
    (Some(2), 3), // the same with TrustZone
    (Some(0), 1), // M0, from version 11.1
    (None, 0),    // M3, and M0 before
];

struct FreeRtos {
    facts: Facts,
    task: Layout,
    list: Layout,
    queue: Layout,
    ready_lists: Vec<u64>,
    blocked_lists: Vec<u64>,
    /// The tasks that became ready while the scheduler was suspended.
    pending_list: Option<u64>,
    ended_list: Option<u64>,
    task_count: Option<u64>,
    idle_handles: Vec<u64>,
    /// Pairs of a name and a queue.
    registry: Vec<u64>,
    object_handles: Vec<u64>,
    cpu: Cpu,
    /// From version 10.5, a context on RISC-V has a word for it.
    saves_nesting: bool,
}

pub(super) fn find(image: &Image) -> Option<Box<dyn Kernel>> {
    let word = word_size(image);
    let address = |name| Some(variable(image, &[name])?.start);
    let array = |names, each| variable(image, names).map_or(Vec::new(), |it| elements(&it, each));
    let running = elements(&variable(image, &["pxCurrentTCBs", "pxCurrentTCB"])?, word);
    let (usual_task, usual_list, usual_queue) = usual_layouts(word);
    let usual_task = (running.len() == 1).then_some(usual_task);
    let task = Layout::of(image, "tskTaskControlBlock").or(usual_task);
    let list = Layout::of(image, "xLIST").unwrap_or(usual_list);
    let ready_lists = array(&["pxReadyTasksLists"], list.size.max(5 * word));
    let objects = ["QueueDefinition", "EventGroupDef_t"];
    let handles = variables_holding(image, &objects, Holding::Pointer).into_iter();
    Some(Box::new(FreeRtos {
        facts: Facts {
            running,
            has_idle_task: true,
            paint: 0xa5a5_a5a5,
            unpainted: 0,
            interrupt_stacks: Vec::from_iter(interrupt_stack(image)),
            listing: match task.is_some() && !ready_lists.is_empty() {
                true => Listing::Complete,
                false => Listing::Impossible("build FreeRTOS with -g, and keep its local symbols"),
            },
        },
        task: task.unwrap_or_default(),
        list,
        queue: Layout::of(image, "QueueDefinition").unwrap_or(usual_queue),
        ready_lists,
        blocked_lists: BLOCKED_LISTS.into_iter().filter_map(address).collect(),
        pending_list: address("xPendingReadyList"),
        ended_list: address("xTasksWaitingTermination"),
        task_count: address("uxCurrentNumberOfTasks"),
        idle_handles: array(&["xIdleTaskHandles", "xIdleTaskHandle"], word),
        registry: array(&["xQueueRegistry"], 2 * word),
        object_handles: handles.take(MOST_HANDLES).collect(),
        cpu: Cpu::of(image),
        saves_nesting: variable(image, &["xCriticalNesting", "pxCriticalNesting"]).is_some(),
    }))
}

/// Those of a task, a list and a queue, in the default configuration for one core.
fn usual_layouts(word: u64) -> (Layout, Layout, Layout) {
    let words = |members: &[(&'static str, u64, u64)]| {
        Layout::stated(members.iter().map(|it| (it.0, it.1 * word, it.2 * word)))
    };
    let task = words(&[
        ("pxTopOfStack", 0, 1),
        ("xStateListItem", 1, 5),
        ("xStateListItem.xItemValue", 1, 1),
        ("xStateListItem.pxNext", 2, 1),
        ("xStateListItem.pvOwner", 4, 1),
        ("xEventListItem.pxContainer", 10, 1),
        ("uxPriority", 11, 1),
        ("pxStack", 12, 1),
        ("pcTaskName", 13, 8),
    ]);
    let list = words(&[
        ("uxNumberOfItems", 0, 1),
        ("xListEnd", 2, 3),
        ("xListEnd.xItemValue", 2, 1),
        ("xListEnd.pxNext", 3, 1),
    ]);
    let queue = words(&[
        ("pcHead", 0, 1),
        ("u.xSemaphore.xMutexHolder", 2, 1),
        ("xTasksWaitingToSend", 4, 5),
        ("xTasksWaitingToReceive", 9, 5),
    ]);
    (task, list, queue)
}

fn interrupt_stack(image: &Image) -> Option<InterruptStack> {
    let own = variable(image, &["xISRStack"]).and_then(|it| InterruptStack::sharing(it, 1).next());
    let paint = Some(0xeeee_eeee);
    (own.map(|it| InterruptStack { paint, ..it })).or_else(|| InterruptStack::main(image))
}

impl Kernel for FreeRtos {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn identity(&self, block: u64, memory: &mut Memory) -> Identity {
        let members = ["pcTaskName", "pxStack", "pxEndOfStack"].map(|it| self.task.member(it));
        memory.fetch_members(block, members);
        let [name, bottom, first] = members;
        let name = memory.name_in(block, name);
        let stack = StackBounds::of_bottom(memory.pointer(block, bottom), self.cpu);
        Identity {
            is_idle: name.as_ref().is_some_and(|it| it.starts_with("IDLE"))
                || (self.idle_handles.iter()).any(|&it| memory.word(it) == Some(block)),
            name,
            id: None,
            stack: (memory.pointer(block, first)).map_or(stack.clone(), |it| stack.reaching(it)),
        }
    }

    fn list(&self, list: &mut TaskList, memory: &mut Memory) -> Option<()> {
        let head = 4 * memory.word_size();
        let fixed = (self.blocked_lists.iter().chain(&self.ended_list)).chain(&self.task_count);
        memory.fetch_all(fixed.map(|&it| it..it + head));
        let all = self.task_count.and_then(|it| memory.word(it));
        let count = self.list.member("uxNumberOfItems");
        let ended = self.ended_list.and_then(|it| memory.member(it, count));
        let living = all.map(|it| it.wrapping_sub(ended.unwrap_or(0)));
        let has_all = |list: &TaskList| living == Some(list.tasks.len() as u64);
        let mut is_whole = true;
        for &blocked in &self.blocked_lists {
            is_whole &= self.walk(blocked, false, list, memory).is_some();
        }
        // There may be dozens of priorities, and most often only the lowest has a task.
        for lists in self.ready_lists.chunks(6) {
            if has_all(list) {
                break;
            }
            memory.fetch_all(lists.iter().map(|&it| it..it + head));
            for &ready in lists {
                is_whole &= self.walk(ready, true, list, memory).is_some();
            }
        }
        (is_whole && (living.is_none() || has_all(list))).then_some(())
    }

    fn context(&self, block: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let top = memory.pointer(block, self.task.member("pxTopOfStack"));
        let top = top.filter(|&it| is_pointer(it))?;
        match self.cpu {
            Cpu::CortexM => context_on_cortex_m(top, memory),
            Cpu::RiscV => self.context_on_riscv(top, memory),
            _ => None,
        }
    }

    fn object(&self, queue: u64, memory: &mut Memory) -> Object {
        let word = memory.word_size();
        // Any other list belongs to an event group, where it follows the bits.
        let address = (self.queue_with(queue, memory)).unwrap_or(queue.wrapping_sub(word));
        let (registry, handles) = (self.registry.iter(), self.object_handles.iter());
        memory.fetch_all(registry.clone().map(|&it| it..it + 2 * word));
        let entry = registry
            .copied()
            .find(|it| memory.word(it + word) == Some(address));
        let first_word = Member {
            offset: 0,
            size: word,
        };
        let name = entry.and_then(|it| memory.name_behind(it, Some(first_word)));
        let mut handles = handles.copied().filter(|_| name.is_none());
        memory.fetch_all(handles.clone().map(|it| it..it.saturating_add(word)));
        Object {
            address,
            handle: handles.find(|&it| memory.word(it) == Some(address)),
            name,
        }
    }

    fn holder(&self, object: u64, memory: &mut Memory) -> Option<u64> {
        let storage = self.queue.member("pcHead");
        let holder = self.queue.member("u.xSemaphore.xMutexHolder");
        let holder = holder.or(self.queue.member("pcTail"));
        memory.fetch_members(object, [storage, holder]);
        // Only a mutex has no storage.
        (memory.member(object, storage)? == 0).then_some(())?;
        memory.pointer(object, holder)
    }
}

impl FreeRtos {
    fn walk(
        &self,
        head: u64,
        is_ready: bool,
        list: &mut TaskList,
        memory: &mut Memory,
    ) -> Option<()> {
        let member = |name| self.task.member(name);
        // Version 10.1 renamed it.
        let queue = member("xEventListItem.pxContainer").or(member("xEventListItem.pvContainer"));
        let (next, owner) = (
            member("xStateListItem.pxNext"),
            member("xStateListItem.pvOwner"),
        );
        let (top, wakes) = (member("pxTopOfStack"), member("xStateListItem.xItemValue"));
        let priority = member("uxPriority");
        let end = head.wrapping_add(self.list.member("xListEnd")?.offset);
        let mut item = memory.member(head, self.list.member("xListEnd.pxNext"))?;
        // The lists are all zeros until the first task is created.
        while item != end && item != 0 {
            let block = item.checked_sub(member("xStateListItem")?.offset)?;
            list.visit(block)?;
            memory.fetch_members(block, [queue, next, owner, top, wakes, priority]);
            (memory.member(block, owner)? == block).then_some(())?;
            let queue = memory.pointer(block, queue);
            let is_ready = is_ready || queue.is_some() && queue == self.pending_list;
            list.tasks.push(Status {
                block,
                is_ready,
                queue: queue.filter(|_| !is_ready),
                urgency: memory.member(block, priority).map(|it| it as i64),
                stamp: [top, wakes].map(|it| memory.member(block, it)),
            });
            item = memory.member(block, next)?;
        }
        Some(())
    }

    /// The queue that has a list at this address. Its other list shows which of the two that is.
    fn queue_with(&self, list: u64, memory: &mut Memory) -> Option<u64> {
        let offset = |name| Some(self.queue.member(name)?.offset);
        let (send, receive) = (
            offset("xTasksWaitingToSend")?,
            offset("xTasksWaitingToReceive")?,
        );
        let mark = self.list.member("xListEnd.xItemValue");
        let mut is_list = |at| memory.member(at, mark).is_some_and(is_largest_tick_count);
        [(receive, send), (send, receive)]
            .into_iter()
            .find_map(|(this, other)| {
                let queue = list.checked_sub(this)?;
                is_list(queue.checked_add(other)?).then_some(queue)
            })
    }

    /// Version 11.3 moved `mstatus` from the end of the context to its second word.
    fn context_on_riscv(&self, top: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let count = 30 + u64::from(self.saves_nesting);
        let words = memory.words(top, count)?;
        let (&pc, rest) = words.split_first()?;
        let registers = match rest {
            [status, registers @ ..] | [registers @ .., status] if is_mstatus(*status) => registers,
            _ => return None,
        };
        let numbered = [1].into_iter().chain(5..32).zip(registers.iter().copied());
        let sp = top + count * memory.word_size();
        Some(SavedRegisters::new(top, pc, (RISCV_SP, sp), numbered))
    }
}

/// The image does not say which port it has, so this is the first whose marks are all there.
fn context_on_cortex_m(top: u64, memory: &mut Memory) -> Option<SavedRegisters> {
    let words = memory.words(top, 16)?;
    CORTEX_M_PORTS.into_iter().find_map(|(code_at, r4)| {
        let code = code_at.map_or(PLAIN_RETURN, |at| words[at]);
        let saved = (r4 + 8).max(code_at.map_or(0, |at| at + 1)) as u64;
        let frame = top + 4 * saved + context::size_of_floats(code);
        SavedRegisters::of_cortex_m(top, &words[r4..], code, frame, memory)
    })
}

/// The end of every list has this value.
fn is_largest_tick_count(value: u64) -> bool {
    [u16::MAX.into(), u32::MAX.into(), u64::MAX].contains(&value)
}

/// That of a trap from machine mode, with no floating-point or vector registers to save.
fn is_mstatus(value: u64) -> bool {
    const FROM_MACHINE_MODE: u64 = 0x1800;
    const FLOATS: u64 = 0x6000;
    const WAS_ENABLED: u64 = 0x80;
    value & !(FLOATS | WAS_ENABLED) == FROM_MACHINE_MODE && value & FLOATS != FLOATS
}
