//! The stacks and the counted calls as the samples of a pprof profile.
//!
//! For a `gmon.out`, samples are placed at the first sampled address of their line, and calls at the
//! call site with the most time.

mod locations;

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::rounding::Rounding;
use super::text::{self, sanitize};
use crate::base::finding::Finding;
use crate::base::state::State;
use crate::base::unit::Unit;
use crate::model::paths::HitPaths;
use crate::model::tracks::{Occurrence, Track};
use crate::model::{CostTable, Samples, Vertex};
use crate::recording::pprof::PprofWriter;
use crate::recording::{Measure, file, proto};
use crate::stacks::Hit;
use crate::stacks::options::ViewOptions;
use locations::{ExportTables, LocationIds};

/// An export can hold millions of frames, so it is packed at the fastest level. That never packs
/// 256 bytes into one, on which the reader's limits rely.
const GZIP_LEVEL: u32 = 1;

pub(crate) fn write(
    model: &Samples<'_>,
    findings: &[Finding],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (table, _) = model.pruned(model.min_samples(0.0), usize::MAX);
    let mut tables = ExportTables::new();
    let types = SampleTypes::add(model, &mut tables);
    add_comments(model, findings, &mut tables);
    tables.set_duration(model.window().map_or(0.0, |it| it / model.rate()));
    let mut writer = PprofWriter::new(out, GZIP_LEVEL);
    // These come first, so that a reader knows the file for ours from its start.
    writer.write_tables(&mut tables)?;
    let mut export = PprofExport {
        model,
        types,
        locations: LocationIds::new(model, &table, tables),
        writer,
    };
    export.write_stacks()?;
    export.write_calls(&table)?;
    // The other tables come last, since the samples decide which locations are in them.
    export.writer.write_tables(&mut export.locations.tables)?;
    export.writer.finish()
}

/// Which values a sample has, in their order. pprof shows the last one unless told otherwise.
struct SampleTypes {
    has_calls: bool,
    has_samples: bool,
    /// What one sample comes to in time or events, if that is known.
    amount_per_sample: Option<f64>,
}

impl SampleTypes {
    fn add(model: &Samples<'_>, tables: &mut ExportTables<'_>) -> Self {
        let amount = model.known_rate().zip(amount_kind(model));
        // A profile must have some type, even if it is empty.
        let has_samples = model.counts_samples() || amount.is_none();
        let has_calls = !model.is_measured();
        if has_calls {
            tables.add_count_type("calls");
        }
        if has_samples {
            tables.add_count_type("samples");
        }
        let amount_per_sample =
            amount.map(|(rate, kind)| tables.add_amount_type(&sanitize(kind), model.unit()) / rate);
        if has_samples {
            tables.set_period(amount_per_sample.map_or(1, |it| it.round() as i64));
        }
        Self {
            has_calls,
            has_samples,
            amount_per_sample,
        }
    }

    fn values(&self, calls: u64, samples: u64, amount: u64) -> Vec<i64> {
        let all = [
            self.has_calls.then_some(calls),
            self.has_samples.then_some(samples),
            self.amount_per_sample.map(|_| amount),
        ];
        let present = all.into_iter().flatten();
        present
            .map(|it| it.try_into().unwrap_or(i64::MAX))
            .collect()
    }
}

/// pprof's name for what the profile measures, if there is one.
fn amount_kind<'m>(model: &'m Samples<'_>) -> Option<&'m str> {
    let observed = model.observed;
    match observed.recording() {
        // A rate from the user turns any event into time.
        Some(it) if *model.unit() != Unit::Seconds || observed.given_rate.is_none() => {
            Some(it.measure.pprof_name())
        }
        _ => (*model.unit() == Unit::Seconds).then_some(Measure::CpuTime.pprof_name()),
    }
}

fn add_comments(model: &Samples<'_>, findings: &[Finding], tables: &mut ExportTables<'_>) {
    let is_of_target = model.observed.measure() == Measure::TargetTime;
    let comments = [
        Some(text::paths_note(model)),
        is_of_target.then_some(file::OF_A_TARGET),
        is_filtered(model).then_some(file::FILTERED),
    ];
    for comment in comments.into_iter().flatten() {
        tables.add_comment(comment);
    }
    for forced in findings.iter().filter(|it| it.is_forced()) {
        tables.add_comment(&sanitize(&file::comment_of(forced)));
    }
}

/// `--between` does not count, since it shortens the export's duration too and the load stays true.
fn is_filtered(model: &Samples<'_>) -> bool {
    let others = ViewOptions {
        between: None,
        ..model.options.clone()
    };
    others.has_filters() || model.observed.is_filtered()
}

