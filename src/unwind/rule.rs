//! How to get from a frame to its caller's, whichever table said so.

/// Where a value of the caller's is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Origin {
    Lost,
    /// In a register of this frame, plus an offset.
    Register(u16, i64),
    /// The frame's base plus an offset.
    Base(i64),
    /// In memory, at an offset from the frame's base.
    Saved(i64),
    Constant(i64),
    /// In memory, at an address that is found first.
    At(Box<Origin>),
    Combined(Operator, Box<[Origin; 2]>),
    /// The result of a DWARF expression.
    Computed(Box<[u8]>),
    /// In memory, where a DWARF expression says.
    SavedAt(Box<[u8]>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Add,
    Subtract,
    ShiftLeft,
}

/// How control left a frame for the next inner one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entered {
    Called,
    /// By a call that keeps its return address in an unusual register, as RISC-V's helpers for
    /// prologues do.
    Linked,
    /// By a call of a helper that has already picked the case of a `switch` to return to.
    Switched,
    /// By an exception, a signal or the debugger: the address is of the next instruction to run.
    Interrupted,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Rule {
    /// DWARF's canonical frame address: the caller's stack pointer, unless `saved` has another.
    pub base: Origin,
    /// The registers that are not listed are as the caller left them.
    pub saved: Vec<(u16, Origin)>,
    pub exit: Exit,
}

/// Where control goes when a frame is done.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Exit {
    To(Origin, Entered),
    /// To the address in AArch64's register for the current exception level.
    ExceptionLink,
}

impl Operator {
    pub fn apply(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::ShiftLeft => a.unbounded_shl(b as u32),
        }
    }
}

impl Origin {
    pub fn plus(self, offset: i64) -> Self {
        match offset {
            0 => self,
            _ => Self::Combined(Operator::Add, [self, Self::Constant(offset)].into()),
        }
    }
}

impl Rule {
    /// A frame whose base is `size` bytes above the stack pointer, which is register `sp`, and that
    /// has `saved` registers and an interrupted `pc` at offsets from that base.
    pub fn of_signal(sp: u16, size: i64, saved: impl Iterator<Item = (u16, i64)>, pc: i64) -> Self {
        Self {
            base: Origin::Register(sp, size),
            saved: (saved.map(|(number, at)| (number, Origin::Saved(at)))).collect(),
            exit: Exit::To(Origin::Saved(pc), Entered::Interrupted),
        }
    }

    pub fn source(&self, register: u16) -> Option<&Origin> {
        let found = self.saved.iter().find(|(number, _)| *number == register);
        found.map(|(_, source)| source)
    }
}
