//! ThreadX. Its threads are in one ring, and it has none for idling.

use super::context::{self, Cpu, RISCV_PRESERVED, RISCV_SP};
use super::{
    Facts, Identity, InterruptStack, Kernel, Listing, Object, SavedRegisters, StackBounds, Status,
    TaskList, elements, is_pointer, variable, word_size,
};
use crate::image::Image;
use crate::image::arch::Variant;
use crate::image::dwarf::{Layout, Member};
use crate::record::memory::Memory;

// The states of a thread.
const READY: u64 = 0;
const ENDED: [u64; 2] = [1, 2];
const ON_AN_OBJECT: std::ops::RangeInclusive<u64> = 5..=13;
const CHANGING_PRIORITY: u64 = 14;

/// Each kind of object begins with a word of four letters.
const MUTEX: u64 = u32::from_be_bytes(*b"MUTE") as u64;
const OTHER_OBJECTS: [&[u8; 4]; 5] = [b"SEMA", b"QUEU", b"DVDN", b"BLOC", b"BYTE"];

/// On a 32-bit port without extensions.
const USUAL_THREAD: [(&str, u64); 10] = [
    ("tx_thread_id", 0),
    ("tx_thread_run_count", 4),
    ("tx_thread_stack_ptr", 8),
    ("tx_thread_stack_start", 12),
    ("tx_thread_stack_size", 20),
    ("tx_thread_name", 40),
    ("tx_thread_priority", 44),
    ("tx_thread_state", 48),
    ("tx_thread_suspend_control_block", 108),
    ("tx_thread_created_next", 136),
];
const USUAL_MUTEX: [(&str, u64); 3] = [
    ("tx_mutex_id", 0),
    ("tx_mutex_name", 4),
    ("tx_mutex_owner", 12),
];

struct ThreadX {
    facts: Facts,
    thread: Layout,
    /// Every object has its id and its name where a mutex has.
    mutex: Layout,
    first_thread: Option<u64>,
    cpu: Cpu,
    variant: Variant,
}

