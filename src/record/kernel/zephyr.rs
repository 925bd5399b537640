//! Zephyr. It keeps a list of its threads only if it is built to.

use super::context::{AARCH64_SP, Cpu, PLAIN_RETURN, RISCV_PRESERVED, RISCV_SP};
use super::{
    Facts, Identity, InterruptStack, Kernel, Listing, SavedRegisters, StackBounds, Status,
    TaskList, elements, is_pointer, variable, word_size,
};
use crate::image::Image;
use crate::image::dwarf::{Holding, Layout, Member, variables_holding};
use crate::record::memory::Memory;
use crate::record::variables::value_of_label;

// The bits of a thread's state.
const DUMMY_OR_DEAD: u64 = 0b1001;
const PENDING: u64 = 0b10;
/// It waits for an object, for a time or to be started, or it is suspended.
const BLOCKED: u64 = 0b1_0110;

/// What each machine calls a thread's saved stack pointer.
const STACK_POINTERS: [&str; 3] = ["callee_saved.psp", "callee_saved.sp", "callee_saved.sp_elx"];

const NO_LIST: &str = "this Zephyr build keeps no list of its threads, so a thread whose struct \
     is not a variable of its own appears only after it has run; set CONFIG_THREAD_MONITOR";

struct Zephyr {
    facts: Facts,
    thread: Layout,
    mutex: Layout,
    /// For each core, the address of the pointer to its idle thread.
    idle: Vec<u64>,
    first_thread: Option<u64>,
    /// Where there is no list: the variables that are threads.
    variables: Vec<u64>,
    cpu: Cpu,
}

pub(super) fn find(image: &Image) -> Option<Box<dyn Kernel>> {
    let (word, start) = (word_size(image), variable(image, &["_kernel"])?.start);
    let described = |name| Layout::of(image, name);
    let stated = stated_layouts(image);
    let (kernel, thread) = match described("z_kernel").zip(described("k_thread")).or(stated) {
        Some(layouts) => layouts,
        None => value_of_label(image, "z_thread_entry").map(|_| Default::default())?,
    };
    let core = described("_cpu").unwrap_or_default();
    let cores = kernel.member("cpus").map_or(start..start, |it| {
        let first = start.wrapping_add(it.offset);
        first..first.saturating_add(it.size)
    });
    let in_each_core = |name, usual| {
        let offset = core.member(name).map_or(usual * word, |it| it.offset);
        Vec::from_iter(
            elements(&cores, core.size)
                .iter()
                .map(|it| it.wrapping_add(offset)),
        )
    };
    let running = in_each_core("current", 2);
    let list = thread.member("next_thread").and(kernel.member("threads"));
    let has_sentinel = value_of_label(image, "CONFIG_STACK_SENTINEL").is_some();
    Some(Box::new(Zephyr {
        facts: Facts {
            has_idle_task: true,
            paint: 0xaaaa_aaaa,
            unpainted: if has_sentinel { 4 } else { 0 },
            interrupt_stacks: interrupt_stacks(image, running.len()),
            running,
            listing: match (thread.member("base.thread_state"), list) {
                (None, _) => Listing::Impossible("build it with -g or CONFIG_DEBUG_THREAD_INFO"),
                (_, None) => Listing::Partial(NO_LIST),
                _ => Listing::Complete,
            },
        },
        mutex: described("k_mutex").unwrap_or_else(|| {
            Layout::stated([("owner", 2 * word, word), ("lock_count", 3 * word, 4)])
        }),
        idle: in_each_core("idle_thread", 3),
        first_thread: list.map(|it| start.wrapping_add(it.offset)),
        variables: match list {
            Some(_) => Vec::new(),
            None => variables_holding(image, &["k_thread"], Holding::Itself),
        },
        thread,
        cpu: Cpu::of(image),
    }))
}

/// Those of the kernel and of a thread, from the table that Zephyr keeps for debuggers.
fn stated_layouts(image: &Image) -> Option<(Layout, Layout)> {
    const ABSENT: u64 = 0xffff_ffff;
    let word = word_size(image);
    let table = variable(
        image,
        &["_kernel_thread_info_offsets", "_kernel_openocd_offsets"],
    )?;
    let entries = image.bytes_at(table).chunks_exact(word as usize).take(16);
    let entries: Vec<_> = entries.map(|it| image.target().order.number(it)).collect();
    let entry = |at: usize| entries.get(at).copied().filter(|&it| it != ABSENT);
    let members = [
        ("next_thread", entry(4), word),
        // The table lacks this one, but it has always been the third word.
        ("base.pended_on", Some(2 * word), word),
        ("base.thread_state", entry(5), 1),
        ("base.prio", entry(7), 1),
        ("callee_saved.sp", entry(8), word),
        ("name", entry(9), 32),
        (
            "arch.mode_exc_return",
            entry(10).zip(entry(13)).map(|it| it.0.wrapping_add(it.1)),
            1,
        ),
    ];
    let thread = members
        .into_iter()
        .filter_map(|it| Some((it.0, it.1?, it.2)));
    Some((
        Layout::stated([("threads", entry(2)?, word)]),
        Layout::stated(thread),
    ))
}

