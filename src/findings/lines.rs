//! Source lines or inlined functions that the image cannot give.

use super::Asked;
use super::totals::Totals;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;
use crate::image::Image;
use crate::image::dwarf::DebugInfo;
use crate::precise::profiler::is_profiler;

const CODE: FindingCode = FindingCode::NoLines;
const MOST_FUNCTIONS_EXAMINED: usize = 16;

/// Only the busiest functions count, since a C library may bring debug information of its own.
pub(super) fn missing(totals: &Totals<'_>) -> Option<Finding> {
    let (image, functions, asked) = (totals.case.image, totals.functions, totals.case.asked);
    if asked.warnings_only && !asked.lines {
        return None;
    }
    let weight = |id| totals.samples[id] + f64::from(totals.calls[id] > 0);
    let is_programs = |id| weight(id) > 0.0 && !is_profiler(&functions[id].name);
    let mut used: Vec<_> = totals.ids().filter(|&id| is_programs(id)).collect();
    used.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
    used.truncate(MOST_FUNCTIONS_EXAMINED);
    let entries: Vec<_> = used.iter().map(|&id| functions[id].address).collect();
    missing_at(image, &DebugInfo::new(image), &entries, asked)
}

/// `addresses` are some of the image's busiest.
pub(crate) fn missing_at(
    image: &Image,
    info: &DebugInfo<'_>,
    addresses: &[u64],
    asked: Asked,
) -> Option<Finding> {
    addresses.first()?;
    if (info.frames(addresses).iter()).all(|frames| frames.innermost_line().is_none()) {
        let message = format!(
            "{} has no source lines for the functions that ran; build with -g, or pass the file \
             with the debug information to --debug-file",
            image.path().display(),
        );
        // A damaged section has a message of its own.
        let is_told = asked.lines && image.lost_lines().is_none();
        return is_told.then(|| Severity::Warning.of(CODE, message));
    }
    let missing = info.missing_files();
    let message = format!(
        "the debug information lacks {}, such as {}, so inlined functions are counted as part of \
         the functions they were inlined into; put that build's files beside the image",
        plural(missing.len() as u64, "file"),
        missing.first()?.display(),
    );
    // The lines stay in the image, and they are all that gprof's reports need.
    Some(Severity::warning_if(asked.lines && !asked.gnu_report).of(CODE, message))
}

/// A note, for the exports: standard error hears of a damaged section in any case.
pub(crate) fn damaged<'i>(images: impl IntoIterator<Item = &'i Image>) -> Option<Finding> {
    let lost = images.into_iter().find_map(Image::lost_lines)?;
    Some(Severity::Note.of(CODE, lost.to_string()))
}
