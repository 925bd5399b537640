//! Where the stacks of tasks and of interrupts lie. All of them grow downwards.

use std::ops::Range;

use super::END_OF_MEMORY;
use super::context::Cpu;
use crate::image::Image;
use crate::record::variables;

/// Anything larger is garbage, and no stack.
const LARGEST: u64 = 16 << 20;
/// What the linker scripts of CMSIS, Microchip and others call the bottom of the main stack.
const BOTTOMS: [&str; 4] = ["__StackLimit", "_sstack", "__stack_limit", "_stack_bottom"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::record) enum StackBounds {
    #[default]
    Unknown,
    /// The kernel keeps only the bottom. The stack's size is a multiple of `unit`.
    Bottom {
        address: u64,
        unit: u64,
    },
    Known(Range<u64>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::record) struct InterruptStack {
    pub bottom: Option<u64>,
    pub top: u64,
    /// The word with which it may have been filled, if not that of the tasks.
    pub paint: Option<u32>,
}

impl StackBounds {
    pub(super) fn of_size(bottom: Option<u64>, size: Option<u64>) -> Self {
        let sized = bottom.zip(size).filter(|it| (1..=LARGEST).contains(&it.1));
        let known = sized.and_then(|(bottom, size)| Some(bottom..bottom.checked_add(size)?));
        (known.filter(|it| it.end < END_OF_MEMORY)).map_or(Self::Unknown, Self::Known)
    }

    pub(super) fn of_bottom(address: Option<u64>, cpu: Cpu) -> Self {
        let unit = match cpu {
            Cpu::CortexM | Cpu::Arm => 8,
            _ => 16,
        };
        address.map_or(Self::Unknown, |address| Self::Bottom { address, unit })
    }

    /// The bounds of a stack whose task began with its pointer at `first`. That was the last word of
    /// the stack, or was rounded down from it.
    pub fn reaching(&self, first: u64) -> Self {
        match *self {
            Self::Bottom { address, unit } => {
                let size = first.checked_sub(address);
                let size = size.and_then(|it| it.checked_add(1)?.checked_next_multiple_of(unit));
                Self::of_size(Some(address), size)
            }
            _ => self.clone(),
        }
    }
}

impl InterruptStack {
    /// A Cortex-M's main stack, on which it starts and on which it runs its handlers.
    pub fn main(image: &Image) -> Option<Self> {
        let top = image.initial_stack_pointer().filter(|&it| it != 0)?;
        let label = |name| variables::value_of_label(image, name);
        let by_size = || top.checked_sub(label("_Min_Stack_Size")?);
        let bottom = BOTTOMS.into_iter().find_map(label).or_else(by_size);
        Some(Self::new(
            bottom.or_else(|| bottom_by_name(image, top)),
            top,
        ))
    }

    /// The stacks of `cores` cores, which share `area` evenly.
    pub(super) fn sharing(area: Range<u64>, cores: usize) -> impl Iterator<Item = Self> {
        let each = area.end.saturating_sub(area.start) / cores.max(1) as u64;
        let bottoms = (0..cores as u64).map(move |core| area.start + core * each);
        (bottoms.filter(move |_| each > 0)).map(move |it| Self::new(Some(it), it + each))
    }

    fn new(bottom: Option<u64>, top: u64) -> Self {
        Self {
            bottom: bottom.filter(|&it| it < top.min(END_OF_MEMORY) && top - it <= LARGEST),
            top,
            paint: None,
        }
    }
}

/// The start of a variable or a section that ends at `top`, and whose name says that it is a stack
/// and no heap besides.
fn bottom_by_name(image: &Image, top: u64) -> Option<u64> {
    let is_stack = |name: &[u8]| {
        let name = String::from_utf8_lossy(name).to_lowercase();
        name.contains("stack") && !name.contains("heap")
    };
    let symbols = image.symbols().filter(|it| it.size > 0);
    let mut symbols = symbols.filter(|it| it.address.checked_add(it.size) == Some(top));
    let mut sections = image.sections().iter().filter(|it| it.addresses.end == top);
    let of_symbol = symbols.find(|it| is_stack(it.name())).map(|it| it.address);
    of_symbol.or_else(|| {
        Some(
            sections
                .find(|it| is_stack(it.name.as_bytes()))?
                .addresses
                .start,
        )
    })
}
