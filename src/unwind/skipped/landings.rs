//! The functions in which a call can be running, through stubs and tail calls.

use std::rc::Rc;

use super::Libraries;
use super::bodies::{Bodies, Body, Callee};
use crate::modules::{Address, ModuleId, Modules};

/// A resolver has a few dozen choices, each with its own jumps.
const MOST_TARGETS: usize = 256;

pub(super) struct Landings {
    pub bodies: Vec<Rc<Body>>,
    /// There can be no other.
    pub is_complete: bool,
}

/// Where an imported function is looked for.
pub(super) struct Scope<'l> {
    pub likeliest: ModuleId,
    /// Only if that has none.
    pub libraries: Option<Libraries<'l>>,
}

impl Landings {
    pub fn hold(&self, at: Address) -> bool {
        self.bodies.iter().any(|it| it.holds(at))
    }
}

impl Bodies {
    pub fn landings(
        &mut self,
        of: &Callee,
        mut scope: Scope<'_>,
        modules: &mut Modules,
    ) -> Landings {
        let (mut bodies, mut is_complete) = (Vec::<Rc<Body>>::new(), true);
        let (mut targets, mut done) = (vec![of.clone()], 0);
        while let Some(target) = targets.get(done).cloned() {
            done += 1;
            let onward = match target {
                _ if done > MOST_TARGETS => None,
                Callee::At(at) if bodies.iter().any(|it| it.holds(at)) => continue,
                Callee::At(at) => self.at(at, modules).map(|body| {
                    bodies.push(Rc::clone(&body));
                    self.tail_calls(&body, modules)
                }),
                Callee::ChosenBy(at) => self.choices(at, modules).filter(|it| !it.is_empty()),
                Callee::Imported(name) => scope.definition(&name, modules).map(|it| vec![it]),
                Callee::Unknown => None,
            };
            is_complete &= onward.is_some();
            targets.extend(onward.into_iter().flatten());
        }
        Landings {
            bodies,
            is_complete,
        }
    }
}

impl Scope<'_> {
    fn definition(&mut self, name: &[u8], modules: &mut Modules) -> Option<Callee> {
        let exported = |module: ModuleId, modules: &Modules| {
            Some(match modules[module].image.as_ref()?.export(name)? {
                (offset, true) => Callee::ChosenBy(Address { module, offset }),
                (offset, false) => Callee::At(Address { module, offset }),
            })
        };
        let (mut found, mut numbers) = (exported(self.likeliest, modules), 0..);
        while found.is_none() {
            let library = self.libraries.as_mut()?(numbers.next()?, modules)?;
            found = exported(library, modules);
        }
        found
    }
}
