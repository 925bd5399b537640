//! Runs the views, a comparison and an export.

use std::io::{self, BufWriter, Write};

use super::console::Console;
use super::plan::{Explore, Exporting, Inputs};
use super::{Status, check, destination, gate, record, unless_closed, views};
use crate::base::error::Error;
use crate::base::output::{self, Guard};
use crate::base::sanitize::sanitize;
use crate::base::wording::plural;
use crate::export::{Export, ExportData};
use crate::session::{Purpose, Session};
use crate::stacks::filter::Treatment;

const BUFFER_SIZE: usize = 64 << 10;

pub(super) fn run(inputs: &Inputs, plan: &Explore, console: &Console) -> Result<Status, Error> {
    (plan.export.iter()).try_for_each(|it| destination::check(it, &inputs.guard))?;
    (plan.export.iter()).try_for_each(|it| it.format.check_options(&plan.options))?;
    (inputs.record.iter()).try_for_each(|target| record::check_others(target, plan))?;
    let is_page = plan
        .export
        .as_ref()
        .is_some_and(|it| it.format == Export::Html);
    let purpose = Purpose::Views {
        shows_dumps: plan.views.timeline || is_page,
        comparison: plan.comparison.as_ref(),
    };
    let session = Session::start(inputs.request(purpose), console)?;
    session.conclude(show(&session, plan, &inputs.guard, console))
}

fn show(
    session: &Session,
    plan: &Explore,
    guard: &Guard,
    console: &Console,
) -> Result<Status, Error> {
    let overview = session.examine(&plan.options, plan.asked, console)?;
    let tell_findings = || {
        let summary = plan.asked.check.then(|| session.summary(overview.rate()));
        check::tell(session, summary, overview.findings(), console)
    };
    if overview.is_refused() {
        return tell_findings();
    }
    let contents = overview.contents();
    let text = views::render(&plan.views, &contents, console)?;
    session.unchanged()?;
    if let Some(export) = &plan.export {
        unless_closed(write(export, &contents, guard, console))?;
    }
    unless_closed(console.print(&text))?;

    let options = &plan.options;
    for (patterns, treatment, word) in [
        (&options.hide, Treatment::Hidden, "hidden"),
        (&options.fold, Treatment::Folded, "folded"),
    ] {
        if !patterns.is_empty() && !contents.model.treats_any_as(treatment) {
            console.note(format_args!(
                "nothing is {word}: the pattern matches no function that has samples or calls"
            ));
        }
    }
    let checked = tell_findings()?;
    let verdict = contents.diff.and_then(|it| it.verdict.as_ref());
    let judged = verdict.map(|it| gate::tell(it, console));
    Ok(checked.max(judged.unwrap_or(Status::Done)))
}

fn write(
    export: &Exporting,
    contents: &ExportData<'_, '_>,
    guard: &Guard,
    console: &Console,
) -> Result<(), Error> {
    console.stage("exporting");
    export.format.check(contents.model)?;
    let mut quoted = 0;
    let mut write = |out: &mut dyn Write| {
        quoted = export.format.write(contents, out)?;
        out.flush()?;
        contents
            .model
            .program
            .modules
            .unchanged()
            .map_err(io::Error::other)
    };
    match &export.file {
        Some(file) => {
            destination::check_again(file, export.format, guard, contents)?;
            output::write_atomically(file, write)?;
            if export.format == Export::Folded {
                output::mark::set(file);
            }
        }
        None => write(&mut BufWriter::with_capacity(BUFFER_SIZE, console.stdout()))?,
    }
    if export.format == Export::Ld {
        let fast_memory = contents.model.fast_memory().into_iter();
        let remarks = fast_memory.flat_map(|it| it.remarks());
        remarks.for_each(|it| console.note(sanitize(&it)));
    }
    // Whoever passes the page on should know that source text goes with it.
    if quoted > 0 {
        let files = plural(quoted as u64, "file");
        console.note(format_args!(
            "the page embeds source text from {files}; --no-source leaves it out"
        ));
    }
    Ok(())
}
