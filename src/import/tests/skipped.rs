//! Chains of frame pointers that skip a caller, in the program of `testdata/perf/frameless`.

use super::builder::{Builder, CYCLES, FORMAT, REGISTER_MASK, USER, USER_REGISTERS};
use super::{Read, address, modules, read};
use crate::base::finding::FindingCode;
use crate::image::Image;
use crate::image::arch::Flow;
use crate::image::code::Code;

const BASES: [u64; 2] = [0x5500_0000, 0x7f00_0000_0000];
/// Those of `run`, in their order.
const CALLS: [&str; 9] = [
    "once",
    "twice",
    "also_last",
    "hands_on",
    "either",
    "copies",
    "relays",
    "visits",
    "pointer",
];

struct Program {
    machine: &'static str,
    /// The program and its library.
    files: [String; 2],
}

impl Program {
    fn new(machine: &'static str) -> Self {
        let path = |name| format!("testdata/perf/frameless/{machine}/{name}");
        let files = ["calls", "libleaves.so"].map(path);
        Self { machine, files }
    }

    fn start(&self, file: usize, function: &str) -> u64 {
        BASES[file] + address(&self.files[file], function)
    }

    /// The return address of one of a function's calls.
    fn after_call(&self, file: usize, function: &str, number: usize) -> u64 {
        let image = Image::open(&self.files[file]).unwrap();
        let start = address(&self.files[file], function);
        let branches = Code::new(&image).unwrap().branches(start..u64::MAX);
        let mut calls = branches
            .iter()
            .filter(|it| matches!(it.flow, Flow::Call(_)));
        BASES[file] + calls.nth(number).unwrap().end
    }

    fn in_run(&self, callee: &str) -> u64 {
        self.after_call(0, "run", CALLS.iter().position(|&it| it == callee).unwrap())
    }

    fn read(&self, chain: &[u64], link: Option<u64>) -> Read {
        let mut builder = Builder::new(&[CYCLES]);
        builder.state(6, self.machine);
        if let Some(link) = link {
            (builder.set(0, FORMAT, USER_REGISTERS)).set(0, REGISTER_MASK, 1 << 30);
            builder.last_words = vec![2, link];
        }
        (builder.map(1, BASES[0], &self.files[0])).map(1, BASES[1], &self.files[1]);
        let bytes = builder.sample(1, 1, &[&[USER], chain].concat()).file();
        read(&bytes, modules("", &[]))
    }

    fn stack(&self, chain: &[u64], link: Option<u64>) -> String {
        self.read(chain, link).folded().pop_first().unwrap().0
    }
}

#[test]
fn the_code_proves_the_caller_of_a_leaf_or_a_gap_is_marked() {
    for program in ["x86_64", "aarch64"].map(Program::new) {
        for (called, expected) in [
            ("once", "run;once;leaf"),
            ("twice", "run;twice;leaf"),
            ("also_last", "run;also_last;leaf"),
            ("hands_on", "run;once;leaf"),
            ("either", "run;Gap;leaf"),
            ("pointer", "run;Gap;leaf"),
        ] {
            let chain = [program.start(0, "leaf"), program.in_run(called)];
            assert_eq!(program.stack(&chain, None), expected, "{}", program.machine);
        }
    }
}

#[test]
fn a_call_is_followed_into_a_library_and_through_its_resolver() {
    let program = Program::new("x86_64");
    for (leaf, called, expected) in [
        ("plain", "copies", "run;copies;plain"),
        ("copy_wide", "copies", "run;copies;copy_wide"),
        ("copy_narrow", "copies", "run;copies;copy_narrow"),
        ("inner", "relays", "run;relays;Gap;inner"),
    ] {
        let chain = [program.start(1, leaf), program.in_run(called)];
        assert_eq!(program.stack(&chain, None), expected);
    }
}

#[test]
fn a_function_without_a_frame_also_hides_its_caller_in_the_middle_of_a_chain() {
    let program = Program::new("x86_64");
    let chain = [
        program.after_call(0, "visit", 0),
        program.after_call(1, "each", 0),
        program.in_run("visits"),
    ];
    assert_eq!(program.stack(&chain, None), "run;visits;each;visit");
}

#[test]
fn a_function_has_no_frame_until_its_prologue_is_done() {
    for program in ["x86_64", "aarch64"].map(Program::new) {
        let in_body = [program.after_call(0, "once", 0), program.in_run("once")];
        assert_eq!(program.stack(&in_body, None), "run;once");
        let second = if program.machine == "x86_64" { 1 } else { 4 };
        for pc in [0, second].map(|it| program.start(0, "once") + it) {
            let chain = [pc, program.after_call(1, "each", 0)];
            assert_eq!(program.stack(&chain, None), "each;Gap;once");
        }
    }
}

#[test]
fn the_link_register_names_the_caller_unless_it_is_left_over() {
    let program = Program::new("aarch64");
    let (leaf, in_twice) = (program.start(0, "leaf"), program.after_call(0, "twice", 1));
    let signed = in_twice | 0x4a << 48;
    for link in [in_twice, signed] {
        let chain = [leaf, program.in_run("either")];
        assert_eq!(program.stack(&chain, Some(link)), "run;twice;leaf");
    }
    let chain = [in_twice, program.in_run("twice")];
    for link in [in_twice, program.in_run("twice"), 0] {
        assert_eq!(program.stack(&chain, Some(link)), "run;twice");
    }
}

#[test]
fn only_a_caller_that_stays_unknown_is_a_finding() {
    let program = Program::new("x86_64");
    let read = |called| program.read(&[program.start(0, "leaf"), program.in_run(called)], None);
    assert_eq!(read("once").recording.findings, []);
    assert!(
        read("pointer")
            .message(FindingCode::ShortStacks)
            .contains("skip the caller")
    );
}
