//! Where each function has a frame, what it calls, and where it jumps.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::ranges;
use crate::image::Image;
use crate::image::arch::Flow;
use crate::image::code::{Branch, Code};
use crate::image::plt::{Import, Plt};
use crate::modules::{Address, ModuleId, Modules};
use crate::unwind::Functions;
use crate::unwind::cfi::{Cfi, FrameSection};
use crate::unwind::machine::{FramePointer, Machine};

/// Where a call or a jump goes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Callee {
    At(Address),
    /// To whichever function the resolver at this address chooses for the processor.
    ChosenBy(Address),
    Imported(Rc<[u8]>),
    Unknown,
}

/// A function, a part that the compiler has split from one, or a stub.
pub(super) struct Body {
    pub start: Address,
    end: u64,
    /// Where the frame pointer holds a frame of its own. `None` if no table says.
    framed: Option<Vec<Range<u64>>>,
    branches: OnceCell<Vec<(Branch, Callee)>>,
}

/// By module. `None` for one without an image, or of a machine whose chains are not mended.
#[derive(Default)]
pub(super) struct Bodies(FxHashMap<ModuleId, Option<ModuleBodies>>);

struct ModuleBodies {
    pointer: FramePointer,
    /// Go has frame pointers and tables in `.debug_frame` that do not show them, so that is not read.
    cfi: Option<Cfi>,
    /// For code that the tables lack.
    functions: OnceCell<Functions>,
    imports: OnceCell<Imports>,
    /// By their starts.
    known: FxHashMap<u64, Rc<Body>>,
}

struct Imports {
    stubs: Vec<(Range<u64>, Callee)>,
    slots: FxHashMap<u64, Callee>,
}

impl Body {
    pub fn holds(&self, at: Address) -> bool {
        at.module == self.start.module && (self.start.offset..self.end).contains(&at.offset)
    }

    pub fn has_frame_at(&self, at: Address) -> Option<bool> {
        Some(
            self.framed
                .as_ref()?
                .iter()
                .any(|it| it.contains(&at.offset)),
        )
    }

    /// A byte of the code that sets up its frame, which stands for it where its call is unknown.
    pub fn prologue(&self) -> Address {
        let framed = self.framed.iter().flatten().next();
        let offset = framed.map_or(0, |it| it.start.saturating_sub(1));
        self.at(offset.max(self.start.offset))
    }

    fn at(&self, offset: u64) -> Address {
        Address {
            offset,
            ..self.start
        }
    }
}

impl Bodies {
    pub fn at(&mut self, at: Address, modules: &Modules) -> Option<Rc<Body>> {
        let (module, image) = self.module(at.module, modules)?;
        if let Some(stub) = module.stub(at, image) {
            return Some(stub.into());
        }
        let described = module.cfi.as_ref().and_then(|it| it.function(at.offset));
        let extent = match described {
            Some((extent, _)) => extent.clone(),
            None => {
                (module.functions.get_or_init(|| Functions::listed(image))).extent(at.offset)?
            }
        };
        let body = module.known.entry(extent.start).or_insert_with(|| {
            let tables = module.cfi.as_ref().zip(described);
            let mut framed = tables.and_then(|(cfi, it)| cfi.framed(it.1, module.pointer.register));
            if let Some(length) = (module.pointer.set_after)(image.bytes_at(extent.clone())) {
                let set = extent.start.saturating_add(length as u64);
                (framed.iter_mut().flatten()).for_each(|it| it.start = it.start.max(set));
            }
            let offset = extent.start;
            Rc::new(Body {
                start: Address { offset, ..at },
                end: extent.end,
                framed,
                branches: OnceCell::new(),
            })
        });
        Some(Rc::clone(body))
    }

    /// Where the call goes that has a byte at `at`. `None` if there is no call, and `Some(None)` if
    /// it goes through a pointer.
    pub fn call_at(&mut self, at: Address, modules: &Modules) -> Option<Option<Callee>> {
        let body = self.at(at, modules)?;
        let branches = self.branches(&body, modules);
        let (call, target) = branches.get(branches.partition_point(|it| it.0.end <= at.offset))?;
        let is_call = matches!(call.flow, Flow::Call(_)) && call.site <= at.offset;
        is_call.then(|| Some(target.clone()).filter(|it| *it != Callee::Unknown))
    }

