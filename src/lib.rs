//! Analyzer of `gmon.out` profiles.

pub mod demangle;
mod error;
pub mod gmon;
mod target;

pub use error::Error;
pub use target::{ByteOrder, Target, WordSize};
