//! One reason to doubt a profile's numbers, and what rgprof does about it.

use crate::{Error, ErrorKind};

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The numbers may mislead, though nothing shows that they do, or they were corrected.
    Note,
    /// The profile shows that numbers are wrong or missing.
    Warning,
}

/// A reason to doubt a profile's numbers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind, such as `no-samples`. Each has a heading in `docs/troubleshooting.md`.
    pub code: &'static str,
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

    pub(crate) fn of(self, code: &'static str, message: impl Into<String>) -> Finding {
        Finding {
            code,
            severity: self,
            message: message.into(),
            response: Response::Report,
        }
    }
}

impl Finding {
    /// A note on numbers that were put right.
    pub(crate) fn correction(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            response: Response::Correct,
            ..Severity::Note.of(code, message)
        }
    }

    /// A warning that stops the run if it `is_proven`. A mere suspicion never does.
    pub(crate) fn refusal_if(
        is_proven: bool,
        code: &'static str,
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
                "unlike-inputs" => ErrorKind::Profile,
                _ => ErrorKind::Image,
            };
            let cure = "--force goes on all the same";
            return Err(Error::new(kind, finding.code, &finding.message, cure));
        }
        finding.response = Response::Forced;
        finding.message.insert_str(0, "--force went on, though ");
    }
    Ok(())
}
