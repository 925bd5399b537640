//! The instructions of one function and of what it leads to, each decoded once.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::state::Value;
use crate::image::Image;
use crate::image::code::Code;
use crate::image::operation::Operation;
use crate::unwind::Functions;
use crate::unwind::machine::Machine;

/// The most instructions that align the code after them.
const LONGEST_PADDING: usize = 128;

pub(super) struct Listing<'a> {
    pub machine: &'static Machine,
    code: Code<'a>,
    functions: &'a Functions,
    /// `None` for code without a symbol.
    extent: Option<Range<u64>>,
    operations: FxHashMap<u64, Rc<Operation>>,
}

impl<'a> Listing<'a> {
    /// For the function that holds `address`.
    pub fn new(
        image: &'a Image,
        machine: &'static Machine,
        functions: &'a Functions,
        address: u64,
    ) -> Option<Self> {
        let extent = functions.routine(address);
        Some(Self {
            machine,
            code: match extent {
                Some(_) => Code::new(image),
                None => Code::unnamed(image, address),
            }?,
            functions,
            extent,
            operations: FxHashMap::default(),
        })
    }

    pub fn at(&mut self, address: u64) -> Option<Rc<Operation>> {
        if !self.operations.contains_key(&address) {
            let decoded = self.code.operations(address).into_iter();
            (self.operations).extend(decoded.map(|(at, operation)| (at, Rc::new(operation))));
        }
        self.operations.get(&address).cloned()
    }

    /// Where the function's instructions start, but for those that have a symbol.
    pub fn inner_starts(&self) -> Vec<u64> {
        let mut starts = self.code.starts(self.extent.clone().unwrap_or_default());
        starts.retain(|&start| !self.functions.starts_at(start));
        starts
    }

    /// The address that a jump to `target` leads to, if that is a constant.
    pub fn fixed(&self, target: Option<Value>) -> Option<u64> {
        let address = self.machine.wrap(target?.as_constant()?.cast_unsigned());
        Some(address & self.machine.address_mask)
    }

    pub fn holds(&self, address: u64) -> bool {
        self.extent.as_ref().is_none_or(|it| it.contains(&address))
    }

    /// Whether `address` is within the function, and has no symbol.
    pub fn is_inner(&self, address: u64) -> bool {
        self.extent.is_some() && self.holds(address) && !self.functions.starts_at(address)
    }

    /// The first instruction from `start` on that does something. `None` if data or another
    /// function comes first.
    pub fn past_padding(&mut self, start: u64) -> Option<u64> {
        let (routine, mut address) = (self.functions.routine(start.wrapping_sub(1)), start);
        for _ in 0..LONGEST_PADDING {
            let operation = self.at(address)?;
            if !operation.does_nothing() {
                return (self.functions.routine(address) == routine).then_some(address);
            }
            address = operation.end;
        }
        None
    }
}
