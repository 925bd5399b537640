//! Where a stack may begin, and what is left of one that passes through a trap.

use super::*;

fn zero(register: &'static str) -> impl FnOnce(&mut Thread) {
    move |thread| *thread.registers.get_mut(register).unwrap() = 0
}

#[test]
fn a_return_address_of_zero_is_a_root_only_in_a_task() {
    let mut program = Program::open("riscv");
    for (function, expected) in [("run_task", End::Root), ("leaf", End::Astray)] {
        let stop = program.stop_in(&[function]);
        let (end, _) = program.unwind(&stop, |thread| {
            thread.memory[0].1.fill(0);
            zero("ra")(thread);
        });
        assert_eq!(end, expected, "{function}");
    }
}

#[test]
fn a_pointer_to_a_function_is_no_root_of_an_ordinary_one() {
    let mut program = Program::open("riscv");
    let (stop, pointer) = (
        program.stop_in(&["leaf"]),
        program.stop_in(&["choose"]).stack[0],
    );
    let (end, entries) = program.unwind(&stop, |thread| {
        _ = thread.registers.insert("ra".into(), pointer.unwrap())
    });
    assert_eq!((end, entries.len()), (End::Astray, 2));
}

#[test]
fn a_handler_in_the_vector_table_is_no_root() {
    let mut program = Program::open("cortex-m");
    let stop = program.stop_in(&["handler"]);
    assert_eq!(program.unwind(&stop, zero("lr")).0, End::Astray);
}

#[test]
fn a_trap_shows_even_if_the_interrupted_code_is_not_found() {
    let ending = [StackEntry::Exception, StackEntry::Unfinished];
    let mut program = Program::open("riscv");
    for handler in ["handler_with_scratch", "handler_after_start"] {
        let stop = program.stop_in(&["skip_call", handler]);
        let (end, entries) = program.unwind(&stop, |thread| _ = thread.registers.remove("mepc"));
        assert_eq!((end, &entries[2..]), (End::NoRegister("mepc"), &ending[..]));
    }

    let stop = program.stop_in(&["small_frame", "on_trap_stack"]);
    let (end, entries) = program.unwind(&stop, |thread| thread.memory.clear());
    assert_eq!((end, &entries[2..]), (End::Unreadable, &ending[..]));
}

#[test]
fn a_handler_that_saved_the_interrupted_address_needs_no_system_register() {
    let mut program = Program::open("riscv");
    for names in [
        ["pick_context", "handler_with_false_tables"],
        ["small_frame", "on_trap_stack"],
    ] {
        let stop = program.stop_in(&names);
        let (end, entries) = program.unwind(&stop, |thread| _ = thread.registers.remove("mepc"));
        assert!(end == End::Root && begins(&stop, &entries), "{names:?}");
    }
}

#[test]
fn a_handler_goes_on_past_a_second_entry_that_it_jumps_over() {
    let program = Program::open("riscv");
    let functions = crate::unwind::Functions::new(program.modules.main_image().unwrap());
    let routine = |name| functions.routine(program.stop_in(&[name]).stack[0].unwrap());
    assert_eq!(routine("resume_task"), routine("handler_of_tasks"));
    assert_ne!(routine("resume_task"), routine("handler_with_scratch"));
}
