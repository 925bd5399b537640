//! Loads what the views and exports need, and runs them.

use std::path::{Path, PathBuf};

use super::args::{Args, Export};
use super::console::Console;
use super::plan::Plan;
use super::{Status, check, export, load_image, load_profiles, view_options, views};
use crate::analysis::findings::{self, Asked, Finding};
use crate::gmon::{Profile, ReadOptions, Reader};
use crate::view::diff::Diff;
use crate::view::terminal::inert;
use crate::view::timeline;
use crate::view::{Model, percent};
use crate::{Analysis, Error, Image, SourceSearch};

/// What a view or an export is made from.
pub(super) struct ExportInput<'a> {
    pub model: &'a Model<'a>,
    pub findings: &'a [Finding],
    pub sources: &'a SourceSearch,
    /// With `--diff`.
    pub diff: Option<&'a Diff>,
    /// Each file or dump, in order and with `--cumulative` undone. They add up to the model's
    /// profile. Empty unless `--timeline`, `--cumulative` or the HTML export needs them apart.
    pub profiles: &'a [Profile],
}

pub(super) fn run(args: &Args, mut plan: Plan, console: &Console) -> Result<Status, Error> {
    export::check_destination(args)?;
    let options = view_options::take(args, &mut plan)?;
    let image = load_image::main_image(args, console)?;
    let (profile, profiles) = load(args, &image, &args.profiles, console)?;
    console.stage("analyzing");
    let analysis = Analysis::new(&image, &profile, &plan.analysis)?;
    let model = Model::new(&analysis, &options);
    if model.rows.is_empty() && !options.focus.is_empty() {
        let cause = "no function with samples or calls matches";
        return Err(Error::new("--focus", cause, "--top=0 lists them all"));
    }
    let diff = (args.views.diff.as_deref())
        .map(|base| compare(args, base, &model, console))
        .transpose()?;

    let asked = Asked {
        calls: args.views.call_paths.is_some()
            || args.views.callers.is_some()
            || matches!(
                args.exports.export,
                Some(Export::Flamegraph | Export::Folded)
            ),
        gnu_report: false,
    };
    let findings = findings::find(&analysis, asked);
    let input = ExportInput {
        model: &model,
        findings: &findings,
        sources: &plan.report.source_search,
        diff: diff.as_ref(),
        profiles: &profiles,
    };
    let text = views::render(args, &input, console)?;
    if args.exports.export.is_some() {
        unless_closed(export::run(args, &input, console))?;
    }
    unless_closed(views::print(&text, console))?;
    let checked = check::tell(args, &analysis, &findings, console)?;
    Ok(checked.max(gate(args, diff.as_ref(), console)))
}

/// A reader that has seen enough, as `head` does, must not open the gate.
fn unless_closed(result: Result<(), Error>) -> Result<(), Error> {
    result.or_else(|error| {
        if error.is_closed_pipe() {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// The sum of the profiles, and each of them if they are needed apart.
fn load(
    args: &Args,
    image: &Image,
    paths: &[PathBuf],
    console: &Console,
) -> Result<(Profile, Vec<Profile>), Error> {
    let views = &args.views;
    if !(views.timeline || views.cumulative || args.exports.export == Some(Export::Html)) {
        return Ok((load_profiles::sum(args, image, paths, console)?, Vec::new()));
    }
    let mut profiles = load_profiles::each(args, image, paths, console)?;
    timeline::put_in_order(&mut profiles);
    if views.cumulative {
        timeline::difference(&mut profiles)?;
    }
    let mut reader = Reader::new(image.target(), ReadOptions::default());
    (profiles.iter().cloned()).try_for_each(|profile| reader.add(profile))?;
    Ok((reader.finish(), profiles))
}

fn compare(args: &Args, base: &Path, new: &Model<'_>, console: &Console) -> Result<Diff, Error> {
    let other_image = (args.views.diff_image.as_deref())
        .map(|path| load_image::other_image(path, console))
        .transpose()?;
    let image = other_image.as_ref().unwrap_or(new.analysis.image);
    let (profile, _) = load(args, image, &[base.to_owned()], console)?;
    let analysis = Analysis::new(image, &profile, new.analysis.options)?;
    for finding in findings::find(&analysis, Asked::default()) {
        if finding.severity == findings::Severity::Warning {
            console.warn(format_args!(
                "the base, {}: {}",
                base.display(),
                finding.message
            ));
        }
    }
    Diff::new(&Model::new(&analysis, new.options), new)
}

/// `--fail-above`. It speaks even with `--quiet`, as any failure does.
fn gate(args: &Args, diff: Option<&Diff>, console: &Console) -> Status {
    const MOST_NAMED: usize = 5;
    let Some((diff, limit)) = diff.zip(args.views.fail_above) else {
        return Status::Done;
    };
    let mut status = Status::Done;
    for change in diff.regressions(limit).take(MOST_NAMED) {
        let name = match change.name.as_str() {
            "" => "the whole".to_owned(),
            name => inert(name),
        };
        let growth = match diff.whole.base.time {
            0.0 => "from a base without samples".to_owned(),
            base => format!(
                "by {:.1}% of the base's time",
                percent(change.growth(), base)
            ),
        };
        console.error(format_args!("--fail-above {limit}: {name} grew {growth}"));
        status = Status::Flagged;
    }
    status
}
