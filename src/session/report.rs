//! The analysis behind gprof's reports: GNU's own, unless that is materially wrong.

use crate::findings::{Asked, Finding, Response, Subject};
use crate::gmon::Profile;
use crate::precise::Placement;
use crate::program::modules::Modules;
use crate::{Analysis, AnalysisOptions, Attribution, Error, Image};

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
        let (analysis, placement) = rayon::join(
            || Analysis::new(image, profile, &self.first),
            || Placement::of(image, profile),
        );
        let analysis = analysis?;
        let subject = Subject {
            image,
            profile,
            precise: placement.as_ref().map(|it| (&it.functions, &it.shares[..])),
            rate: self.first.rate.filter(|&rate| rate > 0.0),
            gnu: Some(&analysis),
            modules: Some(modules),
            asked,
        };
        let findings = subject.findings();
        match findings
            .iter()
            .any(|it| it.response == Response::Reattribute)
        {
            true => Ok((Analysis::new(image, profile, &self.corrected)?, findings)),
            false => Ok((analysis, findings)),
        }
    }
}
