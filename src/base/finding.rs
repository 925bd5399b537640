//! One reason to doubt a profile's numbers, and what rgprof does about it.

use super::error::{Error, ErrorKind};
use super::sanitize::sanitize;

/// How much a [`Finding`] matters.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The numbers may mislead, though nothing shows that they do, or they were corrected.
    Note,
    /// The profile shows that numbers are wrong or missing.
    Warning,
}

/// The kind of a [`Finding`]. It is displayed as its heading in `docs/troubleshooting.md`, such as
/// `no-samples`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingCode {
    /// The image is not the build that ran.
    ImageMismatch,
    /// The profiles measure different things.
    UnlikeInputs,
    /// GNU gprof's rules credit samples or calls to the wrong function.
    HiddenFunctions,
    /// The profile has no samples.
    NoSamples,
    /// There are too few samples to trust the shares.
    FewSamples,
    /// The profile has no calls.
    NoArcs,
    /// The code contradicts some counted calls.
    WrongCalls,
    /// The profiler dropped calls.
    LostCalls,
    /// Time went to code that the profile does not cover, or that has no name.
    TimeElsewhere,
    /// Some code runs where the sampler cannot see it.
    Unsampled,
    /// A child process inherited its parent's counts.
    Forked,
    /// The profile leaves open which caller is owed much of the time.
    DoubtfulPaths,
    /// Many stacks do not reach a root.
    ShortStacks,
    /// How long the target stood still during the recording.
    Halted,
    /// The counter of `--work` did not advance.
    NoWork,
    /// The recorder dropped samples, or could take none for a while.
    LostSamples,
    /// Some of a kernel's waiting tasks, or their stacks, could not be read.
    MissingTasks,
    /// The image has no source lines for the sampled code.
    NoLines,
    /// The sampled address never changes.
    StuckSampler,
    /// A counter of the histogram overflowed, or is wider than its layout says.
    SaturatedBins,
    /// The histogram's bins are too wide to tell functions apart.
    CoarseBins,
    /// The rate in the header is not the true one.
    BadRate,
    /// Some samples claim a period that no counter can have counted.
    HugePeriods,
    /// The profiles were sampled at different rates.
    MixedRates,
    /// The profiler takes much of the time itself.
    ProfilerOverhead,
    /// The profile's addresses are not the image's.
    Shifted,
    /// A file is cut off.
    Truncated,
    /// A dump in a log has nothing by which a wrong digit would show.
    Unverified,
    /// A file was copied as if it were text.
    TextModeDamage,
    /// A recording holds a finding of a kind that this version does not know.
    Recorded,
}

/// A reason to doubt a profile's numbers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub code: FindingCode,
    /// How much it matters.
    pub severity: Severity,
    /// The evidence, then the cure.
    pub message: String,
    pub(crate) response: Response,
}

/// What rgprof does about a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Response {
    /// The input cannot settle the matter, so the finding is only reported.
    Report,
    /// The numbers were put right, and the user is told so.
    Correct,
    /// GNU's rules must give way to corrected ones, and the user is told so.
    Reattribute,
    /// No table can be right, so there is none without `--force`.
    Refuse,
    /// It would have been refused, but for `--force`.
    Forced,
}

impl Severity {
    pub(crate) fn warning_if(is_material: bool) -> Self {
        if is_material {
            Self::Warning
        } else {
            Self::Note
        }
    }

    pub(crate) fn of(self, code: FindingCode, message: impl Into<String>) -> Finding {
        Finding {
            code,
            severity: self,
            // It may hold names from a file, and must stay one line.
            message: sanitize(&message.into()).into_owned(),
            response: Response::Report,
        }
    }
}

impl Finding {
    /// A note on numbers that were put right.
    pub(crate) fn correction(code: FindingCode, message: impl Into<String>) -> Self {
        Self {
            response: Response::Correct,
            ..Severity::Note.of(code, message)
        }
    }

    /// A warning that stops the run, unless `--force` is given.
    pub(crate) fn refusal(code: FindingCode, message: impl Into<String>) -> Self {
        Self::refusal_if(true, code, message)
    }

    /// A warning that stops the run if it `is_proven`. A mere suspicion never does.
    pub(crate) fn refusal_if(
        is_proven: bool,
        code: FindingCode,
        message: impl Into<String>,
    ) -> Self {
        Self {
            response: match is_proven {
                true => Response::Refuse,
                false => Response::Report,
            },
            ..Severity::Warning.of(code, message)
        }
    }

    pub(crate) fn is_correction(&self) -> bool {
        matches!(self.response, Response::Correct | Response::Reattribute)
    }

    pub(crate) fn refuses(&self) -> bool {
        self.response == Response::Refuse
    }

    pub(crate) fn is_forced(&self) -> bool {
        self.response == Response::Forced
    }
}

/// Fails at the first finding that refuses. With `force`, each of those says that it was overruled.
pub(crate) fn refuse_unless(force: bool, findings: &mut [Finding]) -> Result<(), Error> {
    for finding in findings.iter_mut().filter(|it| it.refuses()) {
        if !force {
            let kind = match finding.code {
                FindingCode::UnlikeInputs => ErrorKind::Profile,
                _ => ErrorKind::Image,
            };
            let cure = "use --force to continue anyway";
            return Err(Error::new(kind, finding.code, &finding.message, cure));
        }
        finding.response = Response::Forced;
        finding
            .message
            .insert_str(0, "--force overrode this error: ");
    }
    Ok(())
}
