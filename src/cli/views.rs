//! Prints the views that the flags ask for.

use std::env;
use std::io::{self, IsTerminal, Write};

use clap::ColorChoice;

use super::args::{Args, By, Export, Sort, Views};
use super::console::Console;
use super::explore::ExportInput;
use crate::Error;
use crate::view::code::{Caveat, Code};
use crate::view::terminal::{Page, Screen, inert};
use crate::view::timeline::Timeline;
use crate::view::top::{Ranking, Top};
use crate::view::tree::Start;
use crate::view::{Model, RowId};

const DEFAULT_TOP: usize = 20;
/// Wide enough for nearly all names, and for a pager.
const PIPE_WIDTH: usize = 160;
const MOST_NAMESAKES: usize = 4;

/// All the views, or an error and none of them.
pub(super) fn render(
    args: &Args,
    input: &ExportInput<'_>,
    console: &Console,
) -> Result<String, Error> {
    let (views, model) = (&args.views, input.model);
    let mut page = Page::new(model, screen(args));
    let export = args.exports.export;
    if views.timeline && export != Some(Export::Html) {
        page.timeline(&Timeline::new(model, input.profiles));
    }
    if views.ranks() {
        let most = match views.top.flatten() {
            Some(0) => usize::MAX,
            most => most.unwrap_or(DEFAULT_TOP),
        };
        page.top(&Top::new(model, ranking(views), most));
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
                Error::new("--code", cause, "--check looks for the cause")
            })?,
        };
        for code in Code::of(model, &[row], Some(input.sources)) {
            page.code(&code);
            let is_warning = |caveat: &&Caveat| matches!(caveat, Caveat::SourceIsNewer(_));
            let warnings = code.caveats.iter().filter(is_warning);
            warnings.for_each(|warning| console.warn(inert(&warning.to_string())));
        }
    }
    let is_exported = export == Some(Export::Html)
        || export.is_some() && super::export::output_file(args).is_none();
    if let Some((diff, base)) = input.diff.zip(views.diff.as_ref()).filter(|_| !is_exported) {
        page.diff(diff, &base.display().to_string());
    }
    Ok(page.finish())
}

pub(super) fn print(text: &str, console: &Console) -> Result<(), Error> {
    let mut out = console.stdout();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

impl Views {
    pub fn ranks(&self) -> bool {
        self.top.is_some() || self.by.is_some() || self.sort.is_some()
    }
}

fn ranking(views: &Views) -> Ranking {
    match (views.by, views.sort) {
        (Some(By::Line), _) => Ranking::Lines,
        (Some(By::File), _) => Ranking::Files,
        (_, Some(Sort::Total)) => Ranking::TotalTime,
        (_, Some(Sort::Calls)) => Ranking::Calls,
        _ => Ranking::SelfTime,
    }
}

/// The hottest function that `name` means.
fn find(model: &Model<'_>, name: &str, console: &Console) -> Result<RowId, Error> {
    let found = model.find(name)?;
    if found.len() > 1 {
        let others = found.iter().skip(1).take(MOST_NAMESAKES);
        let others: Vec<_> = others.map(|&id| inert(&model.rows[id].name)).collect();
        console.note(format_args!(
            "{name} names {} functions, and this is the hottest; next come {}",
            found.len(),
            others.join("; ")
        ));
    }
    Ok(found[0])
}

fn screen(args: &Args) -> Screen {
    let is_terminal = io::stdout().is_terminal();
    let measured = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
    let stated = env::var("COLUMNS")
        .ok()
        .and_then(|text| text.parse::<u16>().ok());
    let wants_color = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb");
    Screen {
        width: (stated.filter(|&width| width > 0).or(measured)).map_or(PIPE_WIDTH, usize::from),
        has_color: match args.views.color {
            ColorChoice::Auto => is_terminal && wants_color,
            choice => choice == ColorChoice::Always,
        },
        shows_paths: args.look.print_path,
    }
}
