//! `testdata/recorded/steps` has the true stack at each instruction of a program.

mod cortex_m;
mod roots;

use std::collections::BTreeMap;
use std::fs::File;

use flate2::read::GzDecoder;

use super::rule::{Exit, Origin};
use super::*;
use crate::modules::Module;

#[derive(Clone, serde::Deserialize)]
struct Stop {
    registers: BTreeMap<String, u64>,
    memory: Vec<(u64, String)>,
    /// The program counter, then return addresses. `None` stands before an interrupted address.
    stack: Vec<Option<u64>>,
}

struct Thread {
    names: Vec<Vec<String>>,
    registers: BTreeMap<String, u64>,
    memory: Vec<(u64, Vec<u8>)>,
}

impl Stopped for Thread {
    fn register(&mut self, number: u16) -> Option<u64> {
        let mut names = self.names[usize::from(number)].iter();
        names.find_map(|name| self.registers.get(name).copied())
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let mut blocks = self.memory.iter();
        blocks.find_map(|it| {
            it.1.get(address.checked_sub(it.0)? as usize..)?
                .get(..length)
        })
    }

    fn system_register(&mut self, name: &str) -> Option<u64> {
        self.registers.get(name).copied()
    }
}

struct Program {
    modules: Modules,
    unwinder: Unwinder,
    stops: Vec<Stop>,
}

impl Program {
    fn open(platform: &str) -> Self {
        let path = format!("testdata/recorded/steps/{platform}");
        let image = Image::open(&path).unwrap();
        let stops = GzDecoder::new(File::open(path + ".json.gz").unwrap());
        let unwinder = Unwinder::new(image.machine(), image.target().order);
        let mut modules = Modules::default();
        modules.add(Module::of(image));
        Self {
            modules,
            unwinder,
            stops: serde_json::from_str(&std::io::read_to_string(stops).unwrap()).unwrap(),
        }
    }

    fn thread(&self, stop: &Stop) -> Thread {
        let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
        let memory = stop.memory.iter();
        Thread {
            names: register_names(self.modules.main_image().unwrap().machine()),
            registers: stop.registers.clone(),
            memory: (memory.map(|it| (it.0, it.1.as_bytes().chunks(2).map(byte).collect())))
                .collect(),
        }
    }

    fn unwind(&mut self, stop: &Stop, change: impl FnOnce(&mut Thread)) -> (End, Vec<StackEntry>) {
        let (mut thread, mut entries) = (self.thread(stop), Vec::new());
        change(&mut thread);
        let locate = |at: u64| (at >> 40 == 0).then(|| self.modules.address_of(at));
        let pc = stop.stack[0].unwrap();
        let end = (self.unwinder).unwind(pc, &mut thread, &self.modules, locate, &mut entries);
        (end, entries)
    }

    fn assert_whole_and_true(&mut self, platform: &str) {
        for stop in self.stops.clone() {
            let (end, entries) = self.unwind(&stop, |_| ());
            assert!(
                end == End::Root && entries.len() == stop.stack.len() && begins(&stop, &entries),
                "{platform}: {end:?} {entries:x?} is not {:x?}",
                stop.stack
            );
        }
    }

    /// The first stop whose stack begins with these functions.
    fn stop_in(&self, names: &[&str]) -> Stop {
        let functions = Functions::new(self.modules.main_image().unwrap());
        let begins = |stop: &&Stop| {
            let numbered = stop.stack.iter().zip(0..);
            let found = numbered.map_while(|(it, index)| functions.name((*it)? - index.min(1)));
            found.take(names.len()).eq(names.iter().copied())
        };
        self.stops.iter().find(begins).unwrap().clone()
    }

    fn deepest_in_handler(&self) -> Stop {
        let handled = self.stops.iter().filter(|it| it.stack.contains(&None));
        let position = |stop: &&Stop| stop.stack.iter().position(Option::is_none);
        handled.max_by_key(position).unwrap().clone()
    }
}

/// Whether `entries` are the first of the true stack.
fn begins(stop: &Stop, entries: &[StackEntry]) -> bool {
    let same = |(index, step): (usize, &StackEntry)| match (step, stop.stack.get(index)) {
        (StackEntry::Exception, Some(None)) => true,
        (StackEntry::Code(at), Some(&Some(truth))) => match stop.stack[..index].last() {
            None => at.offset == truth,
            // RISC-V's handler moves the interrupted address past its `ecall`.
            Some(None) => at.offset == truth || at.offset == truth + 4,
            Some(Some(_)) => at.offset == truth - 1,
        },
        _ => false,
    };
    entries.iter().enumerate().all(same)
}

#[test]
fn the_stack_is_whole_and_true_at_every_instruction() {
    let boards = [
        "cortex-m",
        "cortex-m-psp",
        "cortex-m-exidx",
        "aarch64",
        "rv32",
    ];
    let processes = [
        "signal-x86_64",
        "signal-aarch64",
        "signal-arm",
        "signal-arm-exidx",
    ];
    for platform in boards.into_iter().chain(processes) {
        let mut program = Program::open(platform);
        assert!(program.stops.len() > 100 && program.deepest_in_handler().stack.len() > 5);
        program.assert_whole_and_true(platform);
    }
}

