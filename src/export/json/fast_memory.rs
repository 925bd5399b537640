//! What `--export ld` goes by.

use std::io::{self, Write};

use serde::Serialize;

use super::{JsonNumber, encode, write_list};
use crate::model::fast_memory::FastMemory;

#[derive(Serialize)]
struct FastMemoryRecord {
    busy_samples: JsonNumber,
    budget: Option<u64>,
    bytes: Option<u64>,
    samples_min: Option<JsonNumber>,
    samples_max: Option<JsonNumber>,
}

#[derive(Serialize)]
struct CandidateRecord<'m> {
    name: &'m str,
    symbols: &'m [String],
    samples: JsonNumber,
    bytes: u64,
    running_bytes: u64,
    running_samples: JsonNumber,
    section_is_known: bool,
    chosen: Option<bool>,
}

#[derive(Serialize)]
struct LeftOutRecord<'m> {
    name: &'m str,
    samples: JsonNumber,
    reason: &'static str,
}

pub(super) fn write(fast_memory: Option<&FastMemory>, out: &mut dyn Write) -> io::Result<()> {
    let choice = fast_memory.and_then(|it| it.choice.as_ref());
    let summary = fast_memory.map(|it| FastMemoryRecord {
        busy_samples: JsonNumber(it.busy_samples),
        budget: choice.map(|it| it.budget),
        bytes: choice.map(|it| it.bytes),
        samples_min: choice.map(|it| JsonNumber(it.samples.least)),
        samples_max: choice.map(|it| JsonNumber(it.samples.most)),
    });
    write!(out, ",\n  \"fast_memory\": {}", encode(summary)?)?;

    let ranking = fast_memory.iter().flat_map(|it| &it.ranking);
    let ranking = ranking.map(|it| CandidateRecord {
        name: &it.name,
        symbols: &it.symbols,
        samples: JsonNumber(it.samples),
        bytes: it.bytes,
        running_bytes: it.running_bytes,
        running_samples: JsonNumber(it.running_samples),
        section_is_known: it.section_is_known,
        chosen: choice.map(|_| it.is_chosen),
    });
    write_list("fast_memory_ranking", ranking, out)?;

    let left_out = fast_memory.iter().flat_map(|it| &it.left_out);
    let left_out = left_out.map(|it| LeftOutRecord {
        name: &it.name,
        samples: JsonNumber(it.samples),
        reason: it.reason.into(),
    });
    write_list("fast_memory_left_out", left_out, out)
}
