//! Analyzer of `gmon.out` profiles, and the library behind the `rgprof` command.
//!
//! A [`Session`] opens an image and its profiles as the command does. Its [`Overview`] has the
//! functions, call paths and findings, and writes any [`Export`]:
//!
//! ```
//! use rgprof::{Export, OpenOptions, Session, ViewOptions};
//!
//! let options = OpenOptions::default();
//! let session = Session::open("testdata/inlined/image", ["testdata/inlined/gmon.out"], &options)?;
//! let overview = session.overview(&ViewOptions::default())?;
//!
//! let hottest = overview.functions().next().unwrap();
//! assert_eq!((hottest.name.as_str(), hottest.is_inlined), ("frame_crc", true));
//! assert!(overview.paths().any(|path| path.names.contains(&hottest.name)));
//! overview.findings().iter().for_each(|finding| println!("{}", finding.message));
//! overview.export(Export::Folded, &mut std::io::stdout())?;
//! # Ok::<(), rgprof::Error>(())
//! ```
//!
//! [`Session::report`], [`Session::compare`] and [`Session::record`] do the command's other work,
//! with its defaults and refusals. `docs/library.md` has an example of each.
//!
//! For GNU gprof's own text, which is neither corrected nor refused, open an [`Image`], read its
//! profiles with a [`gmon::Reader`], join the two in an [`Analysis`], and
//! [write a report](report::write):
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

mod base;
pub mod cli;
mod console;
pub mod demangle;
mod estimate;
mod export;
mod findings;
pub mod gmon;
mod gnu;
mod image;
mod import;
mod input;
mod model;
mod modules;
mod precise;
mod program;
mod record;
mod recording;
mod session;
mod stacks;
mod states;
mod unwind;
mod view;

pub use base::error::{Error, ErrorKind};
pub use base::finding::{Finding, FindingCode, Severity};
pub use base::state::State;
pub use base::target::Target;
pub use base::unit::Unit;
pub use export::Export;
pub use gnu::{Analysis, AnalysisOptions, report};
pub use image::{Image, SourceSearch};
pub use model::Rate;
pub use model::diff::{FailOn, Gate};
pub use session::{
    CallPath, CompareOptions, Comparison, FunctionChange, FunctionSummary, OpenOptions, Overview,
    RecordOptions, Report, Session,
};
pub use stacks::options::{Pattern, ViewOptions};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