#[test]
fn so_it_is_in_assembly_whose_tables_are_missing_or_false() {
    for platform in ["thumb1", "thumb2", "riscv"] {
        let mut program = Program::open(platform);
        assert!(program.stops.len() > 60);
        program.assert_whole_and_true(platform);
    }
}

#[test]
fn arms_tables_give_most_stacks_and_no_false_frame_without_symbols() {
    for platform in ["cortex-m-exidx", "signal-arm-exidx"] {
        let mut program = Program::open(platform);
        let mut bytes = std::fs::read(format!("testdata/recorded/steps/{platform}")).unwrap();
        // The symbol table's header is the one with this type, and with entries of 16 bytes.
        let is_table =
            |it: &[u8]| it[4..12] == [2, 0, 0, 0, 0, 0, 0, 0] && it[36..] == [16, 0, 0, 0];
        let header = bytes.windows(40).rposition(is_table).unwrap();
        bytes[header + 4] = 0;
        program.modules = fuzzing::modules_of(&bytes).unwrap();
        assert_eq!(program.modules.main_image().unwrap().symbols().count(), 0);
        let mut whole = 0;
        for stop in program.stops.clone() {
            let (_, entries) = program.unwind(&stop, |_| ());
            let found = entries
                .strip_suffix(&[StackEntry::Unfinished])
                .unwrap_or(&entries);
            assert!(
                begins(&stop, found),
                "{entries:x?} is not {:x?}",
                stop.stack
            );
            whole += usize::from(found.len() == stop.stack.len());
        }
        assert!(
            whole * 10 > program.stops.len() * 8,
            "{whole} of {}",
            program.stops.len()
        );
    }
}

#[test]
fn a_stack_that_cannot_be_finished_is_kept_and_explained() {
    let mut program = Program::open("cortex-m-psp");
    let stop = program.deepest_in_handler();
    let mut short = ShortStacks::default();
    let (end, entries) = program.unwind(&stop, |_| ());
    short.count(end, &entries, 3.0);
    assert_eq!(short.finding(&program.modules), None);

    let (end, entries) = program.unwind(&stop, |thread| _ = thread.registers.remove("psp"));
    assert_eq!((end, entries.len()), (End::NoRegister("psp"), 4));
    assert!(begins(&stop, &entries[..3]) && entries[3] == StackEntry::Unfinished);
    short.count(end, &entries, 1.0);
    let message = short.finding(&program.modules).unwrap().message;
    assert!(message.starts_with("25% of the stacks"), "{message}");
    assert!(
        message.contains("in handler") && message.contains("psp"),
        "{message}"
    );

    let (end, entries) = program.unwind(&stop, |thread| thread.memory.clear());
    assert_eq!((end, entries.len()), (End::Unreadable, 3));
}

#[test]
fn a_return_address_that_follows_no_call_is_no_frame() {
    let mut program = Program::open("rv32");
    let stop = program.deepest_in_handler();
    let astray = |thread: &mut Thread| *thread.registers.get_mut("ra").unwrap() += 2;
    let (end, entries) = program.unwind(&stop, astray);
    assert_eq!((end, entries.len()), (End::Astray, 2));
}

#[test]
fn any_memory_and_any_damage_to_the_tables_end_the_walk() {
    let mut random = fastrand::Rng::with_seed(13);
    for platform in [
        "cortex-m",
        "cortex-m-exidx",
        "aarch64",
        "rv32",
        "signal-x86_64",
        "signal-arm",
        "thumb1",
        "thumb2",
        "riscv",
    ] {
        let program = Program::open(platform);
        let size = program.modules.main_image().unwrap().target().word.bytes();
        let addresses: Vec<_> = program
            .stops
            .iter()
            .flat_map(|it| &it.stack)
            .flatten()
            .collect();
        let whole = std::fs::read(format!("testdata/recorded/steps/{platform}")).unwrap();
        let mut entries = 0;
        for _ in 0..100 {
            let mut image = whole.clone();
            (0..8).for_each(|_| image[random.usize(..whole.len())] = random.u8(..));
            let word = |_| addresses[random.usize(..addresses.len())].to_le_bytes();
            let memory: Vec<_> = (0..64)
                .map(word)
                .flat_map(|it| it[..size].to_vec())
                .collect();
            entries += super::fuzzing::unwinder(&image, &memory);
        }
        assert!(entries > 800, "{platform}: {entries}");
    }
}

#[test]
fn arms_operations_are_read_as_its_abi_lists_them() {
    // `vsp = r7; vsp += 8; pop {d8-d9}; pop {r4-r7, lr}; vsp += 0x204 + 4 * 129`
    let rule = exidx::interpret(&[0x97, 0x01, 0xd1, 0xab, 0xb2, 0x81, 0x01, 0xb0, 0xff]).unwrap();
    let beyond = 0x204 + 4 * 129;
    assert_eq!(rule.base, Origin::Register(7, 8 + 16 + 20 + beyond));
    assert_eq!(rule.source(4), Some(&Origin::Saved(-20 - beyond)));
    assert_eq!(
        rule.exit,
        Exit::To(Origin::Saved(-4 - beyond), Entered::Called)
    );
    for refused in [&[0x80, 0x00][..], &[0x80], &[0xb2, 0x80], &[0xff]] {
        assert_eq!(exidx::interpret(refused), None);
    }
}
