//! The analysis behind gprof's reports: GNU's own, unless that is materially wrong.

use crate::base::error::Error;
use crate::base::finding::{Finding, Response};
use crate::findings::{Asked, Case, Subject};
use crate::gmon::Profile;
use crate::gnu::{Analysis, AnalysisOptions};
use crate::image::Image;
use crate::modules::Modules;
use crate::precise::{Attribution, Placement};

/// The options of an analysis, and those that take their place if GNU's rules misplace too much.
pub(crate) struct Analyzer {
    first: AnalysisOptions,
    corrected: AnalysisOptions,
}

impl Analyzer {
    /// With [`Attribution::Corrected`], GNU's rules are tried first.
    pub fn new(options: &AnalysisOptions) -> Self {
        let mut first = options.clone();
        if first.attribution == Attribution::Corrected {
            first.attribution = Attribution::Gnu;
        }
        Self {
            first,
            corrected: options.clone(),
        }
    }

    /// With the findings, among which are the corrections that were made.
    pub fn analyze<'a>(
        &'a self,
        image: &'a Image,
        profile: &'a Profile,
        modules: &Modules,
        asked: Asked,
    ) -> Result<(Analysis<'a>, Vec<Finding>), Error> {
        let subject = Subject {
            image,
            profile,
            precise: None,
            rate: self.first.rate.filter(|&rate| rate > 0.0),
            gnu: None,
            modules: Some(modules),
            asked,
        };
        if self.first.attribution == Attribution::Precise {
            let (case, whole) =
                rayon::join(|| Case::new(subject), || Placement::whole(image, profile));
            let whole = whole?;
            let analysis = Analysis::precise(&whole, profile, &self.first)?;
            let findings = case.findings_of_report(&analysis, Some(&whole));
            return Ok((analysis, findings));
        }
        let examine = || {
            let case = Case::new(subject);
            let placement = (!case.is_settled()).then(|| Placement::quick(image, profile).ok());
            (case, placement.flatten())
        };
        let (analysis, (case, placement)) =
            rayon::join(|| Analysis::new(image, profile, &self.first), examine);
        let analysis = analysis?;
        let findings = case.findings_of_report(&analysis, placement.as_ref());
        let is_misplaced = findings
            .iter()
            .any(|it| it.response == Response::Reattribute);
        match placement.filter(|_| is_misplaced) {
            Some(it) => Ok((Analysis::corrected(it, profile, &self.corrected)?, findings)),
            None => Ok((analysis, findings)),
        }
    }
}
