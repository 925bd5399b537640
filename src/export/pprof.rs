//! pprof's gzipped protocol buffer.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use rustc_hash::FxHashMap;

use super::rounding::Rounding;
use super::text::{self, sanitize};
use crate::base::unit::Unit;
use crate::image::dwarf::Line;
use crate::model::paths::Paths;
use crate::model::{Row, Samples, Table, Vertex};
use crate::modules::ModuleId;
use crate::program::places::PlaceId;
use crate::recording::builder::Builder;
use crate::recording::{Measure, file, proto};
use crate::stacks::{Hit, NodeId};

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (table, _) = model.folded(model.min_samples(0.0), usize::MAX);
    let mut tables = Tables {
        model,
        table: &table,
        builder: Builder::new(),
        functions: FxHashMap::default(),
        of_places: vec![None; model.places().len()],
        of_vertices: FxHashMap::default(),
    };
    let columns = tables.add_header();
    let mut gzip = GzEncoder::new(out, Compression::fast());
    // Messages of one type add up when they follow each other, so samples need not be kept.
    let mut batch = proto::Profile::default();
    tables.for_each_sample(|location_id, values, label| {
        let value: Vec<_> = columns
            .iter()
            .map(|&at| values[at].try_into().unwrap_or(i64::MAX))
            .collect();
        if value.iter().any(|&it| it != 0) {
            batch.sample.push(proto::Sample {
                location_id,
                value,
                label: Vec::from_iter(label),
            });
        }
        match batch.sample.len() {
            ..SAMPLES_AT_ONCE => Ok(()),
            _ => gzip.write_all(&std::mem::take(&mut batch).encode_to_vec()),
        }
    })?;
    gzip.write_all(&batch.encode_to_vec())?;
    gzip.write_all(&tables.builder.profile.encode_to_vec())?;
    gzip.try_finish()
}

const SAMPLES_AT_ONCE: usize = 4096;

/// Calls, samples, and what those come to in time or events.
type Values = [u64; 3];

struct Tables<'m, 'a> {
    model: &'m Samples<'a>,
    table: &'m Table,
    builder: Builder,
    /// By row and file: a function's lines may come from several.
    functions: FxHashMap<(Vertex, Option<&'m [u8]>), u64>,
    /// The location of each place.
    of_places: Vec<Option<u64>>,
    /// The location of each function's entry, and of each mark and cycle.
    of_vertices: FxHashMap<Vertex, u64>,
}

impl<'m> Tables<'m, '_> {
    /// Gives the positions of the [`Values`] that the profile has.
    fn add_header(&mut self) -> Vec<usize> {
        let model = self.model;
        // The last type is the one that pprof shows unless told.
        let types = [
            (!model.is_measured()).then_some(("calls", "count")),
            model.counts_samples().then_some(("samples", "count")),
            self.amount().map(|(kind, _)| kind),
        ];
        let period = self.amount().map_or(1, |(_, each)| each.round() as i64);
        let builder = &mut self.builder;
        for (kind, unit) in types.into_iter().flatten() {
            builder.add_sample_type((&sanitize(kind), unit));
        }
        if model.counts_samples() {
            builder.profile.period_type = builder.profile.sample_type.last().copied();
            builder.profile.period = period;
        }
        let is_of_target = model.observed.measure() == Measure::TargetTime;
        let comments = [
            Some(text::basis(model)),
            is_of_target.then_some(file::OF_A_TARGET),
            model.forced.as_deref(),
        ];
        for comment in comments.into_iter().flatten() {
            let comment = builder.string(&sanitize(comment));
            builder.profile.comment.push(comment);
        }
        for (_, module) in model.program.modules.iter() {
            builder.add_mapping(&sanitize(module.name()), &[], true);
        }
        (0..types.len()).filter(|&at| types[at].is_some()).collect()
    }

    /// The type of what a sample stands for, and how much of it.
    fn amount(&self) -> Option<((&'m str, &'m str), f64)> {
        let rate = self.model.known_rate()?;
        let kind = self
            .model
            .observed
            .recording()
            .map(|it| it.measure.pprof_name());
        match self.model.unit() {
            Unit::Seconds => {
                let kind = kind.filter(|_| self.model.observed.given_rate.is_none());
                Some(((kind.unwrap_or("cpu"), "nanoseconds"), 1e9 / rate))
            }
            Unit::Bytes => Some(((kind?, "bytes"), 1.0 / rate)),
            _ => Some(((kind?, "count"), 1.0 / rate)),
        }
    }

