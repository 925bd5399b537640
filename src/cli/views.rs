//! Prints the views that the flags ask for.

use std::env;
use std::io::{self, IsTerminal};

use clap::ColorChoice;

use super::console::Console;
use super::plan::Views;
use crate::base::error::{Error, ErrorKind};
use crate::base::sanitize::sanitize;
use crate::export::ExportData;
use crate::model::tree::Start;
use crate::model::{RowId, Samples};
use crate::view::code::{AnnotatedCode, Caveat};
use crate::view::terminal::{Screen, Terminal};
use crate::view::top::Top;

/// Wide enough for nearly all names, and for a pager.
const PIPE_WIDTH: usize = 160;
const MOST_NAMESAKES: usize = 4;

/// All the views, or an error and none of them.
pub(super) fn render(
    views: &Views,
    contents: &ExportData<'_, '_>,
    console: &Console,
) -> Result<String, Error> {
    let model = contents.model;
    let mut page = Terminal::new(model, screen(views));
    if views.timeline {
        page.timeline();
    }
    if let Some((ranking, most)) = views.top {
        page.top(&Top::new(model, ranking, most)?);
    }
    match &views.call_paths {
        Some(Some(name)) => page.call_paths(Start::Below(find(model, name, console)?)),
        Some(None) => page.call_paths(Start::Roots),
        None => {}
    }
    if let Some(name) = &views.callers {
        page.call_paths(Start::Above(find(model, name, console)?));
    }
    if let Some(name) = &views.code {
        let row = match name {
            Some(name) => find(model, name, console)?,
            None => model.ids().next().ok_or_else(|| {
                let cause = "no function has samples or calls";
                Error::new(
                    ErrorKind::Usage,
                    "--code",
                    cause,
                    "run with --check to find the cause",
                )
            })?,
        };
        for code in AnnotatedCode::of(model, &[row], Some(&views.sources)) {
            page.code(&code);
            for caveat in &code.caveats {
                match caveat {
                    Caveat::ObjdumpFailed(error) => return Err(error.clone()),
                    Caveat::SourceIsNewer(_) => console.warn(sanitize(&caveat.to_string())),
                    _ => {}
                }
            }
        }
    }
    if views.tasks {
        page.tasks();
    }
    if views.stack_use {
        page.stack_use()?;
    }
    if let Some(diff) = contents.diff.filter(|_| views.diff) {
        page.diff(diff);
    }
    let warnings = contents.diff.iter().flat_map(|it| &it.warnings);
    let of_a_run = warnings
        .filter(|it| it.is_forced)
        .map(|it| &*it.message)
        .next();
    Ok(page.finish(model.forced.as_deref().or(of_a_run)))
}

/// The hottest function that `name` means.
fn find(model: &Samples<'_>, name: &str, console: &Console) -> Result<RowId, Error> {
    let found = model.find(name)?;
    if found.len() > 1 {
        let others = found.iter().skip(1).take(MOST_NAMESAKES);
        let others: Vec<_> = others
            .map(|&id| sanitize(&model.rows[id].label()).into_owned())
            .collect();
        console.note(format_args!(
            "{name} matches {} functions; showing the hottest. The next are {}",
            found.len(),
            others.join("; ")
        ));
    }
    Ok(found[0])
}

fn screen(views: &Views) -> Screen {
    let is_terminal = io::stdout().is_terminal();
    let measured = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    let stated = env::var("COLUMNS")
        .ok()
        .and_then(|text| text.parse::<u16>().ok());
    // `anstream`'s own choice would colour a pipe under `CLICOLOR_FORCE`, and a dumb terminal under `CI`.
    let allows_color = !anstyle_query::no_color() && anstyle_query::term_supports_color();
    // A Windows console obeys escape codes only once it is asked to. Git Bash's terminal is no console.
    let takes_codes = anstyle_query::windows::enable_ansi_colors().unwrap_or(true)
        || anstyle_query::term_supports_ansi_color();
    let width = (stated.filter(|&width| width > 0).or(measured)).map_or(PIPE_WIDTH, usize::from);
    Screen {
        width,
        // A narrow `COLUMNS` shows that even piped text is meant for a screen.
        is_for_reading: is_terminal || width < PIPE_WIDTH,
        has_color: match views.color {
            ColorChoice::Auto => is_terminal && allows_color && takes_codes,
            choice => choice == ColorChoice::Always,
        },
        shows_paths: views.shows_paths,
    }
}
