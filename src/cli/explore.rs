//! Runs the views, a comparison and an export.

use std::io::{self, BufWriter, Write};

use super::compare::{self, Sides};
use super::console::Console;
use super::plan::{Explore, Exporting, Input};
use super::{Status, check, destination, record, unless_closed, views};
use crate::base::error::Error;
use crate::base::output::{self, Guard};
use crate::base::wording::plural;
use crate::export::{Contents, Export};
use crate::model::{Data, Observed};
use crate::session::unused_modules::{self, Usage};
use crate::session::{Loader, Overview, Session, summary, unchanged};

const BUFFER_SIZE: usize = 64 << 10;

pub(super) fn run(input: &Input, plan: &Explore, console: &Console) -> Result<Status, Error> {
    (plan.export.iter()).try_for_each(|it| destination::check(it, &input.guard))?;
    (plan.comparison.iter()).try_for_each(|it| compare::check(it, input))?;
    (input.record.iter()).try_for_each(|request| record::check_others(request, plan))?;
    let mut loader = Loader::for_views(&input.options, console);
    loader.read_ahead = Some(&input.read_ahead);
    loader.shows_dumps |= plan.views.timeline
        || plan
            .export
            .as_ref()
            .is_some_and(|it| it.format == Export::Html);
    let mut modules = loader.modules(input.operands.image.as_deref())?;
    check::tell_of_style(&modules, input.style, console);
    let (recorded, cut_short) = match &input.record {
        Some(request) => {
            let (recording, error) = record::run(request, &mut modules, console)?;
            let recorded = Observed {
                data: Data::Measured(recording),
                given_rate: input.options.rate,
            };
            (Some(recorded), error)
        }
        None => (None, None),
    };
    let (sides, observed) = match (&plan.comparison, recorded) {
        (Some(plan), recorded) => {
            let (sides, sum) = Sides::read(plan, input, recorded, loader, &mut modules)?;
            (Some(sides), sum)
        }
        (None, Some(recorded)) => (None, recorded),
        (None, None) => (
            None,
            loader.observe(&input.operands.profiles, &mut modules)?,
        ),
    };
    let session = Session::new(modules, observed, &input.options)?;
    let usage = Usage::new(&session.modules).by(&session.observed);
    let of_bases = sides.iter().map(|it| it.usage(&session.modules));
    unused_modules::tell(
        &Vec::from_iter([usage].into_iter().chain(of_bases)),
        console,
    );

    let status = show(&session, sides.as_ref(), input, plan, console);
    // Whatever else went wrong may have come of these.
    unchanged(&session.modules)?;
    cut_short.map_or(status, Err)
}

fn show(
    session: &Session,
    sides: Option<&Sides<'_>>,
    input: &Input,
    plan: &Explore,
    console: &Console,
) -> Result<Status, Error> {
    console.stage("analyzing");
    let mut review = None;
    let mut overview = rayon::in_place_scope(|scope| {
        scope.spawn(|_| review = sides.map(|it| it.review_bases(session, &plan.options)));
        Overview::new(session, &plan.options, plan.asked)
    })?;
    if let Err(refusal) = overview.refuse_unless(input.options.force) {
        return match input.is_checked {
            true => tell_findings(session, &overview, input, console),
            false => Err(refusal),
        };
    }
    let diff = (sides.zip(review))
        .map(|(sides, review)| sides.compare(review?, session, &overview, console))
        .transpose()?;
    let contents = Contents {
        diff: diff.as_ref(),
        ..overview.contents()
    };
    let text = views::render(&plan.views, &contents, console)?;
    unchanged(&session.modules)?;
    if let Some(export) = &plan.export {
        unless_closed(write(export, &contents, &input.guard, console))?;
    }
    unless_closed(console.print(&text))?;

    let model = contents.model;
    if !plan.options.hide.is_empty() && !model.hides_any() {
        console.note("nothing is hidden: no function with samples or calls has such a name");
    }
    let checked = tell_findings(session, &overview, input, console)?;
    let judged = sides.zip(diff.as_ref());
    let judged = judged.map(|(sides, diff)| compare::judge(sides.plan, diff, console));
    Ok(checked.max(judged.unwrap_or(Status::Done)))
}

fn tell_findings(
    session: &Session,
    overview: &Overview<'_>,
    input: &Input,
    console: &Console,
) -> Result<Status, Error> {
    let (modules, rate, given) = (&session.modules, overview.rate(), input.options.rate);
    let facts = input
        .is_checked
        .then(|| match (&session.observed.data, modules.main_image()) {
            (Data::Measured(recording), _) => {
                summary::of_recording(modules, recording, rate, given)
            }
            (Data::Counted(dumps), Some(image)) => {
                summary::of_profile(image, &dumps.sum, rate, given)
            }
            (Data::Counted(_), None) => Vec::new(),
        });
    check::tell(modules, facts, overview.findings(), console)
}

fn write(
    export: &Exporting,
    contents: &Contents<'_, '_>,
    guard: &Guard,
    console: &Console,
) -> Result<(), Error> {
    console.stage("exporting");
    let mut quoted = 0;
    let mut write = |out: &mut dyn Write| {
        quoted = export.format.write(contents, out)?;
        out.flush()?;
        unchanged(contents.model.program.modules).map_err(io::Error::other)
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
    // Whoever passes the page on should know that source text goes with it.
    if quoted > 0 {
        let files = plural(quoted as u64, "file");
        console.note(format_args!(
            "the page embeds source text from {files}; --no-source leaves it out"
        ));
    }
    Ok(())
}
