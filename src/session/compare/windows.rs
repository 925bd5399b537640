//! Recordings of a target are windows of time. They are compared by the work done in them if that is
//! known, and otherwise by load.

use crate::base::error::{Error, ErrorKind};
use crate::model::Observed;
use crate::model::diff::{Basis, RunWarning};
use crate::recording::Measure;
use crate::stacks::options::ViewOptions;

/// How the runs of both sides are to be compared, with a warning if a counter of work cannot serve.
/// Each run is given with its name.
pub(super) fn basis_of(
    runs: &[(&str, &Observed)],
    view: &ViewOptions,
) -> Result<(Basis, Option<RunWarning>), Error> {
    if runs
        .iter()
        .any(|(_, run)| run.measure() != Measure::TargetTime)
    {
        return Ok((Basis::Job, None));
    }
    let Some(first) = runs.iter().find_map(|(_, run)| run.work()) else {
        return Ok((Basis::Load, None));
    };
    let mut obstacle =
        (view.between.is_some()).then(|| "--between cannot narrow a count of work".to_owned());
    for &(name, run) in runs {
        match run.work() {
            None => obstacle = Some(format!("{name} was recorded without --work")),
            Some(work) if work.count == 0 => {
                let cause = format!(
                    "{} did not advance in it, so there is no work to compare by",
                    work.symbol
                );
                let cure = "see that the target does its work, and record for longer";
                return Err(Error::new(ErrorKind::Profile, name, cause, cure));
            }
            Some(work) if work.symbol != first.symbol => {
                obstacle = Some(format!(
                    "{name} counts its work in {}, and not in {}",
                    work.symbol, first.symbol
                ));
            }
            Some(_) => {}
        }
    }
    Ok(match obstacle {
        None => (Basis::Work(first.symbol.clone()), None),
        Some(obstacle) => (
            Basis::Load,
            Some(warning(format!(
                "{obstacle}, so the runs are compared by load"
            ))),
        ),
    })
}

/// What is said of a run that has no time to spare, and so hides any change of speed.
pub(super) fn always_busy(name: &str) -> Error {
    let cause = "the target was always busy, so its load cannot show whether it got slower";
    let cure = "record both builds with --work SYMBOL, a counter of the work done; if it only waits in a \
                loop, name that function with --hide";
    Error::new(ErrorKind::Profile, name, cause, cure)
}

pub(super) fn warning(message: String) -> RunWarning {
    RunWarning {
        subject: "--diff".to_owned(),
        code: None,
        message,
        is_forced: false,
    }
}
