//! Bytes to profiles and back. Nothing here knows of symbols.
//!
//! A [`Reader`] sums any number of files into one [`Profile`]; [`Profile::parse_each`] keeps the
//! dumps of a console log apart. `docs/formats.md` describes what is read.

mod bins;
pub(crate) mod bsd;
mod cursor;
pub(crate) mod decode;
mod draft;
pub(crate) mod fault;
pub(crate) mod foreign;
pub(crate) mod gzip;
mod profile;
mod rates;
mod reader;
mod rebin;
mod source;
mod tagged;
#[cfg(test)]
pub(crate) mod tests;
mod text_mode;
pub(crate) mod unpack;
mod write;

pub(crate) use decode::looks_like_profile;
pub(crate) use profile::total_calls;
pub use profile::{Arc, Bin, Block, Histogram, Profile};
pub(crate) use rates::{RateSum, Rates, are_near};
pub use reader::{Format, ReadOptions, Reader};
pub(crate) use reader::{open, read_stream};
pub use source::{Container, DumpForm, Layout, Salvage, Source};
pub(crate) use source::{KnownRate, Recount};
pub(crate) use unpack::{holds_profile, is_profile};
