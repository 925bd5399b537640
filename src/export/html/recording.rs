//! The samples of a recording one by one, so that the page can narrow to any thread and span.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::base::state::State;
use crate::model::Samples;
use crate::recording::other_events;
use crate::view::load;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlRecording {
    load: Vec<String>,
    other_events: Option<String>,
    /// Whether `--state` keeps nothing but waiting.
    is_only_waiting: bool,
    threads: Vec<HtmlThread>,
    samples: HtmlSamples,
    /// For each link of the graph: the place of its call, or -1 if no listing shows that.
    sites: Vec<i64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlThread {
    name: String,
    state: &'static str,
    is_thread: bool,
}

/// By time.
#[derive(Default, Serialize)]
struct HtmlSamples {
    time: Vec<f64>,
    thread: Vec<usize>,
    node: Vec<u32>,
    /// A place, or -1.
    spot: Vec<i64>,
    weight: Vec<f64>,
    /// 1 for a sample that waits, and else 0. It is empty if none does.
    waits: Vec<u8>,
}

impl HtmlRecording {
    /// `embedded` are the places at which the page's code calls. `None` for an estimate.
    pub fn new(model: &Samples<'_>, embedded: &FxHashSet<u32>) -> Option<Self> {
        let recording = model.observed.recording()?;
        let threads = model.tracks().iter().map(|track| HtmlThread {
            name: track.label.clone(),
            state: track.state.into(),
            is_thread: track.is_thread,
        });
        let sites = model.stacks.links.iter().map(|link| {
            let site = link.site.filter(|site| embedded.contains(&site.0));
            site.map_or(-1, |site| site.0.into())
        });
        Some(Self {
            load: load::lines(model),
            other_events: other_events(&recording.events),
            is_only_waiting: model.options.states == [State::Waiting],
            threads: threads.collect(),
            samples: HtmlSamples::new(model),
            sites: sites.collect(),
        })
    }
}

impl HtmlSamples {
    fn new(model: &Samples<'_>) -> Self {
        let mut occurrences = Vec::new();
        model.for_each_occurrence(|it| occurrences.push(it));
        occurrences.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut columns = Self::default();
        for it in occurrences {
            let hit = &model.stacks.hits[it.hit];
            columns.time.push(it.time);
            columns.thread.push(it.track);
            columns.node.push(hit.node.0);
            columns
                .spot
                .push(hit.spot.map_or(-1, |spot| spot.place.0.into()));
            columns.weight.push(it.samples);
            columns.waits.push((it.state == State::Waiting).into());
        }
        if !columns.waits.contains(&1) {
            columns.waits.clear();
        }
        columns
    }
}
