//! Tells calls and jumps from other instructions, and finds their targets.

use object::Architecture;

use super::decode::{Flow, Instruction};

const ARM_CONDITIONS: [&str; 17] = [
    "", "eq", "ne", "cs", "hs", "cc", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt",
    "le",
];

pub(super) fn of(
    machine: Architecture,
    this: &Instruction<'_>,
    previous: Option<&Instruction<'_>>,
) -> Flow {
    match machine {
        Architecture::Arm => arm(this),
        Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => aarch64(this),
        Architecture::Riscv32 | Architecture::Riscv64 => riscv(this, previous),
        _ => x86(this),
    }
}

fn x86(this: &Instruction<'_>) -> Flow {
    // Prefixes such as `notrack` come first.
    match this.mnemonic.rsplit(' ').next().unwrap_or_default() {
        "call" | "calll" | "callq" => Flow::Call(number(&this.operands)),
        name if name.starts_with('j') || name.starts_with("loop") => {
            Flow::Jump(number(&this.operands))
        }
        _ => Flow::Plain,
    }
}

fn arm(this: &Instruction<'_>) -> Flow {
    let name = this.mnemonic.split('.').next().unwrap_or_default();
    let is = |stem| {
        name.strip_prefix(stem)
            .is_some_and(|rest| ARM_CONDITIONS.contains(&rest))
    };
    if is("bl") || is("blx") {
        Flow::Call(last_number(this))
    } else if is("b") || is("cbz") || is("cbnz") || is("bx") && this.operands != "lr" {
        Flow::Jump(last_number(this))
    } else {
        Flow::Plain
    }
}

fn aarch64(this: &Instruction<'_>) -> Flow {
    match this.mnemonic.split('.').next().unwrap_or_default() {
        "bl" | "blr" | "blraa" | "blrab" | "blraaz" | "blrabz" => Flow::Call(last_number(this)),
        "b" | "br" | "cbz" | "cbnz" | "tbz" | "tbnz" => Flow::Jump(last_number(this)),
        _ => Flow::Plain,
    }
}

/// Targets are printed as offsets, and a far one is split over `auipc` and `jalr`.
fn riscv(this: &Instruction<'_>, previous: Option<&Instruction<'_>>) -> Flow {
    const JAL: u32 = 0x6f;
    const JALR: u32 = 0x67;
    const AUIPC: u32 = 0x17;
    let word = |instruction: &Instruction<'_>| {
        Some(u32::from_le_bytes(instruction.bytes.try_into().ok()?))
    };
    let destination = |word: u32| word >> 7 & 31;
    let relative = last_number(this).map(|offset| this.address.wrapping_add(offset));
    let linking = |word, target| {
        if destination(word) == 0 {
            Flow::Jump(target)
        } else {
            Flow::Call(target)
        }
    };

    match (word(this), this.mnemonic.trim_start_matches("c.")) {
        (_, "ret") => Flow::Plain,
        (_, "jr") if this.operands == "ra" => Flow::Plain,
        (Some(jal), _) if jal & 0x7f == JAL => linking(jal, relative),
        (Some(jalr), _) if jalr & 0x7f == JALR => {
            let target = previous.and_then(|previous| {
                let auipc = word(previous)
                    .filter(|w| w & 0x7f == AUIPC && destination(*w) == jalr >> 15 & 31)?;
                let offset = i64::from((auipc & !0xfff) as i32) + i64::from(jalr as i32 >> 20);
                Some(previous.address.wrapping_add_signed(offset))
            });
            linking(jalr, target)
        }
        (_, "jal") => Flow::Call(relative),
        (_, "jalr") => Flow::Call(None),
        (_, "jr") => Flow::Jump(None),
        (_, name) if name == "j" || name.starts_with('b') => Flow::Jump(relative),
        _ => Flow::Plain,
    }
}

fn last_number(instruction: &Instruction<'_>) -> Option<u64> {
    number(
        instruction
            .operands
            .rsplit(' ')
            .next()?
            .trim_start_matches('#'),
    )
}

/// A negative number wraps, so that it can be added to an address.
fn number(text: &str) -> Option<u64> {
    let digits = text.trim_start_matches('-');
    let value = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };
    Some(if text.starts_with('-') {
        value.wrapping_neg()
    } else {
        value
    })
}
