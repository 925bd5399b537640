//! The head of the ranking for fast memory.

use serde::Serialize;

use super::labels::{HtmlLabel, labels};
use crate::model::fast_memory::FastMemory;

const MOST_ROWS: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlFastMemory<'a> {
    busy_samples: f64,
    summary: Option<String>,
    remarks: Vec<String>,
    rows: Vec<HtmlCandidate<'a>>,
    /// How many more the ranking has.
    omitted: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlCandidate<'a> {
    name: &'a str,
    #[serde(flatten)]
    label: HtmlLabel,
    samples: f64,
    bytes: u64,
    running_bytes: u64,
    running_samples: f64,
    is_chosen: bool,
}

impl<'a> HtmlFastMemory<'a> {
    /// All that are chosen have a row, however low they rank.
    pub fn new(fast_memory: &'a FastMemory) -> Self {
        let ranking = fast_memory.ranking.iter().enumerate();
        let shown = ranking.filter(|(rank, it)| *rank < MOST_ROWS || it.is_chosen);
        let labels = labels(&Vec::from_iter(shown.clone().map(|(_, it)| &*it.name)));
        let rows = shown.zip(labels).map(|((_, it), label)| HtmlCandidate {
            name: &it.name,
            label,
            samples: it.samples,
            bytes: it.bytes,
            running_bytes: it.running_bytes,
            running_samples: it.running_samples,
            is_chosen: it.is_chosen,
        });
        let rows: Vec<_> = rows.collect();
        Self {
            busy_samples: fast_memory.busy_samples,
            summary: fast_memory.summary(),
            remarks: fast_memory.remarks(),
            omitted: fast_memory.ranking.len() - rows.len(),
            rows,
        }
    }
}
