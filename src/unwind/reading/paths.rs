//! Follows every path through a function from an origin, and works out the state at each instruction.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::caller::Prefer;
use super::helper::{self, Outcome};
use super::listing::Listing;
use super::state::{Formula, Formulas, MachineState, Term, Value};
use crate::image::operation::{Control, Destination, Operation, Register};

/// The most instructions of an epilogue that can share one condition.
const LONGEST_EPILOGUE: usize = 8;

/// A way out of the function, with the state that it leaves behind.
pub(super) struct Departure {
    pub to: Option<Value>,
    pub state: MachineState,
    /// The system register that holds `to`, if this is a return from a trap.
    pub trap: Option<Register>,
}

/// The state to which a call returns.
pub(super) struct Return {
    pub state: MachineState,
    pub prefer: Prefer,
}

/// Why an address may not be reached as it seems to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    /// The call before it may never return.
    AfterCall,
    /// It is only presumed to be a case of a `switch`.
    Case,
}

pub(super) struct FlowAnalysis<'l, 'a> {
    pub listing: &'l mut Listing<'a>,
    pub formulas: Formulas,
    /// Before each instruction.
    pub states: BTreeMap<u64, MachineState>,
    pub returns: BTreeMap<u64, Return>,
    pub departures: BTreeMap<u64, Departure>,
    /// The frame at these addresses depends on the processor's flags.
    pub ambiguous: FxHashSet<u64>,
    /// The paths disagree on the size of the frame, so one of them may be false.
    pub has_clash: bool,
    /// How many more instructions may be visited.
    pub budget: usize,
    pending: BTreeSet<u64>,
    /// These steps wait for all others, and are dropped if they clash with one.
    doubtful: BTreeMap<(u64, Doubt), MachineState>,
    /// By source and target: jumps into other functions, which matter only if this one has no return.
    outside: BTreeMap<(u64, u64), MachineState>,
    /// What holds at the jumps to unknown addresses, by whether there is a frame at them.
    dispatches: FxHashMap<bool, MachineState>,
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

impl<'l, 'a> FlowAnalysis<'l, 'a> {
    pub fn from(origin: u64, listing: &'l mut Listing<'a>, budget: usize) -> Self {
        let mut paths = Self {
            states: BTreeMap::from([(origin, MachineState::at_origin(listing.machine))]),
            pending: BTreeSet::from([origin]),
            listing,
            budget,
            formulas: Formulas::default(),
            returns: BTreeMap::new(),
            departures: BTreeMap::new(),
            ambiguous: FxHashSet::default(),
            has_clash: false,
            doubtful: BTreeMap::new(),
            outside: BTreeMap::new(),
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
                self.doubtful.insert((start, Doubt::Case), state.clone());
                self.cases.push(start);
                self.settle();
            }
        }
    }

    /// Goes on into the functions that this one jumps to, until it finds a way out.
    pub fn leave_function(&mut self) {
        while self.departures.is_empty() && !self.outside.is_empty() {
            for ((_, address), state) in std::mem::take(&mut self.outside) {
                self.reach(address, state);
            }
            self.settle();
        }
    }

    /// A jump without a frame is a tail call, unless there is no other.
    fn dispatch(&self) -> Option<&MachineState> {
        self.dispatches.get(&true).or(self.dispatches.get(&false))
    }

