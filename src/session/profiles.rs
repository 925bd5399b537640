//! Reads profiles of any kind, and adds them up.

use std::path::{Path, PathBuf};

use super::mend::Mender;
use super::{Loader, order};
use crate::base::error::{Error, ErrorKind};
use crate::base::sanitize::sanitize;
use crate::estimate::dumps::{Collector, Dumps};
use crate::findings::advice::missing_profile;
use crate::gmon::{Profile, RateSum, Rates, ReadOptions};
use crate::image::Image;
use crate::import::ImportOptions;
use crate::input::ProfileFile;
use crate::model::{Data, Observed};
use crate::modules::Modules;
use crate::precise::Attribution;
use crate::recording::{Recording, RecordingSum, other_events};

impl Loader<'_> {
    /// The sum of the profiles in `paths`, in memory that does not grow with their number.
    pub fn sum(&self, paths: &[PathBuf], modules: &mut Modules) -> Result<Observed, Error> {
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
        Ok(self.observed(match recording {
            Some(recording) => Data::Measured(recording),
            None => {
                let sum = sum.map(RateSum::finish).transpose()?;
                Data::Counted(Dumps::only_sum(sum.unwrap_or_default()))
            }
        }))
    }

    pub fn observed(&self, data: Data) -> Observed {
        Observed {
            data,
            given_rate: self.options.rate,
        }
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
        Ok(self.observed(data.unwrap_or(Data::Measured(Recording::default()))))
    }

    /// Gives the recordings joined in one, or else hands `take` the number and the dumps of each
    /// file.
    fn read(
        &self,
        paths: &[PathBuf],
        modules: &mut Modules,
        mut take: impl FnMut(&Image, usize, Vec<Profile>) -> Result<(), Error>,
    ) -> Result<Option<Recording>, Error> {
        let (mut recording, mut mender) = (None::<RecordingSum>, Mender::default());
        for (file, path) in paths.iter().enumerate() {
            self.host.stage(&format_args!(
                "reading profile {} of {}",
                file + 1,
                paths.len()
            ));
            let mut opened = self.open(path, modules)?;
            let imported = self.import(&mut opened, modules)?;
            let name = &opened.name;
            match (imported, &mut recording, modules.main_image()) {
                (Some(next), Some(first), _) => first.append(next)?,
                (Some(first), None, _) if file == 0 => recording = Some(RecordingSum::new(first)),
                (None, None, Some(image)) => {
                    let mut dumps = self.dumps(&opened, image)?;
                    mender.mend(self, image, path, &mut dumps);
                    take(image, file, dumps)?;
                }
                (None, None, None) => {
                    let (cause, cure) = (
                        "this profile holds no function names, so rgprof needs the image that \
                         wrote it",
                        "pass the image first, then the profile",
                    );
                    return Err(Error::new(ErrorKind::Usage, name, cause, cure));
                }
                _ => {
                    let cause = "recordings and gmon.out profiles cannot be added to each other";
                    return Err(Error::new(
                        ErrorKind::Profile,
                        name,
                        cause,
                        "run rgprof on each kind separately",
                    ));
                }
            }
            opened.unchanged()?;
        }
        mender.finish(self);
        Ok(recording.map(RecordingSum::finish))
    }

    /// Reads `file` if it is a recording, and names the events that are left out of it.
    fn import(
        &self,
        file: &mut ProfileFile,
        modules: &mut Modules,
    ) -> Result<Option<Recording>, Error> {
        let options = ImportOptions {
            salvage: self.options.salvage,
            event: self.options.event.as_deref(),
        };
        let recording = file.take_recording(modules, options)?;
        let events = recording.as_ref().map_or(&[][..], |it| &it.events);
        if options.event.is_some() && events.is_empty() {
            let cause = "has no events for --event to choose from";
            let cure = "leave out --event, which is for the files of perf, simpleperf and pprof";
            return Err(Error::new(ErrorKind::Usage, &file.name, cause, cure));
        }
        if let Some(note) = other_events(events).filter(|_| options.event.is_none()) {
            let note = sanitize(&note);
            self.host.note(&format_args!("{}: {note}", file.name));
        }
        Ok(recording)
    }

    fn dumps(&self, file: &ProfileFile, image: &Image) -> Result<Vec<Profile>, Error> {
        let as_gnu = self.attribution == Attribution::Gnu;
        let options = ReadOptions {
            format: self.options.format,
            salvage: self.options.salvage,
            drops_cut_arc: as_gnu,
            ..ReadOptions::default()
        };
        let mut target = image.target();
        // GNU reads all 8 bytes of a Win64 arc's count, of which MinGW writes 4.
        target.windows &= !as_gnu;
        file.dumps(target, options)
    }

    fn open(&self, path: &Path, modules: &Modules) -> Result<ProfileFile, Error> {
        match (self.operands.open(path, self.host), modules.main_image()) {
            (Err(error), Some(image)) if error.kind() == ErrorKind::NotFound => {
                Err(missing_profile(image, path))
            }
            (opened, _) => opened,
        }
    }
}

fn not_cumulative(later: &str, earlier: &str) -> Error {
    let cause = format!(
        "has fewer samples or calls than {earlier} in some places, so it cannot include \
             that profile as --cumulative says"
    );
    let cure = "leave out --cumulative if each dump clears the counts, as on NuttX";
    Error::new(ErrorKind::Profile, later, cause, cure)
}
