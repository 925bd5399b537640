//! Reads profiles of any kind, and adds them up.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::mend::Mender;
use super::{Host, Loader, order};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;
use crate::estimate::dumps::Collector;
use crate::findings::advice::missing_profile;
use crate::gmon::{self, Profile, RateSum, Rates};
use crate::image::Image;
use crate::import;
use crate::model::{Data, Observed};
use crate::modules::Modules;
use crate::precise::Attribution;
use crate::recording::Recording;

/// What gprof's reports start from.
pub(crate) enum Sum {
    Counted(Profile),
    Measured(Recording),
}

impl Loader<'_> {
    /// The sum of the profiles in `paths`, in memory that does not grow with their number.
    pub fn sum(&self, paths: &[PathBuf], modules: &mut Modules) -> Result<Sum, Error> {
        let as_gnu = self.attribution == Attribution::Gnu;
        let rates = match self.options.rate {
            _ if as_gnu => Rates::AsGnu,
            Some(_) => Rates::Equal,
            None => Rates::Weighed,
        };
        let mut sum = (modules.main_image()).map(|image| RateSum::new(image.target(), rates));
        let recording = self.read(paths, modules, |_, _, dumps| {
            let mut dumps = dumps.into_iter();
            (sum.as_mut()).map_or(Ok(()), |sum| dumps.try_for_each(|dump| sum.add(dump)))
        })?;
        Ok(match recording {
            Some(recording) => Sum::Measured(recording),
            None => Sum::Counted(sum.map(RateSum::finish).transpose()?.unwrap_or_default()),
        })
    }

    /// The profiles in `paths`, each kept apart beside their sum.
    pub fn observe(&self, paths: &[PathBuf], modules: &mut Modules) -> Result<Observed, Error> {
        let paths = order::in_order(paths);
        let (labels, mut collector) = (order::labels(&paths), None);
        let mut previous: Option<(String, Profile)> = None;
        let recording = self.read(&paths, modules, |image, file, dumps| {
            let (collector, count) = (
                collector.get_or_insert_with(|| Collector::new(image)),
                dumps.len(),
            );
            for (mut dump, number) in dumps.into_iter().zip(1..) {
                let label = match count {
                    1 => labels[file].clone(),
                    _ => format!("{}#{number}", labels[file]),
                };
                if self.options.cumulative
                    && let Some((before, earlier)) = previous.replace((label.clone(), dump.clone()))
                {
                    dump = dump
                        .minus(&earlier)
                        .ok_or_else(|| not_cumulative(&label, &before))?;
                }
                collector.add(image, label, dump, count * paths.len() == 1)?;
            }
            Ok(())
        })?;
        let data = recording
            .map(Data::Measured)
            .or(collector.map(|it| Data::Counted(it.finish())));
        Ok(Observed {
            data: data.unwrap_or(Data::Measured(Recording::default())),
            given_rate: self.options.rate,
        })
    }

    /// Gives the recordings joined in one, or else hands `take` the number and the dumps of each
    /// file.
    fn read(
        &self,
        paths: &[PathBuf],
        modules: &mut Modules,
        mut take: impl FnMut(&Image, usize, Vec<Profile>) -> Result<(), Error>,
    ) -> Result<Option<Recording>, Error> {
        let (mut recording, mut mender) = (None::<Recording>, Mender::default());
        for (file, path) in paths.iter().enumerate() {
            self.host.stage(&format_args!(
                "reading profile {} of {}",
                file + 1,
                paths.len()
            ));
            let (name, (bytes, stored)) = (path.display().to_string(), self.open(path, modules)?);
            let source = import::Source {
                bytes: &bytes,
                path: stored,
            };
            let imported = import::read(&name, source, modules, self.options.read.salvage)?;
            if let Some(recording) = imported.as_ref().filter(|it| it.omits_events) {
                self.host
                    .note(&format_args!("{name}: {}", recording.origin));
            }
            match (imported, &mut recording, modules.main_image()) {
                (Some(next), Some(first), _) => first.append(next)?,
                (Some(first), None, _) if file == 0 => recording = Some(first),
                (None, None, Some(image)) => {
                    let mut dumps = self.parse(&name, &bytes, image)?;
                    mender.mend(self, image, path, &mut dumps);
                    take(image, file, dumps)?;
                }
                (None, None, None) => {
                    let (cause, cure) = (
                        "this is no recording, so it needs its image",
                        "name that first",
                    );
                    return Err(Error::new(ErrorKind::Usage, name, cause, cure));
                }
                _ => {
                    let cause = "recordings and gmon.out profiles cannot be added to each other";
                    return Err(Error::new(
                        ErrorKind::Profile,
                        name,
                        cause,
                        "report on each kind by itself",
                    ));
                }
            }
            bytes.unchanged(path)?;
        }
        mender.finish(self);
        Ok(recording)
    }

    fn parse(&self, name: &str, bytes: &[u8], image: &Image) -> Result<Vec<Profile>, Error> {
        let (mut target, mut options) = (image.target(), self.options.read);
        if self.attribution == Attribution::Gnu {
            // GNU reads all 8 bytes of a Win64 arc's count, of which MinGW writes 4.
            (target.windows, options.drops_cut_arc) = (false, true);
        }
        Profile::parse_each(name, bytes, target, options)
    }

    /// Its bytes, and its path if they are stored there.
    fn open<'p>(
        &self,
        path: &'p Path,
        modules: &Modules,
    ) -> Result<(Input, Option<&'p Path>), Error> {
        let ahead = self.read_ahead.and_then(|it| it.take(path));
        match (
            ahead.unwrap_or_else(|| open(path, self.host)),
            modules.main_image(),
        ) {
            (Err(error), Some(image)) if error.kind() == ErrorKind::NotFound => {
                Err(missing_profile(image, path))
            }
            (opened, _) => Ok((opened?, (path != "-" && path.is_file()).then_some(path))),
        }
    }
}

fn open(path: &Path, host: &dyn Host) -> Result<Input, Error> {
    match (path == "-").then(|| host.standard_input()).flatten() {
        Some(stream) => gmon::read_stream("-", stream),
        None => gmon::open(path),
    }
}

/// A profile that was opened early to learn its kind. It may be a pipe, so its bytes are kept.
#[derive(Default)]
pub(crate) struct ReadAhead(RefCell<Option<(PathBuf, Result<Input, Error>)>>);

impl ReadAhead {
    pub fn finds_recording(&self, path: &Path, host: &dyn Host) -> bool {
        let opened = open(path, host);
        let is_recording = opened.as_ref().is_ok_and(|it| import::is_recording(it));
        self.0.replace(Some((path.to_owned(), opened)));
        is_recording
    }

    fn take(&self, path: &Path) -> Option<Result<Input, Error>> {
        Some(self.0.borrow_mut().take_if(|it| it.0 == path)?.1)
    }
}

fn not_cumulative(later: &str, earlier: &str) -> Error {
    let cause =
        format!("has fewer samples or calls than {earlier} in places, so it does not include it");
    let cure = "leave out --cumulative if each dump clears the counts, as on NuttX";
    Error::new(ErrorKind::Profile, later, cause, cure)
}
