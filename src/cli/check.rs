//! Tells the user of findings.

use std::io::{self, Write};

use super::console::Console;
use super::{Status, unless_closed};
use crate::base::error::Error;
use crate::base::finding::{Finding, Severity};
use crate::base::sanitize::sanitize;
use crate::demangle::Style;
use crate::image::Image;
use crate::modules::Modules;
use crate::session::summary::Facts;
use crate::view::terminal::wrap;

const LINE_WIDTH: usize = 80;
const INDENT: &str = "  ";

/// Warnings and corrections go to standard error. With `--check`, its `facts` and all findings go to standard output.
pub(super) fn tell(
    modules: &Modules,
    facts: Option<Facts>,
    findings: &[Finding],
    console: &Console,
) -> Result<Status, Error> {
    modules
        .images()
        .filter_map(Image::lost_lines)
        .for_each(|lost| console.warn(lost));
    let mut warnings = (findings.iter()).filter(|finding| finding.severity == Severity::Warning);
    let Some(facts) = facts else {
        for finding in findings {
            let line = format_args!("{}: {}", finding.code, finding.message);
            match finding.severity {
                _ if finding.is_forced() => console.warn_of_force(line),
                Severity::Warning => console.warn(line),
                Severity::Note if finding.is_correction() => console.note(line),
                Severity::Note => {}
            }
        }
        return Ok(Status::Done);
    };
    unless_closed(write(facts, findings, &mut console.stdout()).map_err(Error::from))?;
    Ok(warnings.next().map_or(Status::Done, |_| Status::Flagged))
}

/// Says so if names stay raw, though `style` is their language's.
pub(super) fn tell_of_style(modules: &Modules, style: Style, console: &Console) {
    let symbols = modules
        .main_image()
        .into_iter()
        .flat_map(|image| image.symbols());
    if let Some(shortfall) = style.shortfall(symbols.map(|symbol| symbol.name())) {
        console.warn(shortfall);
    }
}

fn write(facts: Facts, findings: &[Finding], out: &mut impl Write) -> io::Result<()> {
    for (label, fact) in facts {
        writeln!(out, "{label:<10}{}", sanitize(&fact))?;
    }
    if findings.is_empty() {
        writeln!(out, "\nNo findings.")?;
    }
    for finding in findings {
        let severity = match finding.severity {
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        writeln!(out, "\n{severity}: {}", finding.code)?;
        for line in wrap(&sanitize(&finding.message), LINE_WIDTH - INDENT.len()) {
            writeln!(out, "{INDENT}{line}")?;
        }
    }
    out.flush()
}
