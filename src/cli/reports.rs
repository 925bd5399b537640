//! Runs gprof's reports, `-s` and `--check`.

use super::console::Console;
use super::plan::Inputs;
use super::{Status, check, unless_closed};
use crate::base::error::Error;
use crate::base::output::Replaceable;
use crate::gmon;
use crate::session::{Purpose, ReportPlan, SUM_FILE, Session};

const EARLIER_SUM: Replaceable<'static> = Replaceable {
    flag: "-s",
    name: "a gmon.out profile",
    is_one: &gmon::is_profile,
    accumulates: true,
};

pub(super) fn run(inputs: &Inputs, plan: ReportPlan, console: &Console) -> Result<Status, Error> {
    if plan.writes_sum {
        inputs.guard.check(SUM_FILE.as_ref(), &EARLIER_SUM)?;
    }
    let purpose = Purpose::Reports(plan.analysis.attribution);
    let session = Session::start(inputs.request(purpose), console)?;
    session.conclude(write(&session, plan, console))
}

fn write(session: &Session, plan: ReportPlan, console: &Console) -> Result<Status, Error> {
    let reported = session.write_reports(plan, console, &mut console.stdout())?;
    let written = unless_closed(reported.written);
    let summary = reported.summary.filter(|_| written.is_ok());
    let status = check::tell(session, summary, &reported.findings, console);
    written.and(status)
}
