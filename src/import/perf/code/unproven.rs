//! Holds the samples against the images that were taken by their names alone.
//!
//! A file without a build id is another build if it has no segment where perf saw its code mapped, if a
//! quarter of the sampled addresses are at none of its instructions, or if its inode shows that it was
//! replaced. No test uses the date of the `perf.data`, which a copy changes.

use std::collections::BTreeMap;
use std::time::Duration;

use super::files::Files;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::image::Image;
use crate::image::code::Code;
use crate::import::builds;
use crate::modules::{Modules, OtherBuild};
use crate::recording::Recording;
use crate::unwind::Functions;

const MOST_EXAMINED: usize = 64;
/// Our decoders may lose step at a rare instruction, so it takes this many misfits, and a quarter.
const FEWEST_MISFITS: usize = 3;

/// A library that is shown to be another build loses its names. Gives `image-mismatch` if the
/// program is, or if a file may be. `end` is the time of the last sample.
pub(crate) fn check(
    files: &Files,
    recording: &Recording,
    modules: &mut Modules,
    end: Option<Duration>,
) -> Option<Finding> {
    let (mut weights, mut findings) = (None, Vec::new());
    for (id, recorded, was_loaded) in files.without_build_id() {
        let Some(image) = &modules[id].image else {
            continue;
        };
        let is_in_place = same_file::is_same_file(recorded, image.path()).unwrap_or(false);
        let has_changed = is_in_place && files.host.has_changed(image.path(), end);
        if is_in_place && !has_changed {
            continue;
        }
        let Some(sampled) = weights
            .get_or_insert_with(|| recording.own_weights())
            .get(&id)
        else {
            continue;
        };
        let path = image.path().display().to_string();
        match was_loaded.then(|| misfit(image, sampled)).flatten() {
            Some(evidence) => {
                let other = OtherBuild {
                    path,
                    evidence,
                    is_expected: false,
                };
                findings.extend(builds::reject(id, other, modules));
            }
            None if has_changed => findings.push(Severity::Warning.of(
                FindingCode::ImageMismatch,
                format!(
                    "{path} changed after the recording, which has no build id for it, so its \
                     function names may be wrong. Record again with --buildid-mmap, or pass the \
                     file that ran with --module"
                ),
            )),
            None => {}
        }
    }
    findings.into_iter().min_by_key(|it| !it.refuses())
}

/// A program counter points at the start of an instruction, which in another build it seldom does.
fn misfit(image: &Image, sampled: &BTreeMap<u64, f64>) -> Option<String> {
    let (code, functions) = (Code::new(image)?, Functions::new(image));
    let spread = sampled
        .keys()
        .step_by(sampled.len().div_ceil(MOST_EXAMINED).max(1));
    let fits = spread.filter_map(|&address| match functions.extent(address) {
        Some(function) if !image.bytes_at(function.clone()).is_empty() => {
            Some(code.starts(function).contains(&address))
        }
        _ => (!image.is_code_at(address)).then_some(false),
    });
    let fits: Vec<_> = fits.collect();
    let misfits = fits.iter().filter(|&&it| !it).count();
    (misfits >= FEWEST_MISFITS && 4 * misfits >= fits.len()).then(|| {
        format!(
            "{misfits} of {} sampled addresses are not at the start of an instruction in it",
            fits.len()
        )
    })
}
