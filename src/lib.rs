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
//! For GNU gprof's text, open an [`Image`], read its profiles with a [`gmon::Reader`], join the two
//! in an [`Analysis`], and [write a report](report::write):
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

pub mod cli;
pub mod demangle;
mod error;
mod export;
mod findings;
pub mod gmon;
mod gnu;
mod graph;
mod ids;
mod image;
mod import;
mod inert;
mod input;
mod lookup;
mod output;
mod precise;
mod program;
mod ranges;
mod record;
mod recording;
mod samples;
mod session;
mod target;
mod unwind;
mod view;

pub use error::{Error, ErrorKind};
pub use export::Export;
pub use findings::{Finding, Severity};
pub use gnu::{Analysis, AnalysisOptions, Attribution, Scope, Symspec, report};
pub use image::{Image, SourceSearch};
pub use samples::{Pattern, Rate, ViewOptions};
pub use session::{CallPath, Function, OpenOptions, Overview, Session};
pub use target::{ByteOrder, Target, WordSize};