pub(super) fn find(image: &Image) -> Option<Box<dyn Kernel>> {
    let word = word_size(image);
    let running = elements(&variable(image, &["_tx_thread_current_ptr"])?, word);
    let layout = |name, usual: &[(&'static str, u64)]| {
        let usual = usual.iter().filter(|_| word == 4);
        Layout::of(image, name).unwrap_or_else(|| Layout::stated(usual.map(|it| (it.0, it.1, 4))))
    };
    let thread = layout("TX_THREAD_STRUCT", &USUAL_THREAD);
    let first_thread = variable(image, &["_tx_thread_created_ptr"]).map(|it| it.start);
    Some(Box::new(ThreadX {
        facts: Facts {
            running,
            has_idle_task: false,
            paint: 0xefef_efef,
            unpainted: 0,
            interrupt_stacks: Vec::from_iter(InterruptStack::main(image)),
            listing: match first_thread.and(thread.member("tx_thread_created_next")) {
                Some(_) => Listing::Complete,
                None => Listing::Impossible("build ThreadX with -g"),
            },
        },
        thread,
        mutex: layout("TX_MUTEX_STRUCT", &USUAL_MUTEX),
        first_thread,
        cpu: Cpu::of(image),
        variant: image.arch().variant(),
    }))
}

impl Kernel for ThreadX {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn identity(&self, block: u64, memory: &mut Memory) -> Identity {
        let members = ["name", "stack_start", "stack_size"].map(|it| self.member(it));
        memory.fetch_members(block, members);
        let [name, bottom, size] = members;
        Identity {
            name: memory.name_behind(block, name),
            stack: StackBounds::of_size(memory.pointer(block, bottom), memory.member(block, size)),
            ..Identity::default()
        }
    }

    fn list(&self, list: &mut TaskList, memory: &mut Memory) -> Option<()> {
        let members = [
            "id",
            "state",
            "priority",
            "suspend_control_block",
            "run_count",
            "stack_ptr",
            "created_next",
        ];
        let members = members.map(|it| self.member(it));
        let [id, state, priority, object, runs, sp, next] = members;
        let first = memory.word(self.first_thread?)?;
        let mut block = first;
        while block != 0 {
            list.visit(block)?;
            memory.fetch_members(block, members);
            let state = memory
                .member(block, state)
                .filter(|&it| it <= CHANGING_PRIORITY)?;
            (memory.member(block, id) == memory.member(first, id)).then_some(())?;
            if !ENDED.contains(&state) {
                list.tasks.push(Status {
                    block,
                    is_ready: matches!(state, READY | CHANGING_PRIORITY),
                    queue: memory
                        .pointer(block, object)
                        .filter(|_| ON_AN_OBJECT.contains(&state)),
                    urgency: memory.member(block, priority).map(|it| -(it as u32 as i64)),
                    stamp: [runs, sp].map(|it| memory.member(block, it)),
                });
            }
            block = memory.pointer(block, next)?;
            if block == first {
                break;
            }
        }
        Some(())
    }

    fn context(&self, block: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let top = memory.pointer(block, self.member("stack_ptr"));
        let top = top.filter(|&it| is_pointer(it))?;
        match self.cpu {
            Cpu::CortexM => self.context_on_cortex_m(top, memory),
            Cpu::RiscV => self.context_on_riscv(top, memory),
            _ => None,
        }
    }

    fn object(&self, address: u64, memory: &mut Memory) -> Object {
        let is_known = |id: u64| id == MUTEX || OTHER_OBJECTS.contains(&&(id as u32).to_be_bytes());
        let name = self.mutex.member("tx_mutex_name");
        let id = self.kind_of(address, memory).filter(|&it| is_known(it));
        Object {
            name: id.and_then(|_| memory.name_behind(address, name)),
            ..Object::at(address)
        }
    }

    fn holder(&self, object: u64, memory: &mut Memory) -> Option<u64> {
        (self.kind_of(object, memory)? == MUTEX).then_some(())?;
        memory.pointer(object, self.mutex.member("tx_mutex_owner"))
    }
}

impl ThreadX {
    fn member(&self, name: &str) -> Option<Member> {
        self.thread.member(&format!("tx_thread_{name}"))
    }

    fn kind_of(&self, object: u64, memory: &mut Memory) -> Option<u64> {
        let [id, owner] = ["tx_mutex_id", "tx_mutex_owner"].map(|it| self.mutex.member(it));
        memory.fetch_members(object, [id, owner]);
        memory.member(object, id)
    }

    /// `EXC_RETURN` comes first, then `s16` to `s31` if they are in use, then `r4` to `r11`.
    fn context_on_cortex_m(&self, top: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let code = *memory.words(top, 17)?.first()?;
        let r4 = top + 4 + context::size_of_floats(code);
        let mut preserved = memory.words(r4, 16)?;
        if self.variant == Variant::SmallCortexM {
            preserved[..8].rotate_left(4);
        }
        SavedRegisters::of_cortex_m(top, &preserved, code, r4 + 32, memory)
    }

    /// The first word says whether the thread was interrupted, and so has saved all its registers.
    fn context_on_riscv(&self, top: u64, memory: &mut Memory) -> Option<SavedRegisters> {
        let was_interrupted = memory.word(top)? != 0;
        let count = match (was_interrupted, self.variant == Variant::HardFloat) {
            (false, false) => 16,
            (false, true) => 29,
            (true, false) => 32,
            (true, true) => 65,
        };
        let words = memory.words(top, count.min(32))?;
        let stack = (RISCV_SP, top + count * memory.word_size());
        let preserved = RISCV_PRESERVED
            .into_iter()
            .zip(words[1..13].iter().rev().copied());
        Some(match was_interrupted {
            true => {
                let links = [(1, words[28]), (5, words[19])];
                SavedRegisters::new(top, words[30], stack, preserved.chain(links))
            }
            false => SavedRegisters::new(top, words[13], stack, preserved).returning(),
        })
    }
}