/// Each may have a guard below it.
fn interrupt_stacks(image: &Image, cores: usize) -> Vec<InterruptStack> {
    let size = value_of_label(image, "CONFIG_ISR_STACK_SIZE");
    let area = variable(image, &["z_interrupt_stacks"]).unwrap_or_default();
    let stacks = InterruptStack::sharing(area, cores).map(|it| InterruptStack {
        bottom: it
            .bottom
            .max(size.and_then(|size| it.top.checked_sub(size.max(1)))),
        ..it
    });
    stacks.collect()
}

impl Kernel for Zephyr {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn identity(&self, block: u64, memory: &mut Memory) -> Identity {
        let members = ["name", "stack_info.start", "stack_info.size"];
        let members = members.map(|it| self.thread.member(it));
        memory.fetch_members(block, members);
        let [name, bottom, size] = members;
        Identity {
            name: memory.name_in(block, name),
            id: None,
            is_idle: self.idle.iter().any(|&it| memory.word(it) == Some(block)),
            stack: StackBounds::of_size(memory.pointer(block, bottom), memory.member(block, size)),
        }
    }

    fn list(&self, list: &mut TaskList, memory: &mut Memory) -> Option<()> {
        let Some(first) = self.first_thread else {
            // A variable need not be in use, and a thread that was seen may be gone.
            for block in [&self.variables[..], &list.seen].concat() {
                self.add(block, list, memory);
            }
            return Some(());
        };
        let mut block = memory.word(first)?;
        while block != 0 {
            self.add(block, list, memory)?;
            block = memory.member(block, self.thread.member("next_thread"))?;
        }
        Some(())
    }

    fn context(&self, block: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let word = memory.word_size();
        let at = block
            .checked_add(self.stack_pointer()?.offset)
            .filter(|&it| is_pointer(it))?;
        let sp = memory.word(at)?;
        match self.cpu {
            Cpu::CortexM => {
                let preserved = memory.words(at.checked_sub(32)?, 8)?;
                let low_byte = memory.member(block, self.thread.member("arch.mode_exc_return"));
                let code = low_byte.map_or(PLAIN_RETURN, |it| 0xffff_ff00 | it);
                SavedRegisters::of_cortex_m(sp, &preserved, code, sp, memory)
            }
            Cpu::RiscV => {
                let s0 = self.thread.member("callee_saved.s0");
                let s0 = s0.map_or(at + 2 * word, |it| block.wrapping_add(it.offset));
                let preserved = RISCV_PRESERVED.into_iter().zip(memory.words(s0, 12)?);
                let ra = memory.word(at + word)?;
                Some(SavedRegisters::new(sp, ra, (RISCV_SP, sp), preserved).returning())
            }
            Cpu::Aarch64 => {
                let preserved = (19..30).zip(memory.words(at.checked_sub(12 * word)?, 11)?);
                let lr = memory.word(at + word)?;
                Some(SavedRegisters::new(sp, lr, (AARCH64_SP, sp), preserved).returning())
            }
            Cpu::Arm | Cpu::Other => None,
        }
    }

    /// Nothing marks a mutex, but no other object has a thread and a count after its queue.
    fn holder(&self, object: u64, memory: &mut Memory) -> Option<u64> {
        let [owner, count] = ["owner", "lock_count"].map(|it| self.mutex.member(it));
        memory.fetch_members(object, [owner, count]);
        (1..256)
            .contains(&memory.member(object, count)?)
            .then_some(())?;
        memory.pointer(object, owner)
    }
}

impl Zephyr {
    fn stack_pointer(&self) -> Option<Member> {
        STACK_POINTERS.iter().find_map(|it| self.thread.member(it))
    }

    /// `None` if there is no thread at `block`.
    fn add(&self, block: u64, list: &mut TaskList, memory: &mut Memory) -> Option<()> {
        let members = [
            "base.thread_state",
            "base.prio",
            "base.pended_on",
            "base.timeout.node.next",
            "next_thread",
        ];
        let members = members.map(|it| self.thread.member(it));
        let [state, priority, queue, timeout, _] = members;
        list.visit(block)?;
        memory.fetch_members(block, members.into_iter().chain([self.stack_pointer()]));
        let sp = memory.member(block, self.stack_pointer());
        sp.is_none_or(is_pointer).then_some(())?;
        let state = memory.member(block, state)?;
        let has_timeout = memory.pointer(block, timeout).is_some();
        if state & DUMMY_OR_DEAD == 0 {
            list.tasks.push(Status {
                block,
                is_ready: state & BLOCKED == 0 && !has_timeout,
                queue: memory
                    .pointer(block, queue)
                    .filter(|_| state & PENDING != 0),
                urgency: memory
                    .member(block, priority)
                    .map(|it| -i64::from(it as i8)),
                stamp: [sp, Some(has_timeout.into())],
            });
        }
        Some(())
    }
}
