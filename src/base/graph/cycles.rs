//! Strongly connected components, by Gabow's path-based search and without recursion.

use std::ops::Range;

pub(crate) struct Components {
    /// Every function, callees before their callers. A cycle's members are neighbours, in the
    /// order in which the search found them.
    pub order: Vec<usize>,
    /// The parts of `order` that are cycles, ascending.
    pub cycles: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
enum State {
    Unseen,
    /// At this place among the functions whose component is not known yet.
    Open(u32),
    Done,
}

/// Of the functions numbered below `functions`.
pub(crate) fn components<I: Iterator<Item = usize>>(
    functions: usize,
    callees: impl Fn(usize) -> I,
) -> Components {
    let mut found = Components {
        order: Vec::with_capacity(functions),
        cycles: Vec::new(),
    };
    let mut states = vec![State::Unseen; functions];
    let mut open = Vec::new();
    // Places in `open` at which a component may still turn out to start.
    let mut boundaries: Vec<u32> = Vec::new();
    let mut path = Vec::new();

    for root in 0..functions {
        let mut next = Some(root);
        loop {
            match next.map(|function| (function, states[function])) {
                Some((function, State::Unseen)) => {
                    let place = open.len() as u32;
                    states[function] = State::Open(place);
                    open.push(function);
                    boundaries.push(place);
                    path.push((place, callees(function)));
                }
                Some((_, State::Open(place))) => {
                    while boundaries.pop_if(|last| *last > place).is_some() {}
                }
                Some((_, State::Done)) => {}
                None => {
                    let finished = path.pop().map(|(place, _)| place);
                    if let Some(place) = boundaries.pop_if(|last| Some(*last) == finished) {
                        let members = &open[place as usize..];
                        members
                            .iter()
                            .for_each(|&member| states[member] = State::Done);
                        found.push(members);
                        open.truncate(place as usize);
                    }
                }
            }
            let Some((_, calls)) = path.last_mut() else {
                break;
            };
            next = calls.next();
        }
    }
    found
}

impl Components {
    /// Each cycle's members, and each other function by itself.
    pub fn callers_first(&self) -> impl DoubleEndedIterator<Item = &[usize]> {
        let (mut all, mut next) = (Vec::new(), 0);
        for cycle in &self.cycles {
            all.extend(
                self.order[next..cycle.start]
                    .chunks(1)
                    .chain([&self.order[cycle.clone()]]),
            );
            next = cycle.end;
        }
        all.into_iter().chain(self.order[next..].chunks(1)).rev()
    }

    fn push(&mut self, members: &[usize]) {
        if members.len() > 1 {
            self.cycles
                .push(self.order.len()..self.order.len() + members.len());
        }
        self.order.extend_from_slice(members);
    }
}
