//! TrustZone's frames, built by hand around a stop of the program for Cortex-M.

use super::*;

const THUMB: u32 = 1 << 24;
const SIGNATURE: u32 = 0xfefa_125b;
/// No frame is there.
const EMPTY_STACK: u64 = 0x2100_0000;

/// A frame that a handler of the other state has interrupted.
#[derive(Clone, Copy)]
struct Frame {
    exception_return: u64,
    /// The register that points to it.
    stack: &'static str,
    words: usize,
}

const SECURE_ON_MAIN: Frame = Frame {
    exception_return: 0xffff_fffc,
    stack: "msp_s",
    words: 18,
};
const SECURE_ON_PROCESS: Frame = Frame {
    exception_return: 0xffff_fff8,
    stack: "psp_s",
    words: 18,
};

/// Puts `frame` below the stack of a stop in `leaf`, and moves to the start of the handler. Gives
/// the end of the walk, and whether it went on through that stop's stack.
fn unwind(frame: Frame, registers: &[(&str, u64)]) -> (End, bool) {
    let mut program = Program::open("cortex-m");
    let (interrupted, handler) = (
        program.stop_in(&["leaf", "descend"]),
        program.stop_in(&["handler"]),
    );
    let mut stop = interrupted.clone();
    stop.stack.splice(..0, [handler.stack[0], None]);
    let (end, entries) = program.unwind(&stop, |thread| {
        let value = |name: &str| interrupted.registers[name] as u32;
        let mut words = Vec::new();
        if frame.stack.ends_with("_s") {
            words.extend([SIGNATURE, 0]);
            words.extend((4..12).map(|number| value(&format!("r{number}"))));
        }
        words.extend(["r0", "r1", "r2", "r3", "r12", "lr", "pc"].map(value));
        words.push(THUMB);
        words.resize(frame.words, 0);
        let start = interrupted.registers["sp"] - 4 * frame.words as u64;
        thread.memory.push((
            start,
            words.iter().flat_map(|it| it.to_le_bytes()).collect(),
        ));
        thread.memory.push((EMPTY_STACK, vec![0; 256]));
        let stacks = ["sp", "msp_s", "psp_s", "msp_ns", "psp_ns"].map(|name| (name, EMPTY_STACK));
        let own = [("lr", frame.exception_return), (frame.stack, start)];
        // Any stack pointer that is given points to the frame too.
        let given = registers
            .iter()
            .map(|&(name, value)| (name, if name.contains("sp_") { start } else { value }));
        let all = stacks.into_iter().chain(own).chain(given);
        thread
            .registers
            .extend(all.map(|(name, value)| (name.to_owned(), value)));
    });
    (
        end,
        entries.len() == stop.stack.len() && begins(&stop, &entries),
    )
}

#[test]
fn the_interrupted_state_chooses_its_own_stack() {
    let non_secure = Frame {
        exception_return: 0xffff_ffb9,
        stack: "psp_ns",
        words: 8,
    };
    let in_handler = Frame {
        exception_return: 0xffff_fff4,
        ..SECURE_ON_MAIN
    };
    for (frame, control) in [
        (SECURE_ON_MAIN, ("control_s", 0)),
        (SECURE_ON_PROCESS, ("control_s", 2)),
        (non_secure, ("control_ns", 2)),
        (in_handler, ("control_s", 2)),
    ] {
        assert_eq!(
            unwind(frame, &[control]),
            (End::Root, true),
            "{}",
            frame.stack
        );
        assert_eq!(unwind(frame, &[]), (End::Root, true), "{}", frame.stack);
    }
}

#[test]
fn two_stacks_that_both_have_a_frame_need_the_control_register() {
    let both = unwind(SECURE_ON_MAIN, &[("psp_s", 0)]);
    assert_eq!(both, (End::NoRegister("control_s"), false));
}

#[test]
fn a_secure_frame_may_hold_all_the_floats() {
    for (words, fpccr) in [(36, 0), (52, 1 << 26)] {
        let frame = Frame {
            exception_return: 0xffff_ffe8,
            words,
            ..SECURE_ON_PROCESS
        };
        assert_eq!(unwind(frame, &[("fpccr_s", fpccr)]), (End::Root, true));
    }
}
