//! Follows every path through a function from an origin, and works out the state at each instruction.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::Listing;
use super::state::{Formula, Formulas, State, Term, Value};
use crate::image::operation::{Control, Destination, Operation, Register};

/// No helper of a prologue or of a `switch` has more instructions.
const LONGEST_HELPER: usize = 48;

/// A way out of the function, with the state that it leaves behind.
pub(super) struct Departure {
    pub to: Option<Value>,
    pub state: State,
    /// The system register that holds `to`, if this is a return from a trap.
    pub trap: Option<Register>,
}

/// The state to which a call returns.
pub(super) struct Return {
    pub state: State,
    /// The callee builds a part of this function's frame.
    pub is_from_helper: bool,
}

pub(super) struct Paths<'l, 'a> {
    pub listing: &'l mut Listing<'a>,
    pub formulas: Formulas,
    /// Before each instruction.
    pub states: BTreeMap<u64, State>,
    pub returns: BTreeMap<u64, Return>,
    pub departures: BTreeMap<u64, Departure>,
    /// The frame at these addresses depends on the processor's flags.
    pub ambiguous: FxHashSet<u64>,
    /// The paths disagree on the size of the frame, so one of them may be false.
    pub has_clash: bool,
    /// How many more instructions may be visited.
    pub budget: usize,
    pending: BTreeSet<u64>,
    /// A call may never return, and then the code after it belongs to another path.
    doubtful: VecDeque<(u64, State)>,
    /// Jumps into other functions, which matter only if this one has no return of its own.
    outside: Vec<(u64, State)>,
    /// What holds at the jumps to unknown addresses, by whether there is a frame at them.
    dispatches: FxHashMap<bool, State>,
    /// The code that only such a jump can lead to.
    cases: Vec<u64>,
}

impl Departure {
    /// Whether it returns with a stack pointer from memory, and so not to its caller.
    pub fn leaps(&self, formulas: &Formulas) -> bool {
        let formula = self.state.sp().and_then(|sp| formulas.of(sp.term));
        self.trap.is_none() && matches!(formula, Some(Formula::WordAt(_)))
    }
}

impl<'l, 'a> Paths<'l, 'a> {
    pub fn from(origin: u64, listing: &'l mut Listing<'a>, budget: usize) -> Self {
        let mut paths = Self {
            states: BTreeMap::from([(origin, State::at_origin(listing.machine))]),
            pending: BTreeSet::from([origin]),
            listing,
            budget,
            formulas: Formulas::default(),
            returns: BTreeMap::new(),
            departures: BTreeMap::new(),
            ambiguous: FxHashSet::default(),
            has_clash: false,
            doubtful: VecDeque::new(),
            outside: Vec::new(),
            dispatches: FxHashMap::default(),
            cases: Vec::new(),
        };
        paths.settle();
        paths
    }

    /// Takes each of `starts` that no path has reached for a case of a `switch`.
    pub fn add_cases(&mut self, starts: &[u64]) {
        for &start in starts {
            if !self.states.contains_key(&start)
                && let Some(state) = self.dispatch()
            {
                self.doubtful.push_back((start, state.clone()));
                self.cases.push(start);
                self.settle();
            }
        }
    }

    /// Goes on into the functions that this one jumps to, until it finds a way out.
    pub fn leave_function(&mut self) {
        while self.departures.is_empty() && !self.outside.is_empty() {
            for (address, state) in std::mem::take(&mut self.outside) {
                self.reach(address, state);
            }
            self.settle();
        }
    }

    /// A jump without a frame is a tail call, unless there is no other.
    fn dispatch(&self) -> Option<&State> {
        self.dispatches.get(&true).or(self.dispatches.get(&false))
    }

    fn settle(&mut self) {
        while self.budget > 0 {
            self.budget -= 1;
            if let Some(address) = self.pending.pop_first() {
                self.visit(address);
            } else if let Some((address, state)) = self.doubtful.pop_front() {
                let landing = self.listing.past_padding(address);
                if landing.is_some_and(|at| !self.clashes(at, &state)) {
                    self.reach(address, state);
                }
            } else {
                return;
            }
        }
    }

    /// Whether another path has reached `address` with a frame of another size.
    fn clashes(&self, address: u64, state: &State) -> bool {
        let known = self.states.get(&address).and_then(State::sp);
        (known.zip(state.sp())).is_some_and(|(a, b)| a.term == b.term && a != b)
    }

    fn reach(&mut self, address: u64, state: State) {
        self.has_clash |= self.clashes(address, &state);
        let has_changed = match self.states.get_mut(&address) {
            Some(known) => known.merge(&state),
            None => self.states.insert(address, state).is_none(),
        };
        if has_changed {
            self.pending.insert(address);
        }
    }

    fn go(&mut self, from: u64, to: u64, state: State) {
        match self.listing.holds(from) && !self.listing.holds(to) {
            true => self.outside.push((to, state)),
            false => self.reach(to, state),
        }
    }

