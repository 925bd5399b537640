//! The `gmon.out` formats: bytes to profiles and back. Nothing here knows of symbols.
//!
//! A [`Reader`] sums any number of files into one [`Profile`]. `docs/formats.md` describes what is
//! read.

mod bins;
pub(crate) mod bsd;
mod cursor;
pub(crate) mod decode;
mod draft;
pub(crate) mod fault;
mod producer;
mod profile;
mod rates;
mod reader;
mod rebin;
mod source;
pub(crate) mod tagged;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod text_mode;
pub(crate) mod unpack;
mod write;

pub(crate) use decode::looks_like_profile;
pub(crate) use producer::Producer;
pub use profile::Profile;
pub(crate) use profile::total_calls;
pub(crate) use profile::{Arc, Bin, Block, Histogram};
pub(crate) use rates::{RateSum, Rates, are_near};
pub(crate) use reader::Format;
pub use reader::{ReadOptions, Reader};
pub(crate) use source::{Container, DumpForm, Layout, Salvage, Source};
pub(crate) use source::{KnownRate, Recount};
pub(crate) use unpack::is_profile;
