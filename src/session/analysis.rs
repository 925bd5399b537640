//! The analysis behind gprof's reports, and the findings that decide whose rules it follows.

use crate::base::error::Error;
use crate::base::finding::{Finding, Response};
use crate::findings::{Asked, Case, Subject};
use crate::gmon::Profile;
use crate::gnu::{Analysis, AnalysisOptions};
use crate::image::Image;
use crate::modules::Modules;
use crate::precise::{Attribution, Placement};

/// With [`Attribution::Corrected`], GNU's rules stand unless a finding calls for the corrected
/// ones. The corrections that were made are among the findings.
pub(super) fn with_findings<'a>(
    image: &'a Image,
    profile: &'a Profile,
    modules: &Modules,
    options: &'a AnalysisOptions,
    asked: Asked,
) -> Result<(Analysis<'a>, Vec<Finding>), Error> {
    let subject = Subject {
        image,
        profile,
        precise: None,
        rate: options.rate.filter(|&rate| rate > 0.0),
        gnu: None,
        modules,
        asked,
    };
    if options.attribution == Attribution::Precise {
        let (case, whole) = rayon::join(|| Case::new(subject), || Placement::whole(image, profile));
        let whole = whole?;
        let analysis = Analysis::precise(&whole, profile, options)?;
        let findings = case.findings_of_report(&analysis, Some(&whole));
        return Ok((analysis, findings));
    }
    let examine = || {
        let case = Case::new(subject);
        let placement = (!case.is_settled()).then(|| Placement::quick(image, profile).ok());
        (case, placement.flatten())
    };
    let (as_gnu, (case, placement)) =
        rayon::join(|| Analysis::new(image, profile, options), examine);
    let as_gnu = as_gnu?;
    let findings = case.findings_of_report(&as_gnu, placement.as_ref());
    let is_misplaced = findings
        .iter()
        .any(|it| it.response == Response::Reattribute);
    match placement.filter(|_| is_misplaced) {
        Some(placement) => Ok((Analysis::corrected(placement, profile, options)?, findings)),
        None => Ok((as_gnu, findings)),
    }
}
