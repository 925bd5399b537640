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
    refuse_mixed_filters(runs)?;
    let Some(first) = runs.iter().find_map(|(_, run)| run.work()) else {
        return Ok((Basis::Load, None));
    };
    let mut obstacle = (view.between.is_some()).then(|| {
        "the --work counter covers the whole recording and cannot be limited by --between"
            .to_owned()
    });
    for &(name, run) in runs {
        match run.work() {
            None => obstacle = Some(format!("{name} was recorded without --work")),
            Some(work) if work.count == 0 => {
                let cause = format!(
                    "the --work counter {} did not advance during this recording, so time per \
                     unit of work cannot be compared",
                    work.symbol
                );
                let cure = "check that the target runs its workload, and record for longer";
                return Err(Error::new(ErrorKind::Profile, name, cause, cure));
            }
            Some(work) if work.symbol != first.symbol => {
                obstacle = Some(format!(
                    "{name} was recorded with --work {}, not --work {}",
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
                "{obstacle}, so the runs are compared by CPU load"
            ))),
        ),
    })
}

/// The samples that a filtered export lacks would pass for a change of load.
fn refuse_mixed_filters(runs: &[(&str, &Observed)]) -> Result<(), Error> {
    let find = |wanted| runs.iter().find(|(_, run)| run.is_filtered() == wanted);
    let (Some((filtered, _)), Some((whole, _))) = (find(true), find(false)) else {
        return Ok(());
    };
    let cause =
        format!("was exported with filters and {whole} was not, so their loads cannot be compared");
    let cure = "compare the original recordings, or export both with the same filters";
    Err(Error::new(ErrorKind::Profile, filtered, cause, cure))
}

/// What is said of a run that has no time to spare, and so hides any change of speed.
pub(super) fn always_busy(name: &str) -> Error {
    let cause = "the target was always busy, so its load cannot show whether it got slower";
    let cure = "record both builds with --work SYMBOL, where SYMBOL is a variable that counts the \
         work done. If the target idles in a busy loop, pass that function to --hide";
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
