//! Analyzer of `gmon.out` profiles.

pub mod demangle;
mod error;
pub mod gmon;
mod input;
mod target;

pub use error::Error;
pub use target::{ByteOrder, Target, WordSize};
