//! Tells when each sample was taken, and on which track: in which thread, process or dump.

use super::{Samples, StackSource, threads};
use crate::base::state::{ByState, State};
use crate::estimate::samples_in_dump;
use crate::stacks::Hit;

/// A thread, task or handler of a recording, or one of several `gmon.out` files or dumps.
#[derive(Debug, Clone)]
pub(crate) struct Track {
    /// Its position in [`Samples::tracks`].
    pub number: usize,
    /// Its name, which no other track has.
    pub label: String,
    /// The label of its process, if that is known.
    pub process: Option<String>,
    pub id: Option<u64>,
    /// That of its samples while it is on a core.
    pub state: State,
    /// Whether it is a thread or a task, and not a handler or a core's sleep.
    pub is_thread: bool,
    /// Whether it is neither a handler nor a core, which use the main stack.
    pub has_own_stack: bool,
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
    pub state: State,
    /// `None` unless whole cores were sampled.
    pub core: Option<u16>,
    pub samples: f64,
}

impl Samples<'_> {
    pub fn tracks(&self) -> &[Track] {
        self.located.tracks.get_or_init(|| self.list_tracks())
    }

    fn list_tracks(&self) -> Vec<Track> {
        match &self.located.source {
            StackSource::Counted(counts) => {
                let track = |(number, label): (usize, &str)| Track {
                    number,
                    label: label.to_owned(),
                    process: Some(label.to_owned()),
                    id: None,
                    state: State::Running,
                    is_thread: false,
                    has_own_stack: false,
                    is_kept: true,
                };
                counts.labels().enumerate().map(track).collect()
            }
            StackSource::Measured(measured) => {
                let all = &measured.recording.threads;
                let labelled = all.iter().zip(threads::labels(all)).zip(&measured.is_kept);
                let tracks = labelled
                    .enumerate()
                    .map(|(number, ((thread, label), &is_kept))| Track {
                        number,
                        label,
                        process: (thread.process.as_ref())
                            .map(|(name, id)| threads::numbered(name, *id)),
                        id: thread.id,
                        state: thread.state,
                        is_thread: match thread.state {
                            State::Interrupt => false,
                            State::Idle => thread.core().is_none(),
                            _ => true,
                        },
                        has_own_stack: thread.state != State::Interrupt && thread.core().is_none(),
                        is_kept,
                    });
                tracks.collect()
            }
        }
    }

    /// Those that have samples, with these, heaviest first.
    pub fn sampled_tracks(&self) -> Vec<(&Track, ByState)> {
        let tracks = self.tracks().iter();
        let mut tracks: Vec<_> = tracks.map(|track| (track, ByState::default())).collect();
        self.for_each_occurrence(|it| tracks[it.track].1.add(it.state, it.samples));
        tracks.retain(|(_, samples)| samples.total() > 0.0);
        tracks.sort_by(|a, b| b.1.total().total_cmp(&a.1.total()));
        tracks
    }

    /// Those of each hit add up to its samples. Dumps come in order.
    pub fn for_each_occurrence(&self, mut visit: impl FnMut(Occurrence)) {
        let hits = &self.stacks.hits;
        match &self.located.source {
            StackSource::Measured(measured) => {
                for (sample, samples) in measured.samples(&self.options.states) {
                    let origin = sample.stack.index();
                    if let Ok(hit) = hits.binary_search_by_key(&origin, |hit: &Hit| hit.origin) {
                        visit(Occurrence {
                            hit,
                            track: sample.thread as usize,
                            time: sample.time,
                            state: measured.recording.state_of(sample),
                            core: (measured.recording.cores > 0).then_some(sample.core),
                            samples,
                        });
                    }
                }
            }
            StackSource::Counted(counts) => {
                let mut visit_all = |track, samples: Vec<f64>| {
                    let sampled = samples.into_iter().enumerate().filter(|it| it.1 > 0.0);
                    sampled.for_each(|(hit, samples)| {
                        visit(Occurrence {
                            hit,
                            track,
                            time: 0.0,
                            state: State::Running,
                            core: None,
                            samples,
                        })
                    });
                };
                if counts.dumps().is_empty() {
                    visit_all(0, hits.iter().map(|hit| hit.samples).collect());
                }
                for dump in counts.dumps() {
                    visit_all(
                        dump,
                        samples_in_dump(hits, counts, &self.located.filter, dump),
                    );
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
}
