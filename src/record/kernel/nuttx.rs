//! NuttX. Its tasks are in a table by their ids.

use super::context::{AARCH64_SP, ARM_SP, Cpu, PLAIN_RETURN, RISCV_SP};
use super::{
    Facts, Identity, InterruptStack, Kernel, Listing, MOST_TASKS, SavedRegisters, StackBounds,
    Status, TaskList, UNKNOWN_QUEUE, elements, is_pointer, variable, word_size,
};
use crate::image::Image;
use crate::image::dwarf::{Layout, Member};
use crate::record::memory::Memory;
use crate::record::variables::value_of_label;
use crate::unwind::cortex_m;

/// Whatever its configuration, it has no more states.
const MOST_STATES: u64 = 16;
/// In the flags of a semaphore.
const IS_MUTEX: u64 = 4;
/// In the holder of a mutex, this bit says that it has waiters.
const HAS_WAITERS: u64 = 1 << 31;
/// In `g_tcbinfo`, the offset of a register that is not kept.
const NOT_KEPT: u64 = 0xffff;

/// What various ports call the array of all cores' stacks for interrupts.
const INTERRUPT_STACKS: [&str; 4] = [
    "g_intstack_alloc",
    "g_irqstack_alloc",
    "g_interrupt_stack",
    "g_interrupt_stacks",
];

struct Nuttx {
    facts: Facts,
    task: Layout,
    semaphore: Layout,
    mutex: Layout,
    holder: Layout,
    /// The addresses of the pointer to the table, and of its length.
    table: Option<(u64, u64)>,
    /// The state of a task that runs. Those before it are ready, and those after it blocked.
    running_state: u64,
    /// By GDB's number: where each register is in a context. Empty if the image does not say.
    register_offsets: Vec<u64>,
    cpu: Cpu,
}

pub(super) fn find(image: &Image) -> Option<Box<dyn Kernel>> {
    let address = |name| Some(variable(image, &[name])?.start);
    let each_core = variable(image, &["g_running_tasks"]);
    let each_core = each_core.map(|it| elements(&it, word_size(image)));
    // The task that runs is the first of those that are ready.
    let running = each_core.or_else(|| Some(vec![address("g_readytorun")?]))?;
    let (stated, register_offsets) = stated_layout(image).unwrap_or_default();
    let described = |name| Layout::of(image, name);
    let task = described("tcb_s").unwrap_or(stated);
    let table = address("g_pidhash").zip(address("g_npidhash"));
    let label = |name| value_of_label(image, name);
    let interrupts = label("g_intstackalloc").zip(label("g_intstacktop"));
    let interrupts = interrupts.map(|(bottom, top)| bottom..top);
    let interrupts = interrupts.or_else(|| variable(image, &INTERRUPT_STACKS));
    let cpu = Cpu::of(image);
    Some(Box::new(Nuttx {
        facts: Facts {
            has_idle_task: true,
            paint: if cpu == Cpu::Aarch64 {
                0xdead_dead
            } else {
                0xdead_beef
            },
            unpainted: 0,
            interrupt_stacks: InterruptStack::sharing(
                interrupts.unwrap_or_default(),
                running.len(),
            )
            .collect(),
            running,
            listing: match (table, task.member("task_state")) {
                (None, _) => Listing::Impossible("use NuttX 10.3 or later"),
                (_, None) => Listing::Impossible("build it with CONFIG_DEBUG_SYMBOLS"),
                _ => Listing::Complete,
            },
        },
        task,
        semaphore: described("sem_s").unwrap_or_default(),
        mutex: described("mutex_s").unwrap_or_default(),
        holder: described("semholder_s").unwrap_or_default(),
        table,
        // A kernel for several cores has one more state before it.
        running_state: 3 + u64::from(address("g_assignedtasks").is_some()),
        register_offsets,
        cpu,
    }))
}