    fn settle(&mut self) {
        while self.budget > 0 {
            self.budget -= 1;
            if let Some(address) = self.pending.pop_first() {
                self.visit(address);
            } else if let Some(((address, _), state)) = self.doubtful.pop_first() {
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
    fn clashes(&self, address: u64, state: &MachineState) -> bool {
        let known = self.states.get(&address).and_then(MachineState::sp);
        (known.zip(state.sp())).is_some_and(|(a, b)| a.term == b.term && a != b)
    }

    fn reach(&mut self, address: u64, state: MachineState) {
        self.has_clash |= self.clashes(address, &state);
        let has_changed = match self.states.get_mut(&address) {
            Some(known) => known.merge(&state),
            None => self.states.insert(address, state).is_none(),
        };
        if has_changed {
            self.pending.insert(address);
        }
    }

    fn go(&mut self, from: u64, to: u64, state: MachineState) {
        match self.listing.holds(from) && !self.listing.holds(to) {
            true => _ = self.outside.insert((from, to), state),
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
        let target = state.execute(&operation, &mut self.formulas);
        match operation.control {
            Control::Next => self.go(address, operation.end, state),
            Control::Raise => {
                _ = self
                    .doubtful
                    .insert((operation.end, Doubt::AfterCall), state)
            }
            Control::Jump(destination) => self.jump(address, destination, target, state),
            Control::Call(_, link) => {
                self.call(operation.end, self.listing.fixed(target), link, state)
            }
            Control::Resume(register) if self.listing.fixed(state.get(register)).is_none() => {
                let (to, trap) = (state.get(register), Some(register));
                self.departures
                    .insert(address, Departure { to, state, trap });
            }
            Control::Resume(_) | Control::Stop => {}
        }
    }

    /// Where control goes if an instruction's condition fails. A conditional epilogue is skipped as
    /// a whole.
    fn skip(&mut self, operation: &Operation) -> u64 {
        let mut end = operation.end;
        let moves_stack =
            operation.sets(self.listing.machine.sp) && operation.control == Control::Next;
        for _ in (0..LONGEST_EPILOGUE).filter(|_| moves_stack) {
            let next = self.listing.at(end);
            let Some(next) = next.filter(|it| it.condition == operation.condition) else {
                break;
            };
            self.ambiguous.insert(std::mem::replace(&mut end, next.end));
            if next.control != Control::Next {
                break;
            }
        }
        end
    }

    fn jump(
        &mut self,
        from: u64,
        destination: Destination,
        to: Option<Value>,
        state: MachineState,
    ) {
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
        if let Some(target) = self.listing.fixed(to) {
            self.go(from, target, state);
        } else if to.is_some_and(is_return) {
            let trap = None;
            self.departures.insert(from, Departure { to, state, trap });
        } else if !is_by_link && self.listing.holds(from) {
            self.switch(state);
        }
    }

    fn switch(&mut self, state: MachineState) {
        let has_changed = match self.dispatches.entry(!state.has_initial_sp()) {
            Entry::Occupied(mut known) => known.get_mut().merge(&state),
            Entry::Vacant(place) => {
                place.insert(state);
                true
            }
        };
        if let Some(state) = self.dispatch().filter(|_| has_changed).cloned() {
            let cases = self.cases.iter();
            self.doubtful
                .extend(cases.map(|&case| ((case, Doubt::Case), state.clone())));
        }
    }

    fn call(&mut self, end: u64, target: Option<u64>, link: Register, mut state: MachineState) {
        state.set(link, Some(Value::constant(end.cast_signed())));
        let is_usual = Some(link) == state.machine.link;
        let outcome = match target {
            // It is Thumb's far jump, or a subroutine that shares this function's frame.
            Some(target) if self.listing.is_inner(target) => {
                self.reach(target, state.clone());
                None
            }
            Some(at) => helper::run(at, end, state.clone(), self.listing, &mut self.formulas),
            None => None,
        };
        let is_switch = matches!(outcome, Some(Outcome::PicksCase));
        let prefer = match outcome {
            Some(Outcome::Returns(after)) if !is_usual || after.sp() != state.sp() => {
                state = *after;
                Prefer::Registers
            }
            _ if is_usual => {
                state.after_call();
                Prefer::Stack
            }
            _ => return,
        };
        match is_switch {
            true => self.switch(state.clone()),
            false => _ = self.doubtful.insert((end, Doubt::AfterCall), state.clone()),
        }
        self.returns.insert(end, Return { state, prefer });
    }
}
