use object::{Object, ObjectSymbol};

use super::{
    Cause, Classifier, Moment, cause_in_registers, find_kernel_interrupts, find_sleep, waiting,
};
use crate::base::state::State;
use crate::image::Image;
use crate::modules::{Address, Module, ModuleId, Modules};
use crate::recording::StackEntry::{self, Code, Exception, Interrupt, Unfinished};
use crate::recording::{Recording, Sample, Thread};
use crate::unwind::Stopped;

const BOARD: &str = "testdata/recorded/states/cortex-m";

fn open(path: &str) -> Modules {
    let mut modules = Modules::default();
    modules.add(Module::of(Image::open(path).unwrap()));
    modules
}

fn in_main(offset: u64) -> Address {
    let module = ModuleId::MAIN;
    Address { module, offset }
}

/// So many bytes into a function of [`BOARD`].
fn at(function: &str, offset: u64) -> StackEntry {
    let bytes = std::fs::read(BOARD).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    Code(in_main(
        (file.symbol_by_name(function).unwrap().address() & !1) + offset,
    ))
}

fn owner(mut entries: Vec<StackEntry>, moment: Moment) -> (String, Vec<StackEntry>) {
    let modules = open(BOARD);
    let owner = Classifier::new(&modules).owner(&mut entries, moment, &modules);
    (owner.name, entries)
}

fn handling(number: u16) -> Moment {
    Moment {
        cause: Some(super::vectors::cause_of_number(number)),
        ..Moment::default()
    }
}

