//! Callees that are no ordinary functions: they move their caller's stack pointer, as the helpers of
//! prologues and of `-pg` do, or pick a case from a table after the call.

use super::listing::Listing;
use super::state::{Formulas, MachineState};
use crate::image::operation::{Control, Destination};

/// No helper has more instructions, and none has a conditional one.
const LONGEST_HELPER: usize = 48;

pub(super) enum Outcome {
    Returns(Box<MachineState>),
    PicksCase,
}

/// Runs the callee that starts `at` an address, for a call that returns to `end`. `None` if it is no
/// helper.
pub(super) fn run(
    mut at: u64,
    end: u64,
    mut state: MachineState,
    listing: &mut Listing<'_>,
    formulas: &mut Formulas,
) -> Option<Outcome> {
    let (link, sp) = (state.machine.link?, state.sp());
    let mut is_leaf = true;
    for _ in 0..LONGEST_HELPER {
        let operation = listing.at(at).filter(|it| it.condition.is_none())?;
        let target = state.execute(&operation, formulas);
        at = match (operation.control, listing.fixed(target)) {
            (Control::Next, _) => operation.end,
            (Control::Call(_, register), _) if register == link => {
                state.after_call();
                is_leaf = false;
                operation.end
            }
            (Control::Jump(_), Some(to)) if to == end => {
                return state.sp().map(|_| Outcome::Returns(state.into()));
            }
            (Control::Jump(_), Some(to)) => to,
            (Control::Jump(by), None) if by == Destination::In(link) && target.is_none() => {
                return (is_leaf && state.sp() == sp).then_some(Outcome::PicksCase);
            }
            _ => return None,
        };
    }
    None
}
