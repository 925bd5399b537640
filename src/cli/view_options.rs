//! Turns flags into the views' options, and refuses those that cannot apply.

use super::args::Args;
use super::plan::Plan;
use crate::demangle::Style;
use crate::view::{Pattern, ViewOptions};
use crate::{Attribution, Error, Scope};

/// Makes the plan's analysis precise, and takes from it the symspecs that name functions.
pub(super) fn take(args: &Args, plan: &mut Plan) -> Result<ViewOptions, Error> {
    let views = &args.views;
    let regexes = |list: &[regex::Regex]| list.iter().cloned().map(Pattern::Regex).collect();
    let mut options = ViewOptions {
        focus: regexes(&views.focus),
        hide: regexes(&views.hide),
        min_percent: views.min_percent,
        full_names: views.full_names,
        style: plan.report.demangle.unwrap_or(Style::None),
    };
    plan.analysis.attribution = Attribution::Precise;
    plan.analysis.by_line = false;
    for symspec in std::mem::take(&mut plan.analysis.symspecs) {
        match (symspec.scope, symspec.includes) {
            (Scope::Flat | Scope::Graph, true) => options.focus.push(Pattern::Name(symspec.text)),
            (Scope::Flat | Scope::Graph, false) => options.hide.push(Pattern::Name(symspec.text)),
            (Scope::Calls, _) => plan.analysis.symspecs.push(symspec),
            _ => {}
        }
    }
    Ok(options)
}