    /// The last byte and the target of each call that may be made with a frame.
    pub fn calls_with_frame(&mut self, body: &Body, modules: &Modules) -> Vec<(Address, Callee)> {
        let branches = self.branches(body, modules).iter();
        let calls = branches.filter(|it| matches!(it.0.flow, Flow::Call(_)));
        let calls = calls.map(|(call, target)| (body.at(call.end - 1), target.clone()));
        calls
            .filter(|it| body.has_frame_at(it.0) != Some(false))
            .collect()
    }

    /// Where it hands its caller on to. A jump that keeps the frame stays within the function.
    pub fn tail_calls(&mut self, body: &Body, modules: &Modules) -> Vec<Callee> {
        let leaves = |(jump, target): &&(Branch, Callee)| {
            matches!(jump.flow, Flow::Jump(_))
                && !matches!(target, Callee::At(to) if body.holds(*to))
                && body.has_frame_at(body.at(jump.site)) != Some(true)
        };
        let branches = self.branches(body, modules).iter();
        branches.filter(leaves).map(|it| it.1.clone()).collect()
    }

    /// The functions among which the resolver at `at` chooses.
    pub fn choices(&mut self, at: Address, modules: &Modules) -> Option<Vec<Callee>> {
        let body = self.at(at, modules)?;
        let (module, image) = self.module(at.module, modules)?;
        let code = image.bytes_at(at.offset..body.end);
        let taken = (module.pointer.addresses_taken)(code, at.offset).into_iter();
        let functions = taken.filter(|&it| image.is_code_at(it));
        Some(functions.map(|it| Callee::At(body.at(it))).collect())
    }

    /// In order of address.
    fn branches<'b>(&mut self, body: &'b Body, modules: &Modules) -> &'b [(Branch, Callee)] {
        let id = body.start.module;
        let mut read = || {
            let (module, image) = self.module(id, modules)?;
            let code = Code::new(image)?;
            let target = |branch: &Branch| match branch.flow {
                Flow::Call(Some(to)) | Flow::Jump(Some(to)) => Some(Callee::At(body.at(to))),
                _ => (module.imports(id, image).slots.get(&code.slot_of(branch)?)).cloned(),
            };
            let branches = code.branches(body.start.offset..body.end).into_iter();
            Some(Vec::from_iter(
                branches.map(|it| (it, target(&it).unwrap_or(Callee::Unknown))),
            ))
        };
        body.branches.get_or_init(|| read().unwrap_or_default())
    }

    fn module<'i>(
        &mut self,
        id: ModuleId,
        modules: &'i Modules,
    ) -> Option<(&mut ModuleBodies, &'i Image)> {
        let image = modules[id].image.as_ref()?;
        let module = self.0.entry(id).or_insert_with(|| ModuleBodies::new(image));
        Some((module.as_mut()?, image))
    }
}

impl ModuleBodies {
    fn new(image: &Image) -> Option<Self> {
        let machine = Machine::of(image.machine())?;
        Some(Self {
            pointer: machine.frame_pointer?,
            cfi: Cfi::new(FrameSection::Exceptions, image, machine, |it| it.start != 0),
            functions: OnceCell::new(),
            imports: OnceCell::new(),
            known: FxHashMap::default(),
        })
    }

    /// The tables describe all stubs as one function.
    fn stub(&self, at: Address, image: &Image) -> Option<Body> {
        Plt::is_at(image, at.offset).then_some(())?;
        let stubs = &self.imports(at.module, image).stubs;
        let (extent, target) = ranges::overlapping(stubs, &(at.offset..at.offset + 1)).first()?;
        let (offset, end) = (extent.start, extent.end);
        let jump = Branch {
            site: offset,
            end,
            flow: Flow::Jump(None),
        };
        Some(Body {
            start: Address { offset, ..at },
            end,
            framed: Some(Vec::new()),
            branches: vec![(jump, target.clone())].into(),
        })
    }

    fn imports(&self, module: ModuleId, image: &Image) -> &Imports {
        let target = |import| match import {
            Import::Named { name, .. } => Callee::Imported(name.into()),
            Import::Resolved(offset) => Callee::ChosenBy(Address { module, offset }),
        };
        self.imports.get_or_init(|| {
            let Plt { stubs, slots } = Plt::of(image);
            Imports {
                stubs: stubs.into_iter().map(|(at, it)| (at, target(it))).collect(),
                slots: slots.into_iter().map(|(at, it)| (at, target(it))).collect(),
            }
        })
    }
}
