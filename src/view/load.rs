//! The lines with which every view of a recording begins: how busy it was, and with what.

use crate::base::numbers::{percent, ratio};
use crate::base::state::{ByState, State};
use crate::base::unit::Unit;
use crate::model::Samples;
use crate::model::load::Load;
use crate::view::format::{amount, counted};

const MOST_CORES: usize = 8;

/// Empty if the profile has neither a length nor more than one state.
pub(crate) fn lines(model: &Samples<'_>) -> Vec<String> {
    let Some(load) = model.load().filter(|it| it.all.total() > 0.0) else {
        return Vec::new();
    };
    let time = |samples: f64| amount(samples / model.rate(), &Unit::Seconds);
    let mut lines = match load.window {
        Some(window) if load.cores.is_empty() => vec![of_threads(&load.all, window, &time(window))],
        Some(window) => of_cores(&load, window),
        None => Vec::from_iter(of_states(&load.all)),
    };
    let waiting = load.all.of(State::Waiting);
    if waiting > 0.0 && !model.options.states.contains(&State::Waiting) {
        lines.push(format!(
            "Threads also waited for {}, which is left out; --state waiting shows it.",
            time(waiting)
        ));
    }
    lines
}

/// The busiest cores, in order of their numbers.
fn of_cores(load: &Load, window: f64) -> Vec<String> {
    let mut cores: Vec<_> = load.cores.iter().enumerate().collect();
    // One without any sample may not have been recorded at all.
    cores.retain(|(_, core)| core.total() > 0.0);
    cores.sort_by(|a, b| b.1.busy().total_cmp(&a.1.busy()));
    let rest = cores.split_off(cores.len().min(MOST_CORES));
    cores.sort_by_key(|&(number, _)| number);
    let line = |&(number, core): &(usize, &ByState)| {
        let of_core = if load.cores.len() > 1 {
            format!(" of core {number}")
        } else {
            String::new()
        };
        format!("Load{of_core}: {}", division(core, window, load))
    };
    let mut lines: Vec<_> = cores.iter().map(line).collect();
    if let Some((_, busiest)) = rest.first() {
        let (others, most) = (
            counted(rest.len() as u64, "more core"),
            percent(busiest.busy(), window),
        );
        lines.push(format!("Load of {others}: at most {most:.1}% busy"));
    }
    lines
}

/// perf may take no samples of a core while it sleeps, so idle is whatever is not busy.
fn division(core: &ByState, window: f64, load: &Load) -> String {
    let whole = window.max(core.of_all(&State::ON_CORE));
    let [tasks, interrupts] =
        [State::Running, State::Interrupt].map(|it| percent(core.of(it), whole));
    let busy = tasks + interrupts;
    let idle = (100.0 - busy).max(0.0);
    if load.knows_only_sleep {
        return format!("{busy:.1}% awake, {idle:.1}% asleep");
    }
    format!("{busy:.1}% busy ({tasks:.1}% tasks, {interrupts:.1}% interrupts), {idle:.1}% idle")
}

/// Where only some programs were sampled, nothing is known of any one core.
fn of_threads(all: &ByState, window: f64, length: &str) -> String {
    format!(
        "Load: {:.2} cores busy over {length}",
        ratio(all.busy(), window)
    )
}

fn of_states(all: &ByState) -> Option<String> {
    let shares = all.shares(&State::ON_CORE, all.of_all(&State::ON_CORE))?;
    Some(format!("States: {shares}"))
}
