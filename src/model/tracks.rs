//! Tells when each sample was taken, and on which track: in which thread, process or dump.

use super::measured::EXCEPTION;
use super::{Data, Samples, StackSource};
use crate::base::names::clashes;
use crate::estimate::kept_of;
use crate::recording::Thread;
use crate::stacks::Hit;

/// A thread or task of a recording, or one of several `gmon.out` files or dumps.
#[derive(Debug, Clone)]
pub(crate) struct Track {
    /// Its name, which no other track has.
    pub label: String,
    /// The label of its process, if that is known.
    pub process: Option<String>,
    /// Whether it is the task that runs when nothing else can.
    pub is_idle: bool,
    /// Whether `--thread` keeps it.
    pub is_kept: bool,
}

/// Some of a hit's samples.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Occurrence {
    /// A position in the stacks' hits.
    pub hit: usize,
    /// A position in [`Samples::tracks`].
    pub track: usize,
    /// Seconds since the start; 0 for a `gmon.out`.
    pub time: f64,
    pub samples: f64,
}

impl Samples<'_> {
    pub fn tracks(&self) -> Vec<Track> {
        match &self.observed.data {
            Data::Counted(dumps) => {
                let labels = dumps.list.iter().map(|dump| &dump.label);
                let track = |label: &String| Track {
                    label: label.clone(),
                    process: Some(label.clone()),
                    is_idle: false,
                    is_kept: true,
                };
                labels.map(track).collect()
            }
            Data::Measured(recording) => {
                let threads = recording
                    .threads
                    .iter()
                    .zip(thread_labels(&recording.threads));
                let tracks = threads.map(|(thread, label)| Track {
                    is_kept: self.options.keeps_thread(&thread.name, &label),
                    label,
                    process: (thread.process.as_ref()).map(|(name, id)| numbered(name, *id)),
                    is_idle: thread.state == crate::base::state::State::Idle,
                });
                tracks.collect()
            }
        }
    }

    /// Those that have samples, with these, heaviest first.
    pub fn sampled_tracks(&self) -> Vec<(Track, f64)> {
        let mut tracks: Vec<_> = self
            .tracks()
            .into_iter()
            .map(|track| (track, 0.0))
            .collect();
        self.for_each_occurrence(|it| tracks[it.track].1 += it.samples);
        tracks.retain_mut(|(_, samples)| {
            *samples = crate::base::numbers::tidy(*samples);
            *samples > 0.0
        });
        tracks.sort_by(|a, b| b.1.total_cmp(&a.1));
        tracks
    }

    /// Those of each hit add up to its samples. Dumps come in order.
    pub fn for_each_occurrence(&self, mut visit: impl FnMut(Occurrence)) {
        let hits = &self.stacks.hits;
        match &self.located.source {
            StackSource::Measured(measured) => {
                for (sample, samples) in measured.samples() {
                    let origin = sample.stack.index();
                    if let Ok(hit) = hits.binary_search_by_key(&origin, |hit: &Hit| hit.origin) {
                        visit(Occurrence {
                            hit,
                            track: sample.thread as usize,
                            time: sample.time,
                            samples,
                        });
                    }
                }
            }
            StackSource::Counted(counts) => {
                let mut visit_all = |track, samples_of: &dyn Fn(&Hit) -> f64| {
                    let sampled = hits
                        .iter()
                        .map(samples_of)
                        .enumerate()
                        .filter(|it| it.1 > 0.0);
                    sampled.for_each(|(hit, samples)| {
                        visit(Occurrence {
                            hit,
                            track,
                            time: 0.0,
                            samples,
                        })
                    });
                };
                if counts.dumps().is_empty() {
                    visit_all(0, &|hit| hit.samples);
                }
                for dump in counts.dumps() {
                    let kept = kept_of(counts, &self.located.filter, dump);
                    visit_all(dump, &|hit| kept[hit.origin]);
                }
            }
        }
    }

    /// The times of a recording's first and last samples, of those that `--between` keeps.
    pub fn time_span(&self) -> (f64, f64) {
        let samples = self
            .observed
            .recording()
            .into_iter()
            .flat_map(|it| &it.samples);
        let is_kept = |time: &f64| {
            time.is_finite() && (self.options.between.as_ref()).is_none_or(|it| it.contains(time))
        };
        let times = samples.map(|sample| sample.time).filter(is_kept);
        (times.map(|time| (time, time)))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default()
    }

    /// For each node, whether it runs in the handler of an exception or a signal.
    pub fn in_handlers(&self) -> Vec<bool> {
        let is_mark = |node| {
            self.row_at(node)
                .is_some_and(|row| self.rows[row].name == EXCEPTION)
        };
        self.stacks
            .within(is_mark)
            .into_iter()
            .map(|part| part > 0.0)
            .collect()
    }
}

/// A thread goes by its name, and by its number too if another has that name.
pub(super) fn thread_labels(threads: &[Thread]) -> Vec<String> {
    let number = |at: usize| threads[at].id.unwrap_or(at as u64 + 1);
    let label = |at: usize| match threads[at].name.as_str() {
        "" => format!("thread {}", number(at)),
        name => name.to_owned(),
    };
    let mut labels: Vec<_> = (0..threads.len()).map(label).collect();
    for at in clashes(labels.iter()) {
        labels[at] = numbered(&labels[at], number(at));
    }
    for at in clashes(labels.iter()) {
        labels[at] += &format!(" #{}", at + 1);
    }
    labels
}

fn numbered(name: &str, number: u64) -> String {
    match name {
        "" => format!("process {number}"),
        _ => format!("{name} ({number})"),
    }
}
