//! Analyzer of `gmon.out` profiles, and the library behind the `rgprof` command.
//!
//! Open an [`Image`], read its profiles with a [`gmon::Reader`], join the two in an [`Analysis`],
//! and [write a report](report::write):
//!
//! ```
//! use rgprof::gmon::{ReadOptions, Reader};
//! use rgprof::report::{self, ReportOptions};
//! use rgprof::{Analysis, AnalysisOptions, Image};
//!
//! let image = Image::open("testdata/firmware/image")?;
//! let mut reader = Reader::new(image.target(), ReadOptions::default());
//! reader.add_file("testdata/firmware/gmon.out".as_ref())?;
//! let profile = reader.finish();
//!
//! let options = AnalysisOptions::default();
//! let analysis = Analysis::new(&image, &profile, &options)?;
//!
//! let mut text = Vec::new();
//! report::write(&analysis, &ReportOptions::default(), &mut text)?;
//! assert!(text.starts_with(b"Flat profile:"));
//! # Ok::<(), rgprof::Error>(())
//! ```

mod analysis;
pub mod cli;
pub mod demangle;
mod error;
mod export;
pub mod gmon;
mod image;
mod inert;
mod input;
mod output;
mod parallel;
mod ranges;
pub mod report;
mod target;
mod view;

pub use analysis::{Analysis, AnalysisOptions, Attribution, Scope, Symspec};
pub use error::Error;
pub use image::{Image, SourceSearch};
pub use target::{ByteOrder, Target, WordSize};
