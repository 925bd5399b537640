//! What a recording's threads are called, and which of them `--thread` means.

use rustc_hash::FxHashSet;

use crate::base::names::clashes;
use crate::base::sanitize::sanitize;
use crate::program::names::Names;
use crate::recording::Thread;
use crate::stacks::options::Pattern;

/// A thread goes by its name, and by its number too if another has that name.
pub(super) fn labels(threads: &[Thread]) -> Vec<String> {
    let number = |at: usize| threads[at].id.unwrap_or(at as u64 + 1);
    let label = |at: usize| match threads[at].name.as_str() {
        "" => format!("thread {}", number(at)),
        name => name.to_owned(),
    };
    let have_second = threads.iter().filter(|it| it.id == Some(2));
    let have_second: FxHashSet<_> = have_second.map(|it| &it.name).collect();
    let mut labels: Vec<_> = (0..threads.len()).map(label).collect();
    for at in clashes(labels.iter()) {
        // Where a kernel gives no ids, the recorder numbers a name's tasks from the second on.
        let is_first = threads[at].id.is_none() && have_second.contains(&threads[at].name);
        labels[at] = numbered(&labels[at], if is_first { 1 } else { number(at) });
    }
    for at in clashes(labels.iter()) {
        labels[at] += &format!(" #{}", at + 1);
    }
    labels
}

pub(super) fn numbered(name: &str, number: u64) -> String {
    match name {
        "" => format!("process {number}"),
        _ => format!("{name} ({number})"),
    }
}

/// For each thread, whether one of `patterns` means it. Without any, all are meant.
pub(super) fn chosen(threads: &[Thread], patterns: &[Pattern]) -> Vec<bool> {
    if patterns.is_empty() {
        return vec![true; threads.len()];
    }
    let mut is_chosen = vec![false; threads.len()];
    let labels = labels(threads);
    for pattern in patterns {
        for at in meant_by(pattern, threads, &labels) {
            is_chosen[at] = true;
        }
    }
    is_chosen
}

/// A whole label, name or id means just that, so that `task1` does not bring `task10` along. Only
/// other text is a regular expression.
fn meant_by(pattern: &Pattern, threads: &[Thread], labels: &[String]) -> Vec<usize> {
    let is_it = |name: &str| sanitize(name).trim() == sanitize(pattern.text()).trim();
    let matches = |name: &str| pattern.matches(&Names::plain(name), false);
    let tests: [&dyn Fn(usize) -> bool; 4] = [
        &|at| is_it(&labels[at]),
        &|at| is_it(&threads[at].name),
        &|at| threads[at].id.is_some_and(|id| is_it(&id.to_string())),
        &|at| matches(&threads[at].name) || matches(&labels[at]),
    ];
    let mut found =
        (tests.iter()).map(|test| Vec::from_iter((0..threads.len()).filter(|&at| test(at))));
    found.find(|it| !it.is_empty()).unwrap_or_default()
}