/// That of a task, and the offsets of its registers, from the table that NuttX keeps for debuggers.
fn stated_layout(image: &Image) -> Option<(Layout, Vec<u64>)> {
    let (word, order) = (word_size(image), image.target().order);
    let table = variable(image, &["g_tcbinfo"])?;
    let halves = |addresses| {
        let halves = image.bytes_at(addresses).chunks_exact(2).take(64);
        Vec::from_iter(halves.map(|it| order.number(it)))
    };
    let entries = halves(table.clone());
    let &[id, state, priority, name] = entries.first_chunk()?;
    // NuttX 10 has ids of 16 bits, which its priority may follow at once.
    let id_size = if priority == id + 2 { 2 } else { 4 };
    let mut members = vec![
        ("pid", id, id_size),
        ("task_state", state, 1),
        ("sched_priority", priority, 1),
    ];
    members.extend((name != 0).then_some(("name", name, 32)));
    let mut registers = Vec::new();
    // From version 12.3, the table ends with these and a pointer of eight bytes.
    if let [_, _, _, _, stack, size, context, count, _, _, _, _] = entries[..] {
        members.push(("stack_base_ptr", stack, word));
        members.push(("adj_stack_size", size, word));
        members.push(("xcp.regs", context, word));
        let offsets = order.number(image.bytes_at(table.start + 16..table.start + 16 + word));
        registers = halves(offsets..offsets.saturating_add(2 * count));
    }
    Some((Layout::stated(members), registers))
}

impl Kernel for Nuttx {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn identity(&self, block: u64, memory: &mut Memory) -> Identity {
        let members = ["name", "pid", "stack_base_ptr", "adj_stack_size"];
        let members = members.map(|it| self.task.member(it));
        memory.fetch_members(block, members);
        let [name, id, bottom, size] = members;
        let id = memory.member(block, id);
        Identity {
            name: memory.name_in(block, name),
            id,
            // Each core's idle task has the number of that core.
            is_idle: id.is_some_and(|it| it < self.facts.running.len() as u64),
            stack: StackBounds::of_size(memory.pointer(block, bottom), memory.member(block, size)),
        }
    }

    fn list(&self, list: &mut TaskList, memory: &mut Memory) -> Option<()> {
        let mut is_whole = true;
        for block in self.blocks(memory)? {
            is_whole &= self.add(block, list, memory).is_some();
        }
        is_whole.then_some(())
    }

    fn context(&self, block: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let at = memory
            .pointer(block, self.context_pointer())
            .filter(|&it| is_pointer(it))?;
        // The numbers of the stack pointer and of the program counter.
        let (sp, pc) = match self.cpu {
            Cpu::CortexM if self.register_offsets.is_empty() => {
                return context_on_cortex_m(at, memory);
            }
            Cpu::Arm if self.register_offsets.is_empty() => return context_on_arm(at, memory),
            Cpu::CortexM | Cpu::Arm => (ARM_SP, 15),
            Cpu::RiscV => (RISCV_SP, 32),
            Cpu::Aarch64 => (AARCH64_SP, 32),
            Cpu::Other => return None,
        };
        let registers = self.registers(at, memory)?;
        let value = |number| Some(registers.iter().find(|it| it.0 == number)?.1);
        // A Cortex-M notes in xPSR if it has left a word free to align its frame.
        let status = value(16).filter(|_| self.cpu == Cpu::CortexM);
        let padding = status.map_or(0, |it| it >> 9 & 1) << 2;
        let stack = (sp, value(sp)? | padding);
        Some(SavedRegisters::new(
            at,
            value(pc)?,
            stack,
            registers.clone(),
        ))
    }

    /// Where a mutex keeps its holder has changed twice. A semaphore has one if it inherits priority.
    fn holder(&self, object: u64, memory: &mut Memory) -> Option<u64> {
        let member = |name| self.semaphore.member(name);
        let id = member("val.mholder").or(self.mutex.member("holder"));
        let (flags, first, own) = (member("flags"), member("hhead"), member("holder.htcb"));
        memory.fetch_members(object, [id, flags, first, own]);
        if id.is_some()
            && memory
                .member(object, flags)
                .is_some_and(|it| it & IS_MUTEX != 0)
        {
            let id = Some(memory.member(object, id)? & !HAS_WAITERS);
            let mut blocks = self.blocks(memory)?.into_iter();
            return blocks.find(|&it| memory.member(it, self.task.member("pid")) == id);
        }
        match memory.pointer(object, first) {
            Some(holder) => memory.pointer(holder, self.holder.member("htcb")),
            None => memory.pointer(object, own),
        }
    }
}

