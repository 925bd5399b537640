//! The way in for the targets in `fuzz/`.

use super::console::Console;
pub use crate::record::fuzzing::client;
pub use crate::unwind::fuzzing::unwinder;

/// Runs the command with `arguments`, and tells whether it met no error.
pub fn run<'a>(arguments: impl IntoIterator<Item = &'a str>) -> bool {
    let arguments = arguments.into_iter().map(Into::into).collect();
    super::run(arguments, &mut Console::new(None)).is_ok()
}