    fn for_each_sample(
        &mut self,
        mut take: impl FnMut(Vec<u64>, Values, Option<proto::Label>) -> io::Result<()>,
    ) -> io::Result<()> {
        let (model, each) = (self.model, self.amount().map_or(0.0, |(_, each)| each));
        let (leaves, threads): (Vec<_>, Vec<_>) = leaves(model).into_iter().unzip();
        let tracks = model.is_measured().then(|| model.tracks());
        let labels: Vec<_> = (tracks.iter().flatten())
            .map(|it| self.builder.text_label(file::THREAD, &sanitize(&it.label)))
            .collect();
        let paths = Paths::new(model, &leaves);
        let (mut count, mut amount) = (Rounding::default(), Rounding::default());
        for parcel in &paths.parcels {
            let leaf = &leaves[parcel.leaf];
            let mut stack =
                Vec::from_iter(self.location(leaf.node, leaf.spot.map(|spot| spot.place)));
            // The location of inlined code has the frames around it already.
            let is_call = |callee: NodeId| {
                !model.stacks.nodes[callee]
                    .function
                    .is_some_and(|it| it.is_inlined())
            };
            for link in paths.links(parcel).filter(|link| is_call(link.callee)) {
                stack.extend(self.location(link.caller, link.site));
            }
            take(
                stack,
                [
                    0,
                    count.next(parcel.samples()),
                    amount.next(parcel.samples() * each),
                ],
                labels.get(threads[parcel.leaf]).copied(),
            )?;
        }
        // A count of calls is a stack of two, so that its flat value is the callee's calls.
        for edge in &self.table.edges {
            let Some(calls) = edge.calls else {
                continue;
            };
            let caller = match edge.site {
                Some(site) => Some(self.of_place(site)),
                None => edge.caller.map(|row| self.of_vertex(Vertex::Function(row))),
            };
            let stack = [self.of_vertex(Vertex::Function(edge.callee))]
                .into_iter()
                .chain(caller);
            take(stack.collect(), [calls, 0, 0], None)?;
        }
        Ok(())
    }

    /// `None` for the root.
    fn location(&mut self, node: NodeId, place: Option<PlaceId>) -> Option<u64> {
        if let Some(place) = place {
            return Some(self.of_place(place));
        }
        let node = &self.model.stacks.nodes[node];
        let row = node.function.and_then(|it| self.table.row_of(it.routine));
        Some(
            self.of_vertex(
                row.map(Vertex::Function)
                    .or(node.cycle.map(Vertex::Cycle))?,
            ),
        )
    }

    fn of_place(&mut self, place: PlaceId) -> u64 {
        self.of_places[place].unwrap_or_else(|| {
            let (model, table) = (self.model, self.table);
            let frames = model.frames(place).rev();
            let frames = frames.filter_map(|frame| {
                Some((
                    Vertex::Function(table.row_of(frame.routine)?),
                    frame.line.as_ref(),
                ))
            });
            let address = model.places().address(place);
            let id = self.add_location(Some(address.module), address.offset, frames);
            *self.of_places[place].insert(id)
        })
    }

    fn of_vertex(&mut self, vertex: Vertex) -> u64 {
        self.of_vertices.get(&vertex).copied().unwrap_or_else(|| {
            let routine = self.row(vertex).map(|row| &*row.routine);
            let address = routine.map_or(0, |it| it.addresses.start);
            let frame = (vertex, routine.and_then(|it| it.start.as_ref()));
            let id = self.add_location(routine.and_then(|it| it.module), address, [frame]);
            self.of_vertices.insert(vertex, id);
            id
        })
    }

    /// `frames` go innermost first.
    fn add_location(
        &mut self,
        module: Option<ModuleId>,
        address: u64,
        frames: impl IntoIterator<Item = (Vertex, Option<&'m Line>)>,
    ) -> u64 {
        let lines = frames.into_iter().map(|(vertex, line)| proto::Line {
            function_id: self.function(vertex, line),
            line: line.map_or(0, |line| line.number.into()),
        });
        let lines = lines.collect();
        self.builder
            .add_location(module.map_or(0, mapping_of), address, lines)
    }

    fn function(&mut self, vertex: Vertex, line: Option<&'m Line>) -> u64 {
        let row = self.row(vertex);
        let start = row.and_then(Row::start);
        let line = line
            .or(start)
            .filter(|_| row.is_some_and(|row| row.id.is_some()));
        let key = (vertex, line.map(|line| &*line.path));
        *self.functions.entry(key).or_insert_with(|| {
            let name = match vertex {
                Vertex::Function(id) => self.table.rows[id].name.clone(),
                Vertex::Cycle(index) => text::cycle_name(index),
            };
            let symbol = row.map_or("", |row| &row.names().symbol);
            let path = line.map(Line::path_text).unwrap_or_default();
            let start = start.filter(|start| line.is_some_and(|line| line.path == start.path));
            let start_line = start.map_or(0, |start| start.number);
            self.builder.add_function(
                &sanitize(&name),
                &sanitize(symbol),
                &sanitize(&path),
                start_line,
            )
        })
    }

    fn row(&self, vertex: Vertex) -> Option<&'m Row> {
        match vertex {
            Vertex::Function(id) => Some(&self.table.rows[id]),
            Vertex::Cycle(_) => None,
        }
    }
}

fn mapping_of(module: ModuleId) -> u64 {
    u64::from(module.0) + 1
}

/// Each with its thread. By row, so that rounding costs no function a whole sample. The hits of a
/// line are one, since a bin names no exact address.
fn leaves(model: &Samples<'_>) -> Vec<(Hit, usize)> {
    let (mut leaves, mut positions) = (Vec::new(), FxHashMap::default());
    let mut add = |hit: &Hit, thread: usize, samples: f64| {
        let place = hit.spot.map(|spot| spot.place);
        let key = (
            hit.node,
            thread,
            place.filter(|_| model.is_measured()),
            place.map(|it| model.places().frames(it)),
        );
        let position = *positions.entry(key).or_insert_with(|| {
            leaves.push((hit.without_samples(), thread));
            leaves.len() - 1
        });
        leaves[position].0.samples += samples;
    };
    let hits = &model.stacks.hits;
    match model.is_measured() {
        true => model.for_each_occurrence(|it| add(&hits[it.hit], it.track, it.samples)),
        false => hits.iter().for_each(|hit| add(hit, 0, hit.samples)),
    }
    leaves.sort_by_key(|(hit, _)| (model.row_at(hit.node), hit.node));
    leaves
}
