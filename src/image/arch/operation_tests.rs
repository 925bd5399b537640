//! Holds what instructions are said to do against Capstone, and against RISC-V's specification.

use super::InstructionSet;
use super::arm::Arm;
use super::riscv::Riscv;
use super::thumb::Thumb;
use crate::base::target::ByteOrder;
use crate::image::operation::{Control, Destination, Effect, Operation, Source};

const ARM_NAMES: [&str; 13] = [
    "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "sb", "sl", "fp", "ip",
];

fn operation(set: &dyn InstructionSet, bytes: &[u8]) -> Operation {
    set.operation(bytes, 0, set.flow(bytes, 0, &[])).unwrap()
}

/// A register that is wrongly thought to keep its value could give a false frame.
#[test]
fn every_register_that_capstone_sees_written_is_set() {
    let order = ByteOrder::Little;
    let thumb = Thumb {
        order,
        is_cortex_m: true,
    };
    let mut random = fastrand::Rng::with_seed(7);
    for set in [&thumb as &dyn InstructionSet, &Arm { order }] {
        let mut engine = set.engines().remove(0);
        engine.set_detail(true).unwrap();
        let mut compared = 0;
        for _ in 0..60_000 {
            let word = random.u32(..).to_le_bytes();
            let bytes = &word[..set.length(&word).unwrap()];
            let decoded = engine.disasm_count(bytes, 0, 1).unwrap();
            let Some(theirs) = decoded.first().filter(|_| !set.is_misread(bytes)) else {
                continue;
            };
            // Capstone has this store write the register that it reads.
            if theirs.mnemonic() == Some("strbt") {
                continue;
            }
            let ours = operation(set, bytes);
            for &written in engine.insn_detail(theirs).unwrap().regs_write() {
                let name = engine.reg_name(written).unwrap();
                let number = ARM_NAMES.iter().chain(&["sp"]).position(|it| *it == name);
                if let Some(number) = number.filter(|_| ours.control != Control::Stop) {
                    compared += 1;
                    assert!(ours.sets(number as u16), "{theirs} writes {name}");
                }
            }
        }
        assert!(compared > 30_000, "{compared}");
    }
}

#[test]
fn zcmp_pushes_and_pops_as_its_specification_lists() {
    let set = Riscv {
        is_64: false,
        reuses_short_floats: true,
        has_floats_in_integer_registers: false,
    };
    // `cm.push {ra, s0-s2}, -64`
    let stores = [(18, -4), (9, -8), (8, -12), (1, -16)];
    let mut effects = Vec::from(stores.map(|(register, at)| Effect::Store(register, 2, at)));
    effects.push(Effect::Set(2, Source::Plus(2, -64)));
    assert_eq!(operation(&set, &[0x7e, 0xb8]).effects, effects);

    // `cm.popret {ra, s0-s2}, 64`
    let loads = stores.map(|(register, at)| Effect::Set(register, Source::Memory(2, 64 + at)));
    let popped = operation(&set, &[0x7e, 0xbe]);
    assert_eq!(popped.effects[..4], loads);
    assert_eq!(popped.effects[4..], [Effect::Set(2, Source::Plus(2, 64))]);
    assert_eq!(popped.control, Control::Jump(Destination::In(1)));
}