impl Nuttx {
    fn blocks(&self, memory: &mut Memory) -> Option<Vec<u64>> {
        let (pointer, length) = self.table?;
        let length = memory
            .number(length, 4)
            .filter(|&it| it <= 4 * MOST_TASKS as u64)?;
        let mut blocks = match memory.word(pointer)? {
            0 => Vec::new(),
            table => memory.words(table, length)?,
        };
        blocks.retain(|&it| it != 0);
        Some(blocks)
    }

    /// `None` if there is no task at `block`.
    fn add(&self, block: u64, list: &mut TaskList, memory: &mut Memory) -> Option<()> {
        let member = |name| self.task.member(name);
        let [id, state, priority] = ["pid", "task_state", "sched_priority"].map(member);
        let object = member("waitobj").or(member("waitsem"));
        list.visit(block)?;
        memory.fetch_members(block, [id, state, priority, object, self.context_pointer()]);
        let state = memory
            .member(block, state)
            .filter(|it| (1..=MOST_STATES).contains(it))?;
        let is_ready = state <= self.running_state;
        let is_on_semaphore = state == self.running_state + 2;
        let queue = memory
            .pointer(block, object)
            .or(is_on_semaphore.then_some(UNKNOWN_QUEUE));
        list.tasks.push(Status {
            block,
            is_ready,
            queue: queue.filter(|_| !is_ready),
            urgency: memory.member(block, priority).map(|it| it as i64),
            stamp: [id, self.context_pointer()].map(|it| memory.member(block, it)),
        });
        Some(())
    }

    /// Before version 11, the registers were an array in its place.
    fn context_pointer(&self) -> Option<Member> {
        self.task.member("xcp.regs").filter(|it| it.size <= 8)
    }

    /// By GDB's numbers, which for the general registers are DWARF's.
    fn registers(&self, context: u64, memory: &mut Memory) -> Option<Vec<(u16, u64)>> {
        let word = memory.word_size();
        let offsets = match self.cpu {
            _ if !self.register_offsets.is_empty() => self.register_offsets.clone(),
            // The program counter takes the place of `x0`.
            Cpu::RiscV => (0..32).chain([0]).map(|it| it * word).collect(),
            Cpu::Aarch64 => (0..33).map(|it| it * word).collect(),
            _ => return None,
        };
        let kept = (0..33).zip(offsets).filter(|it| it.1 != NOT_KEPT);
        let member = |(number, offset)| (number, Some(Member { offset, size: word }));
        let members: Vec<_> = kept.map(member).collect();
        memory.fetch_members(context, members.iter().map(|it| it.1));
        let values = members.into_iter();
        values
            .map(|(number, at)| Some((number, memory.member(context, at)?)))
            .collect()
    }
}

/// The context has the stack pointer, a mask of interrupts and `r4` to `r11`. `EXC_RETURN` follows
/// those or `CONTROL`, if the build keeps it.
fn context_on_cortex_m(at: u64, memory: &mut Memory) -> Option<SavedRegisters> {
    let words = memory.words(at, 18)?;
    let mut codes = words[10..12].iter().copied().chain([PLAIN_RETURN]);
    codes.find_map(|code| {
        let frame = words[0].checked_sub(cortex_m::frame_size(code))?;
        SavedRegisters::of_cortex_m(at, &words[2..], code, frame, memory)
    })
}

/// The floating-point registers come first, if there are any. Then come `sp`, `lr`, `r0` to `r12` and
/// `pc`. The context ends where its stack pointer points, which shows how many there are.
fn context_on_arm(at: u64, memory: &mut Memory) -> Option<SavedRegisters> {
    [65, 33, 0].into_iter().find_map(|floats| {
        let start = at + 4 * floats;
        let words = memory.words(start, 17)?;
        let others = [14]
            .into_iter()
            .chain(0..13)
            .zip(words[1..].iter().copied());
        let context = SavedRegisters::new(at, words[15], (ARM_SP, words[0]), others);
        (context.sp == start + 4 * 17).then_some(context)
    })
}
