//! The choices that binutils makes in reading DWARF, where they differ from the true ones.
//!
//! `image::dwarf` does the reading. Binutils lets code that the linker discarded claim the
//! addresses from zero up, and never opens the files of split DWARF.

mod coverage;
mod lines;
mod locate;
mod names;
mod scopes;
mod stretches;

pub(crate) use locate::locate;
pub(crate) use scopes::NamedScope;
pub(crate) use stretches::{Stretch, Stretches};
