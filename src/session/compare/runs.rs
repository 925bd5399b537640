//! Reads the runs of a comparison. No file is read twice, since it may be a pipe.

use std::path::{Path, PathBuf};
use std::slice;

use super::CompareOptions;
use crate::base::error::{Error, ErrorKind};
use crate::estimate::dumps::Collector;
use crate::model::diff::RunWarning;
use crate::model::{Data, Observed, Rate};
use crate::modules::Modules;
use crate::recording::RecordingSum;
use crate::session::Loader;

pub(super) struct Run {
    pub name: String,
    pub observed: Observed,
}

pub(super) fn read(
    paths: &[PathBuf],
    loader: Loader<'_>,
    modules: &mut Modules,
) -> Result<Vec<Run>, Error> {
    let read = |path: &PathBuf| {
        Ok(Run {
            name: path.display().to_string(),
            observed: loader.observe(slice::from_ref(path), modules)?,
        })
    };
    paths.iter().map(read).collect()
}

/// The sum of the runs, which is what the other views show.
pub(super) fn sum(runs: &[Run], modules: &Modules, rate: Option<Rate>) -> Result<Observed, Error> {
    let mut recordings = runs.iter().filter_map(|run| run.observed.recording());
    let mut collector = None;
    for run in runs {
        if let (Data::Counted(dumps), Some(image)) = (&run.observed.data, modules.main_image()) {
            let collector = collector.get_or_insert_with(|| Collector::new(image));
            collector.add(image, run.name.clone(), dumps.sum.clone(), false)?;
        }
    }
    let data = match (collector, recordings.next()) {
        (Some(collector), None) => Data::Counted(collector.finish()),
        (None, first) => {
            let mut sum = RecordingSum::new(first.cloned().unwrap_or_default());
            recordings.try_for_each(|next| sum.append(next.clone()))?;
            Data::Measured(sum.finish())
        }
        (Some(_), Some(recording)) => {
            let cause = "is a recording, but other runs are gmon.out profiles";
            let cure = "compare only recordings, or only gmon.out profiles";
            return Err(Error::new(ErrorKind::Profile, &recording.name, cause, cure));
        }
    };
    let given_rate = match rate {
        Some(Rate::RunTime(seconds)) => Some(Rate::RunTime(seconds * runs.len() as f64)),
        rate => rate,
    };
    Ok(Observed { data, given_rate })
}

/// Warns of files that will hardly be used as they were meant.
pub(super) fn misnamed(plan: &CompareOptions, profiles: &[PathBuf]) -> Vec<RunWarning> {
    let Some((last, others)) = plan.bases.split_last() else {
        return Vec::new();
    };
    let mut messages = Vec::new();
    if !plan.has_runs {
        let cure = "if each is one run of the same workload, add --runs";
        if let count @ 2.. = profiles.len() {
            messages.push(format!(
                "the sum of {count} profiles is compared with one baseline; {cure}"
            ));
        }
    } else if others.is_empty() && profiles.len() < 2 {
        messages.push(
            "run-to-run noise cannot be measured from one run on each side; pass five runs of each"
                .into(),
        );
    } else if others.is_empty() {
        // `--diff base.*` gives the flag one file, and makes profiles of the rest.
        let is_like_base = |path: &&PathBuf| without_numbers(path) == without_numbers(last);
        let alike: Vec<_> = profiles.iter().filter(is_like_base).collect();
        if let Some(stray) = alike.first().filter(|_| alike.len() < profiles.len()) {
            messages.push(format!(
                "{} counts as a new run, although it is named like the baseline; put --diff \
                 before each baseline file",
                stray.display()
            ));
        }
    }
    let warning = |message| RunWarning {
        subject: if plan.has_runs { "--runs" } else { "--diff" }.to_owned(),
        code: None,
        message,
        is_forced: false,
    };
    messages.into_iter().map(warning).collect()
}

fn without_numbers(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_numeric, "")
}
