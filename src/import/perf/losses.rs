//! The samples that a recorder could not write in time.

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::{percent, plural};

const MATERIAL_LOSS: f64 = 0.05;

#[derive(Default)]
pub(super) struct Losses {
    /// Newer versions of perf report each loss in both ways.
    pub records: u64,
    pub samples: u64,
    /// The sample records that were written.
    pub kept: u64,
}

impl Losses {
    /// `lost-samples`. `flag` is the recorder's for the rate.
    pub fn finding(&self, flag: &str) -> Option<Finding> {
        let lost = self.records.max(self.samples);
        let all = lost as f64 + self.kept as f64;
        let message = format!(
            "{} ({}) could not be written in time, so busy periods are under-counted. Record at a \
             lower rate ({flag}), or with a larger buffer (-m)",
            plural(lost, "sample"),
            percent(lost as f64, all),
        );
        let severity = Severity::warning_if(lost as f64 >= all * MATERIAL_LOSS);
        (lost > 0).then(|| severity.of(FindingCode::LostSamples, message))
    }
}
