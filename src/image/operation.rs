//! What an instruction does to registers, memory and the flow of control, as far as that can bear on
//! a stack frame. ARM, Thumb and RISC-V are read this way.

/// A general register by its number in DWARF, or one of those below.
pub(crate) type Register = u16;

/// The system registers that can hold a part of an interrupted context start here.
pub(crate) const FIRST_SYSTEM_REGISTER: Register = 32;
/// Cortex-M's process stack pointer.
pub(crate) const PSP: Register = 32;
/// RISC-V's registers for traps.
pub(crate) const MEPC: Register = 32;
pub(crate) const SEPC: Register = 33;
pub(crate) const MSCRATCH: Register = 34;
pub(crate) const SSCRATCH: Register = 35;
/// No machine has this register. It holds a value between the effects of one instruction.
pub(crate) const TEMPORARY: Register = 36;

/// The condition of a branch that shares it with no other instruction.
pub(super) const OWN_CONDITION: u8 = u8::MAX;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Operation {
    /// The address of the next instruction.
    pub end: u64,
    /// If it may be skipped: ARM's code for the condition.
    pub condition: Option<u8>,
    /// In order. Every general register that the instruction writes is set by one of them.
    pub effects: Vec<Effect>,
    pub control: Control,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Set(Register, Source),
    /// A whole register is stored at an offset from another.
    Store(Register, Register, i64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Unknown,
    Constant(i64),
    /// The word at this address among the code.
    Literal(u64),
    Plus(Register, i64),
    Sum(Register, Register),
    Difference(Register, Register),
    ShiftedLeft(Register, u32),
    /// The word at an offset from a register.
    Memory(Register, i64),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Control {
    #[default]
    Next,
    Jump(Destination),
    /// With the register that gets the return address.
    Call(Destination, Register),
    /// A system call or a breakpoint, which need not come back.
    Raise,
    /// A return from a trap, to the address in this system register.
    Resume(Register),
    /// It is undefined, or leaves in a way that is not followed.
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    Fixed(u64),
    In(Register),
}

impl Operation {
    pub(super) fn set(&mut self, register: u32, source: Source) {
        self.effects.push(Effect::Set(register as Register, source));
    }

    /// Whether it could be padding.
    pub fn does_nothing(&self) -> bool {
        let is_idle = |effect: &Effect| matches!(*effect, Effect::Set(to, Source::Plus(from, 0)) if to == from);
        self.control == Control::Next && self.effects.iter().all(is_idle)
    }

    pub fn sets(&self, register: Register) -> bool {
        (self.effects.iter()).any(|effect| matches!(*effect, Effect::Set(to, _) if to == register))
    }
}

/// These take the fields of an encoding as they come.
impl Source {
    pub(super) fn plus(register: u32, offset: impl Into<i64>) -> Self {
        Self::Plus(register as Register, offset.into())
    }

    pub(super) fn minus(register: u32, offset: u32) -> Self {
        Self::plus(register, -i64::from(offset))
    }

    pub(super) fn sum(a: u32, b: u32) -> Self {
        Self::Sum(a as Register, b as Register)
    }

    pub(super) fn difference(a: u32, b: u32) -> Self {
        Self::Difference(a as Register, b as Register)
    }
}
