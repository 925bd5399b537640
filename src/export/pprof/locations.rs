//! The pprof location of each place, function and cycle, added when a sample first needs it.

use rustc_hash::FxHashMap;

use crate::export::text::sanitize;
use crate::image::dwarf::Line;
use crate::model::tree::Label;
use crate::model::{CostTable, Row, Samples, Vertex};
use crate::modules::ModuleId;
use crate::program::places::PlaceId;
use crate::recording::pprof::{PprofFunction, PprofTables};
use crate::recording::proto;
use crate::stacks::NodeId;

/// A function is known by its vertex and its file, since a row's lines may come from several files.
pub(super) type ExportTables<'m> = PprofTables<(Vertex, Option<&'m [u8]>)>;

pub(super) struct LocationIds<'m, 'a> {
    pub tables: ExportTables<'m>,
    model: &'m Samples<'a>,
    /// The model's table, with the rows under `--min-percent` folded into one.
    table: &'m CostTable,
    /// The mapping of each module.
    mappings: Vec<u64>,
    /// The location of each place.
    of_places: Vec<Option<u64>>,
    /// The location of each function's entry, and of each mark and cycle.
    of_vertices: FxHashMap<Vertex, u64>,
}

impl<'m, 'a> LocationIds<'m, 'a> {
    pub fn new(model: &'m Samples<'a>, table: &'m CostTable, mut tables: ExportTables<'m>) -> Self {
        let mappings = (model.program.modules.iter())
            .map(|(_, module)| tables.add_mapping(&sanitize(module.name()), &[], true))
            .collect();
        Self {
            tables,
            model,
            table,
            mappings,
            of_places: vec![None; model.places().len()],
            of_vertices: FxHashMap::default(),
        }
    }

    /// The location of `place` if there is one, or else of the node itself. The root has none.
    pub fn of_node(&mut self, node: NodeId, place: Option<PlaceId>) -> Option<u64> {
        if let Some(place) = place {
            return Some(self.of_place(place));
        }
        let node = &self.model.stacks.nodes[node];
        let row = node.function.and_then(|it| self.table.row_of(it.routine));
        let vertex = row.map(Vertex::Function).or(node.cycle.map(Vertex::Cycle));
        Some(self.of_vertex(vertex?))
    }

    pub fn of_place(&mut self, place: PlaceId) -> u64 {
        self.of_places[place].unwrap_or_else(|| {
            let (model, table) = (self.model, self.table);
            let frames = model.frames(place).rev().filter_map(|frame| {
                let row = table.row_of(frame.routine)?;
                Some((Vertex::Function(row), frame.line.as_ref()))
            });
            let address = model.places().address(place);
            // The row of the folded functions is in no module, and must stay one row when it is read.
            let holder = table.row_of(model.places().holder(place));
            let is_folded = holder.is_some_and(|row| table.rows[row].id.is_none());
            let module = Some(address.module).filter(|_| !is_folded);
            let id = self.add(module, address.offset, frames);
            *self.of_places[place].insert(id)
        })
    }

    pub fn of_vertex(&mut self, vertex: Vertex) -> u64 {
        self.of_vertices.get(&vertex).copied().unwrap_or_else(|| {
            let routine = self.row(vertex).map(|row| &*row.routine);
            let address = routine.map_or(0, |it| it.addresses.start);
            let frame = (vertex, routine.and_then(|it| it.start.as_ref()));
            let id = self.add(routine.and_then(|it| it.module), address, [frame]);
            self.of_vertices.insert(vertex, id);
            id
        })
    }

    /// `frames` go innermost first.
    fn add(
        &mut self,
        module: Option<ModuleId>,
        address: u64,
        frames: impl IntoIterator<Item = (Vertex, Option<&'m Line>)>,
    ) -> u64 {
        let lines = (frames.into_iter())
            .map(|(vertex, line)| self.line(vertex, line))
            .collect();
        let mapping = module.map_or(0, |id| self.mappings[id]);
        self.tables.add_location(mapping, address, lines)
    }

    fn line(&mut self, vertex: Vertex, line: Option<&'m Line>) -> proto::Line {
        let number = line.map_or(0, |line| line.number);
        let row = self.row(vertex);
        let start = row.and_then(Row::start);
        // Neither a cycle nor the row of the folded functions has a file.
        let has_file = row.is_some_and(|row| row.id.is_some());
        let line = line.or(start).filter(|_| has_file);
        let path = line.map(|line| &*line.path);
        self.tables.line((vertex, path), number, || {
            let start = start.filter(|start| path == Some(&*start.path));
            PprofFunction {
                name: sanitize(&Label::Vertex(vertex).name(self.table)).into_owned(),
                symbol: row.map_or_else(String::new, |row| portable_symbol(self.model, row)),
                path: sanitize(&line.map(Line::path_text).unwrap_or_default()).into_owned(),
                start_line: start.map_or(0, |start| start.number),
            }
        })
    }

    fn row(&self, vertex: Vertex) -> Option<&'m Row> {
        match vertex {
            Vertex::Function(id) => Some(&self.table.rows[id]),
            Vertex::Cycle(_) => None,
        }
    }
}

/// The symbol without the underscore that some targets put before each, which only the image tells.
fn portable_symbol(model: &Samples<'_>, row: &Row) -> String {
    let symbol = row.names().symbol.as_bytes();
    let module = row.routine.module.filter(|_| !row.routine.is_inlined());
    let image = module.and_then(|id| model.program.modules[id].image.as_ref());
    let symbol = image.map_or(symbol, |it| it.without_prefix(symbol));
    sanitize(&String::from_utf8_lossy(symbol)).into_owned()
}
