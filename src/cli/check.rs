//! Tells the user of findings.

use std::io::{self, Write};

use super::console::Console;
use super::{Status, unless_closed};
use crate::base::error::Error;
use crate::base::finding::{Finding, Severity};
use crate::base::sanitize::sanitize;
use crate::session::{Host, Session, Summary};
use crate::view::terminal::wrap;

const LINE_WIDTH: usize = 80;
const INDENT: &str = "  ";

/// Warnings and corrections go to standard error. With the `summary` of `--check`, that and all
/// findings go to standard output instead.
pub(super) fn tell(
    session: &Session,
    summary: Option<Summary>,
    findings: &[Finding],
    console: &Console,
) -> Result<Status, Error> {
    session.warn_of_lost_lines(console);
    let Some(summary) = summary else {
        console.tell(findings);
        return Ok(Status::Done);
    };
    unless_closed(write(summary, findings, &mut console.stdout()).map_err(Error::from))?;
    match findings.iter().any(|it| it.severity == Severity::Warning) {
        true => Ok(Status::Flagged),
        false => Ok(Status::Done),
    }
}

fn write(summary: Summary, findings: &[Finding], out: &mut impl Write) -> io::Result<()> {
    for (label, text) in summary {
        writeln!(out, "{label:<10}{}", sanitize(&text))?;
    }
    if findings.is_empty() {
        writeln!(out, "\nNo findings.")?;
    }
    for finding in findings {
        writeln!(out, "\n{}: {}", finding.severity, finding.code)?;
        for line in wrap(&sanitize(&finding.message), LINE_WIDTH - INDENT.len()) {
            writeln!(out, "{INDENT}{line}")?;
        }
    }
    out.flush()
}
