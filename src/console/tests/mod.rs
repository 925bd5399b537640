//! Tests of logs. They print the profiles that the tests of `gmon` assemble.

mod damaged_logs;
mod forms;
mod fuzz_finds;
mod mending;
mod printers;
mod properties;
mod traces;

use crate::base::error::Error;
use crate::base::target::Target;
use crate::gmon::tests::{
    BE32, Builder, LE32, LE64, LOW, SALVAGE, assert_refused, contents, gzip, read, read_with,
    samples,
};
use crate::gmon::{Profile, ReadOptions};

/// One profile for each distinct dump in a log.
fn read_each(log: &str, target: Target, options: ReadOptions) -> Result<Vec<Profile>, Error> {
    Profile::parse_each("log", log.as_bytes(), target, options)
}
