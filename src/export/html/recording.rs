//! The samples of a recording one by one, so that the page can narrow to any thread and span.

use serde::Serialize;

use crate::model::Samples;

#[derive(Serialize)]
pub(super) struct HtmlRecording {
    threads: Vec<HtmlThread>,
    /// The nodes that run in the handler of an exception or a signal.
    handlers: Vec<usize>,
    samples: HtmlSamples,
}

#[derive(Serialize)]
struct HtmlThread {
    name: String,
    kind: &'static str,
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
}

impl HtmlRecording {
    /// `None` for an estimate.
    pub fn new(model: &Samples<'_>) -> Option<Self> {
        model.observed.recording()?;
        let threads = model.tracks().into_iter().map(|track| HtmlThread {
            name: track.label,
            kind: if track.state == crate::base::state::State::Idle {
                "idle"
            } else {
                "thread"
            },
        });
        let handlers = Vec::<bool>::new().into_iter().enumerate();
        let handlers: Vec<_> = handlers
            .filter_map(|(node, is_in)| is_in.then_some(node))
            .collect();
        let interrupts = (!handlers.is_empty()).then(|| HtmlThread {
            name: "Interrupts".to_owned(),
            kind: "interrupts",
        });
        Some(Self {
            threads: threads.chain(interrupts).collect(),
            handlers,
            samples: HtmlSamples::new(model),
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
        }
        columns
    }
}