struct PprofExport<'m, 'a, W: Write> {
    model: &'m Samples<'a>,
    types: SampleTypes,
    locations: LocationIds<'m, 'a>,
    writer: PprofWriter<W>,
}

impl<W: Write> PprofExport<'_, '_, W> {
    fn write_stacks(&mut self) -> io::Result<()> {
        let model = self.model;
        let (leaves, owners): (Vec<_>, Vec<_>) = leaves(model).into_iter().unzip();
        let tracks = model.tracks();
        let paths = HitPaths::new(model, &leaves);
        let amount_per_sample = self.types.amount_per_sample.unwrap_or(0.0);
        let (mut count, mut amount) = (Rounding::default(), Rounding::default());
        for parcel in &paths.parcels {
            let (leaf, samples) = (&leaves[parcel.leaf], parcel.samples());
            let place = leaf.spot.map(|spot| spot.place);
            let mut stack = Vec::from_iter(self.locations.of_node(leaf.node, place));
            // The location of inlined code has the frames around it already.
            for link in paths
                .links(parcel)
                .filter(|link| model.stacks.is_call(link))
            {
                stack.extend(self.locations.of_node(link.caller, link.site));
            }
            let amount = amount.next(samples * amount_per_sample);
            let values = self.types.values(0, count.next(samples), amount);
            let labels = owners[parcel.leaf].map(|owner| self.labels(owner, tracks));
            self.write_sample(stack, values, labels.unwrap_or_default())?;
        }
        Ok(())
    }

    fn labels(
        &mut self,
        Owner { track, state, core }: Owner,
        tracks: &[Track],
    ) -> Vec<proto::Label> {
        let tables = &mut self.locations.tables;
        let mut labels = vec![
            tables.text_label(file::THREAD, &sanitize(&tracks[track].label)),
            tables.text_label(file::STATE, state.into()),
        ];
        labels.extend(
            core.map(|core| tables.number_label(file::CORE_NUMBER, i64::from(core) + 1, "")),
        );
        labels
    }

    /// A count of calls is a stack of two, so that its flat value is the callee's calls.
    fn write_calls(&mut self, table: &CostTable) -> io::Result<()> {
        for edge in &table.edges {
            let Some(calls) = edge.calls else {
                continue;
            };
            let locations = &mut self.locations;
            let caller = match edge.site {
                Some(site) => Some(locations.of_place(site)),
                None => (edge.caller).map(|row| locations.of_vertex(Vertex::Function(row))),
            };
            let callee = locations.of_vertex(Vertex::Function(edge.callee));
            let stack = [callee].into_iter().chain(caller).collect();
            self.write_sample(stack, self.types.values(calls, 0, 0), Vec::new())?;
        }
        Ok(())
    }

    /// Leaves out a sample whose values have all been rounded to zero.
    fn write_sample(
        &mut self,
        stack: Vec<u64>,
        values: Vec<i64>,
        labels: Vec<proto::Label>,
    ) -> io::Result<()> {
        if values.iter().all(|&value| value == 0) {
            return Ok(());
        }
        (self.writer).write_sample(stack, values, labels)
    }
}

/// What the labels of a measured sample say.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Owner {
    track: usize,
    state: State,
    core: Option<u16>,
}

/// The hits, each with its owner. They are sorted by row, so that rounding costs no function a
/// whole sample. An estimate's hits on one line are added up, since a bin names no exact address.
fn leaves(model: &Samples<'_>) -> Vec<(Hit, Option<Owner>)> {
    let (mut leaves, mut positions) = (Vec::new(), FxHashMap::default());
    let mut add = |hit: &Hit, owner: Option<Owner>, samples: f64| {
        let place = hit.spot.map(|spot| spot.place);
        let key = (
            hit.node,
            owner,
            place.filter(|_| model.is_measured()),
            place.map(|it| model.places().frames(it)),
        );
        let position = *positions.entry(key).or_insert_with(|| {
            leaves.push((hit.without_samples(), owner));
            leaves.len() - 1
        });
        leaves[position].0.samples += samples;
    };
    let hits = &model.stacks.hits;
    match model.is_measured() {
        true => model.for_each_occurrence(|it| {
            let Occurrence {
                track, state, core, ..
            } = it;
            add(
                &hits[it.hit],
                Some(Owner { track, state, core }),
                it.samples,
            )
        }),
        false => hits.iter().for_each(|hit| add(hit, None, hit.samples)),
    }
    leaves.sort_by_key(|(hit, _)| (model.row_at(hit.node), hit.node));
    leaves
}