    fn visit(&mut self, address: u64) {
        let (Some(operation), Some(state)) = (self.listing.at(address), self.states.get(&address))
        else {
            return;
        };
        let mut state = state.clone();
        if operation.condition.is_some() && !self.ambiguous.contains(&address) {
            let skipped = self.skip(&operation);
            self.go(address, skipped, state.clone());
        }
        self.departures.remove(&address);
        let target = self.execute(&operation, &mut state);
        match operation.control {
            Control::Next => self.go(address, operation.end, state),
            Control::Raise => self.doubtful.push_back((operation.end, state)),
            Control::Jump(destination) => self.jump(address, destination, target, state),
            Control::Call(_, link) => self.call(operation.end, self.fixed(target), link, state),
            Control::Resume(register) if self.fixed(state.get(register)).is_none() => {
                let (to, trap) = (state.get(register), Some(register));
                self.departures
                    .insert(address, Departure { to, state, trap });
            }
            Control::Resume(_) | Control::Stop => {}
        }
    }

    /// Applies an instruction's effects, and gives the address that it jumps to or calls.
    fn execute(&mut self, operation: &Operation, state: &mut State) -> Option<Value> {
        state.apply(&operation.effects, &mut self.formulas);
        let (Control::Jump(destination) | Control::Call(destination, _)) = operation.control else {
            return None;
        };
        let target = match destination {
            Destination::Fixed(address) => Some(Value::constant(address.cast_signed())),
            Destination::In(register) => state.get(register),
        };
        state.set(state.machine.pc, None);
        target
    }

    fn fixed(&self, target: Option<Value>) -> Option<u64> {
        let machine = self.listing.machine;
        Some(machine.wrap(target?.as_constant()?.cast_unsigned()) & machine.address_mask)
    }

    /// Where control goes if an instruction's condition fails. A conditional epilogue is skipped as
    /// a whole.
    fn skip(&mut self, operation: &Operation) -> u64 {
        let mut end = operation.end;
        let mut goes_on =
            operation.sets(self.listing.machine.sp) && operation.control == Control::Next;
        while goes_on && let Some(next) = self.listing.at(end) {
            goes_on = next.condition == operation.condition && self.ambiguous.len() < self.budget;
            if goes_on {
                self.ambiguous.insert(end);
                (end, goes_on) = (next.end, next.control == Control::Next);
            }
        }
        end
    }

    fn jump(&mut self, from: u64, destination: Destination, to: Option<Value>, state: State) {
        let machine = state.machine;
        let is_by_link = Some(destination) == machine.link.map(Destination::In);
        let is_return = |value: Value| match (value.term, self.formulas.of(value.term)) {
            _ if is_by_link => true,
            (Term::Initial(register), _) => {
                [machine.link, machine.other_link].contains(&Some(register))
            }
            (_, Some(Formula::WordAt(slot))) => state.sp().is_some_and(|sp| slot.is_below(sp)),
            _ => false,
        };
        if let Some(target) = self.fixed(to) {
            self.go(from, target, state);
        } else if to.is_some_and(is_return) {
            let trap = None;
            self.departures.insert(from, Departure { to, state, trap });
        } else if !is_by_link && self.listing.holds(from) {
            self.switch(state);
        }
    }

    fn switch(&mut self, state: State) {
        let has_changed = match self.dispatches.entry(!state.has_initial_sp()) {
            Entry::Occupied(mut known) => known.get_mut().merge(&state),
            Entry::Vacant(place) => {
                place.insert(state);
                true
            }
        };
        if let Some(state) = self.dispatch().filter(|_| has_changed).cloned() {
            let cases = self.cases.iter().take(self.budget);
            self.doubtful
                .extend(cases.map(|&case| (case, state.clone())));
        }
    }

    fn call(&mut self, end: u64, target: Option<u64>, link: Register, mut state: State) {
        state.set(link, Some(Value::constant(end.cast_signed())));
        let helped = match target {
            // It is Thumb's far jump, or a subroutine that shares this function's frame.
            Some(target) if self.listing.is_inner(target) => {
                self.reach(target, state.clone());
                None
            }
            _ => target.and_then(|target| self.run_helper(target, end, state.clone())),
        };
        let is_switch = matches!(helped, Some((None, _)));
        let is_usual = Some(link) == state.machine.link;
        let helped = helped.filter(|(_, after)| !is_usual || after.sp() != state.sp());
        let is_from_helper = helped.is_some();
        match helped {
            Some((_, after)) => state = after,
            None if is_usual => state.after_call(),
            None => return,
        }
        match is_switch {
            true => self.switch(state.clone()),
            false => self.doubtful.push_back((end, state.clone())),
        }
        self.returns.insert(
            end,
            Return {
                state,
                is_from_helper,
            },
        );
    }

    /// Runs a short callee without branches, which may move its caller's stack pointer, or pick a
    /// case from the table after the call. Gives where it returns to, if that is known, and the state.
    fn run_helper(
        &mut self,
        mut at: u64,
        end: u64,
        mut state: State,
    ) -> Option<(Option<u64>, State)> {
        let mut has_called = false;
        for _ in 0..LONGEST_HELPER {
            let operation: Rc<Operation> =
                self.listing.at(at).filter(|it| it.condition.is_none())?;
            let target = self.execute(&operation, &mut state);
            at = match (operation.control, self.fixed(target)) {
                (Control::Next, _) => operation.end,
                (Control::Call(_, link), _) if Some(link) == state.machine.link => {
                    state.after_call();
                    has_called = true;
                    operation.end
                }
                (Control::Jump(_), Some(to)) if to == end => {
                    return state.sp().map(|_| (Some(end), state));
                }
                (Control::Jump(_), Some(to)) => to,
                (Control::Jump(Destination::In(register)), None)
                    if target.is_none() && !has_called =>
                {
                    return (Some(register) == state.machine.link).then_some((None, state));
                }
                _ => return None,
            };
        }
        None
    }
}
