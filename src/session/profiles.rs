//! Reads profiles of any kind, and adds them up.

use std::path::{Path, PathBuf};

use super::{Loader, order};
use crate::findings::advice::missing_profile;
use crate::gmon::{self, Profile, Reader};
use crate::input::Input;
use crate::precise::counters;
use crate::precise::shift::{BiasFinder, undoing};
use crate::program::modules::Modules;
use crate::recording::Recording;
use crate::samples::dumps::Collector;
use crate::samples::{Data, Observed};
use crate::{Error, ErrorKind, Image, import};

/// What gprof's reports start from.
pub(crate) enum Sum {
    Counted(Profile),
    Measured(Recording),
}

impl Loader<'_> {
    /// The sum of the profiles in `paths`, in memory that does not grow with their number.
    pub fn sum(&self, paths: &[PathBuf], modules: &mut Modules) -> Result<Sum, Error> {
        let mut reader = modules
            .main_image()
            .map(|image| Reader::new(image.target(), self.options.read));
        let recording = self.read(paths, modules, |_, _, dumps| {
            let mut dumps = dumps.into_iter();
            reader
                .as_mut()
                .map_or(Ok(()), |reader| dumps.try_for_each(|dump| reader.add(dump)))
        })?;
        Ok(recording.map_or_else(
            || Sum::Counted(reader.map(Reader::finish).unwrap_or_default()),
            Sum::Measured,
        ))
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
    /// file. Every run has its own load bias, so each is shifted before it is added to another.
    fn read(
        &self,
        paths: &[PathBuf],
        modules: &mut Modules,
        mut take: impl FnMut(&Image, usize, Vec<Profile>) -> Result<(), Error>,
    ) -> Result<Option<Recording>, Error> {
        let (mut recording, mut shifts) = (None::<Recording>, Vec::new());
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
                    let mut dumps =
                        Profile::parse_each(&name, &bytes, image.target(), self.options.read)?;
                    for dump in &mut dumps {
                        let inferred = || {
                            BiasFinder::new(image)
                                .find(dump)
                                .inspect(|&bias| shifts.push((path, bias)))
                        };
                        self.options
                            .load_bias
                            .or_else(inferred)
                            .into_iter()
                            .for_each(|bias| dump.shift(bias));
                        counters::recognise(image, dump, self.is_precise);
                    }
                    if let (count @ 2.., false) = (dumps.len(), self.shows_dumps) {
                        self.host.note(&format_args!(
                            "{name}: added up its {count} dumps; --timeline shows them apart"
                        ));
                    }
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
        if let [(path, bias), others @ ..] = &shifts[..] {
            let others = match others.len() {
                0 => String::new(),
                more => format!(", and likewise for {more} more"),
            };
            let (name, undone) = (path.display(), undoing(*bias));
            self.host.note(&format_args!(
                "{name}: holds run-time addresses; {undone}{others}"
            ));
        }
        Ok(recording)
    }

    /// Its bytes, and its path if they are stored there.
    fn open<'p>(
        &self,
        path: &'p Path,
        modules: &Modules,
    ) -> Result<(Input, Option<&'p Path>), Error> {
        if let Some(stream) = (path == "-").then(|| self.host.standard_input()).flatten() {
            return Ok((gmon::read_stream("-", stream)?, None));
        }
        match (gmon::open(path), modules.main_image()) {
            (Err(error), Some(image)) if error.kind() == ErrorKind::NotFound => {
                Err(missing_profile(image, path))
            }
            (opened, _) => Ok((opened?, path.is_file().then_some(path))),
        }
    }
}

fn not_cumulative(later: &str, earlier: &str) -> Error {
    let cause =
        format!("has fewer samples or calls than {earlier} in places, so it does not include it");
    let cure = "leave out --cumulative if each dump clears the counts, as on NuttX";
    Error::new(ErrorKind::Profile, later, cause, cure)
}
