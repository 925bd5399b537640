//! Puts right what a `gmon.out` states wrongly, as far as the file, its image and its build show.

use std::cell::OnceCell;
use std::path::Path;

use super::Loader;
use super::nuttx::Build;
use crate::gmon::{Producer, Profile};
use crate::image::Image;
use crate::precise::shift::{BiasFinder, undoing};
use crate::precise::{Attribution, counters};

/// A dump with fewer counters than this is included in a longer run by chance.
const FEWEST_TELLING_COUNTERS: usize = 3;

/// Mends the files of one image, one after another.
#[derive(Default)]
pub(super) struct Mender {
    build: OnceCell<Option<Build>>,
    first_rate: Option<u32>,
    /// The first file that was shifted with its bias, and how many were.
    shifted: Option<(String, u64, usize)>,
}

impl Mender {
    /// `dumps` are those of one file.
    pub fn mend(&mut self, loader: &Loader<'_>, image: &Image, path: &Path, dumps: &mut [Profile]) {
        for dump in dumps.iter_mut() {
            // Every run has its own load bias, so each is shifted before it is added to another.
            self.shift(loader, image, path, dump);
            counters::recognise(image, dump, loader.attribution);
            if loader.options.rate.is_none() {
                self.settle_rate(loader, image, dump);
            }
        }
        let may_accumulate = dumps.len() > 1
            && !loader.options.cumulative
            && loader.attribution != Attribution::Gnu
            && Producer::of(image, &dumps[0]) != Producer::NuttX;
        let (name, count) = (path.display(), dumps.len());
        if may_accumulate && take_differences(dumps) {
            loader.host.note(&format_args!(
                "{name}: each of its {count} dumps includes the one before, so rgprof counted \
                 each sample only once; --timeline shows what each dump added"
            ));
        } else if count > 1 && !loader.shows_dumps {
            let message = format_args!(
                "{name}: added up its {count} dumps; --timeline shows them separately"
            );
            loader.host.note(&message);
        }
    }

    /// Tells of the shifts, in one line for all files.
    pub fn finish(self, loader: &Loader<'_>) {
        if let Some((name, bias, count)) = self.shifted {
            let others = match count - 1 {
                0 => String::new(),
                more => format!(", and likewise for {more} more"),
            };
            let undone = undoing(bias);
            (loader.host).note(&format_args!(
                "{name}: holds run-time addresses; {undone}{others}"
            ));
        }
    }

    fn shift(&mut self, loader: &Loader<'_>, image: &Image, path: &Path, dump: &mut Profile) {
        if let Some(bias) = loader.options.load_bias {
            dump.shift(bias);
        } else if loader.attribution != Attribution::Gnu
            && let Some(bias) = BiasFinder::new(image).find(dump)
        {
            dump.shift(bias);
            let first = || (path.display().to_string(), bias, 0);
            self.shifted.get_or_insert_with(first).2 += 1;
        }
    }

    fn settle_rate(&mut self, loader: &Loader<'_>, image: &Image, dump: &mut Profile) {
        let first_rate = *self.first_rate.get_or_insert(dump.rate);
        // This profiler's rates can be false, so they are no ground to weigh one file above another.
        if dump.rate != first_rate
            && first_rate != 0
            && Producer::of(image, dump) == Producer::AndroidNdk
        {
            dump.rate = first_rate;
        }
        // A profile that states another rate is from another configuration.
        let build = self
            .build
            .get_or_init(|| Build::beside(image.path()))
            .as_ref();
        if let Some(build) = build.filter(|it| it.stated_rate == dump.rate)
            && Producer::of(image, dump) == Producer::NuttX
        {
            (dump.sources.iter_mut()).for_each(|it| it.known_rate = Some(build.rate.clone()));
            dump.period = (loader.attribution != Attribution::Gnu).then_some(build.rate.period);
        }
    }
}

/// If the profiler does not clear its counts at a dump, leaves each dump with only what it added.
/// A dump that lacks some of the one before it then comes after a restart.
fn take_differences(dumps: &mut [Profile]) -> bool {
    let counters =
        |it: &Profile| it.arcs.len() + it.histograms.iter().map(|h| h.bins.len()).sum::<usize>();
    let added: Vec<_> = dumps
        .windows(2)
        .map(|pair| pair[1].minus(&pair[0]))
        .collect();
    let telling = (added.iter().zip(&*dumps))
        .filter(|(_, earlier)| counters(earlier) >= FEWEST_TELLING_COUNTERS);
    let (including, others): (Vec<_>, Vec<_>) = telling.partition(|(added, _)| added.is_some());
    if including.len() <= others.len() {
        return false;
    }
    for (dump, added) in dumps.iter_mut().skip(1).zip(added) {
        added.into_iter().for_each(|added| *dump = added);
    }
    true
}
