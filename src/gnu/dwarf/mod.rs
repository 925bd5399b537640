//! Source lines from DWARF as binutils reads them, one compilation unit at a time.
//!
//! Code that the linker discarded still claims the addresses from zero up, and paths are joined
//! without tidying.
//!
//! Damaged debug information costs the lines that it held and nothing else, so errors end in `None`.

mod coverage;
mod line_program;
mod lines;
mod names;
mod scopes;
mod stretches;
mod units;

pub(crate) use scopes::Scope;
pub(crate) use stretches::{Stretch, Stretches};
pub(crate) use units::DebugInfo;

use super::locations::{Files, SourceLocation};
use crate::image::dwarf::{Dwarf, Slice};

type Unit<'r, 'a> = gimli::UnitRef<'r, Slice<'a>>;

fn root_attribute<'a>(
    unit: Unit<'_, 'a>,
    name: gimli::DwAt,
) -> Option<gimli::AttributeValue<Slice<'a>>> {
    unit.entry(unit.header.root_offset()).ok()?.attr_value(name)
}