/// A thread that has only these registers.
struct Registers<'r>(&'r [(&'r str, u64)]);

impl Stopped for Registers<'_> {
    fn register(&mut self, _number: u16) -> Option<u64> {
        None
    }

    fn memory(&mut self, _address: u64, _length: usize) -> Option<&[u8]> {
        None
    }

    fn system_register(&mut self, name: &str) -> Option<u64> {
        Some(self.0.iter().find(|it| it.0 == name)?.1)
    }
}

#[test]
fn a_handler_is_known_by_its_vector_wherever_its_stack_ends() {
    let (timer, leaf, task) = (at("timer", 4), at("elapsed", 2), at("work", 4));
    let named = |entries| ("timer".to_owned(), entries);
    for moment in [Moment::default(), handling(15)] {
        let whole = owner(vec![leaf, timer, Exception, task], moment.clone());
        assert_eq!(whole, named(vec![leaf, timer, Interrupt, task]));
        let without_psp = owner(vec![timer, Unfinished], moment);
        assert_eq!(without_psp, named(vec![timer, Interrupt, Unfinished]));
    }
    // Only the registers show these: a handler that jumped to its callee, and a callee without tables.
    assert_eq!(owner(vec![leaf, Exception, task], handling(15)).0, "timer");
    assert_eq!(
        owner(vec![leaf, Unfinished], handling(15)),
        named(vec![leaf, Unfinished])
    );
    assert_eq!(owner(vec![leaf, Unfinished], Moment::default()).0, "core 0");
}

#[test]
fn a_system_call_belongs_to_what_made_it() {
    let (call, task) = (at("supervisor", 4), at("work", 4));
    for moment in [Moment::default(), handling(11)] {
        assert_eq!(
            owner(vec![call, Exception, task], moment.clone()).0,
            "core 0"
        );
        let in_handler = vec![call, Exception, at("timer", 4), Exception, task];
        assert_eq!(owner(in_handler, moment).0, "timer");
    }
    // This handler is in no vector, so the code that it left must tell.
    let unknown = |left| owner(vec![at("elapsed", 2), Exception, left], Moment::default()).0;
    assert_eq!(
        [at("call_kernel", 2), task].map(unknown),
        ["core 0", "elapsed"]
    );
}

#[test]
fn sleep_is_idle_in_a_handler_too_but_an_interrupt_of_it_is_not() {
    let (asleep, task) = (at("rest", 2), at("work", 4));
    let idle = |entries| ("core 0 (idle)".to_owned(), entries);
    assert_eq!(
        owner(vec![asleep, task], Moment::default()),
        idle(vec![asleep, task])
    );
    assert_eq!(
        owner(vec![asleep, Exception, task], handling(14)),
        idle(vec![asleep])
    );
    let without_psp = Moment {
        ends_at_handler: true,
        ..handling(14)
    };
    assert_eq!(
        owner(vec![asleep, StackEntry::Unfinished], without_psp),
        idle(vec![asleep])
    );
    assert_eq!(
        owner(vec![at("timer", 4), Exception, asleep], handling(15)).0,
        "timer"
    );
    let spinning = |number| Moment {
        has_nothing_to_run: true,
        ..handling(number)
    };
    let owners = [14, 15].map(|it| owner(vec![at("elapsed", 2), Exception, task], spinning(it)).0);
    assert_eq!(owners, ["core 0 (idle)", "timer"]);
}

#[test]
fn the_end_of_a_longer_instruction_is_not_taken_for_sleep() {
    let mut bytes = std::fs::read(BOARD).unwrap();
    // `bl` becomes a `b.w` whose second half has the bytes of `wfi`.
    let timer = at("timer", 0).address().unwrap().offset;
    let code = open(BOARD)
        .main_image()
        .unwrap()
        .bytes_at(timer..timer + 8)
        .to_vec();
    let position = memchr::memmem::find(&bytes, &code).unwrap();
    bytes[position + 2..][..4].copy_from_slice(&[0xff, 0xf7, 0x30, 0xbf]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let image = Image::open(file.path()).unwrap();
    assert!(image.waits_by(timer + 6..=timer + 6) && !image.sleeps_at(timer, timer + 6));
}

#[test]
fn the_cause_of_a_trap_counts_only_within_one() {
    let cause =
        |registers, last| cause_in_registers(&mut Registers(registers), &[at("work", 0), last]);
    let (timer, ecall, in_trap) = (("mcause", 0x8000_0007), ("mcause", 11), ("mstatus", 0x1880));
    let interrupt = Some(Cause::Interrupt(None));
    let with_user_mode = [timer, in_trap, ("misa", 1 << 20)];
    let (without, masked) = ([timer, in_trap, ("misa", 0)], [timer, ("mstatus", 0x80)]);
    let in_supervisor = [ecall, ("priv", 1), ("scause", 1 << 63 | 5)];
    let only = [
        [timer],
        [ecall],
        [("cpsr", 0x92)],
        [("cpsr", 0x93)],
        [("xpsr", 1 << 24)],
    ];
    for (registers, last, expected) in [
        (&only[0][..], Exception, interrupt),
        (&only[1], Exception, Some(Cause::Synchronous)),
        (&in_supervisor, Exception, interrupt),
        (&with_user_mode, Unfinished, interrupt),
        (&without, Unfinished, None),
        (&masked, Unfinished, None),
        (&only[2], Unfinished, interrupt),
        (&only[3], Unfinished, None),
        (&only[4], Unfinished, Some(Cause::Thread)),
    ] {
        assert_eq!(cause(registers, last), expected, "{registers:?}");
    }
}

#[test]
fn a_thread_waits_only_if_its_system_call_was_broken_off() {
    for (platform, instruction, result) in [
        ("x86_64", &[0x0f, 0x05][..], "rax"),
        ("aarch64", &[0x01, 0x00, 0x00, 0xd4], "x0"),
        ("arm", &[0x00, 0x00, 0x00, 0xef], "r0"),
    ] {
        let modules = open(&format!("testdata/recorded/steps/signal-{platform}"));
        let image = modules.main_image().unwrap();
        let call = image.text().start
            + memchr::memmem::find(image.bytes_at(image.text()), instruction).unwrap() as u64;
        let waits = |pc, value: i64| {
            waiting::is_blocked(
                &mut Registers(&[(result, value as u64)]),
                pc,
                Some(in_main(pc)),
                &modules,
            )
        };
        let after = call + instruction.len() as u64;
        assert!(
            waits(after, -512) && waits(after, -4) && waits(call, 0),
            "{platform}"
        );
        assert!(
            !waits(after, 4096) && !waits(after, -11) && !waits(image.entry(), -4),
            "{platform}"
        );
    }
}

/// One sample of each stack, whose innermost entry comes first.
fn recording(stacks: &[&[StackEntry]]) -> Recording {
    let mut recording = Recording::default();
    recording.threads.push(Thread::default());
    for entries in stacks {
        let stack = recording.stacks.add(entries.iter().rev().copied()).unwrap();
        recording.add(Sample {
            stack,
            ..Sample::default()
        });
    }
    recording
}

#[test]
fn a_list_of_addresses_has_its_sleep_found() {
    let mut list = recording(&[&[at("rest", 2)], &[at("work", 4)]]);
    find_sleep(&mut list, &open(BOARD));
    let states = list.samples.iter().map(|it| list.state_of(it));
    assert_eq!(Vec::from_iter(states), [State::Idle, State::Running]);
}

#[test]
fn linux_interrupts_leave_their_threads_in_a_whole_system() {
    let names = [
        "do_idle",
        "asm_common_interrupt",
        "irq_exit_rcu",
        "__do_softirq",
        "net_rx_action",
        "schedule",
    ];
    let mut modules = Modules::default();
    modules.add(Module {
        path: "[kernel]".to_owned(),
        symbols: (0..)
            .zip(names)
            .map(|(at, name)| (at..at + 1, name.into()))
            .collect(),
        ..Module::default()
    });
    let [soft, preempted] = [&[4, 3, 2, 1, 0][..], &[5, 1, 0]]
        .map(|it| Vec::from_iter(it.iter().map(|&at| Code(in_main(at)))));
    for (cores, expected) in [(2, ["net_rx_action", ""]), (0, ["", ""])] {
        let mut system = Recording {
            cores,
            ..recording(&[&soft, &preempted])
        };
        find_kernel_interrupts(&mut system, &modules);
        let owners = system
            .samples
            .iter()
            .map(|it| &*system.threads[it.thread as usize].name);
        assert_eq!(Vec::from_iter(owners), expected);
    }
}
