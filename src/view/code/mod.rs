//! A function's source lines in reading order, each with its instructions and inlined calls.

mod instructions;
mod nest;
mod text;

use std::fmt;

use rustc_hash::FxHashMap;

use super::sources::SourceCache;
use crate::base::error::Error;
use crate::base::numbers::tidy;
use crate::image::decode::Decoder;
use crate::image::dwarf::Line;
use crate::image::{Image, SourceSearch};
use crate::model::sites::Through;
use crate::model::{RowId, Samples};
use crate::modules::{Address, Module, ModuleId};
use crate::program::FunctionRef;
use crate::program::places::{FrameOptions, Nature, Places};
use crate::stacks::Spot;
pub(crate) use instructions::AnnotatedInstruction;
use instructions::SampledSpot;
use nest::{InlineLevel, nest};

/// For an inlined function, all its copies together.
pub(crate) struct AnnotatedCode {
    pub row: RowId,
    /// Its own, and those of what was inlined into it. The lines at depth 0 add up to them.
    pub samples: f64,
    pub lines: Vec<SourceLine>,
    pub caveats: Vec<Caveat>,
}

/// The lines of a function that was inlined at a line follow that line, one level deeper.
#[derive(Debug, Clone, Default)]
pub(crate) struct SourceLine {
    /// 0 for the function's own lines.
    pub depth: usize,
    /// On the first line of an inlined function: its name.
    pub starts_inlined: Option<String>,
    /// The row of the inlined function whose line it is, if that has one.
    pub inlined_row: Option<RowId>,
    /// `None` holds the code that the debug information does not place.
    pub location: Option<Line>,
    pub text: Option<String>,
    /// Those of its instructions, and of all that was inlined at it.
    pub samples: f64,
    /// What goes through the calls that these make.
    pub through: Through,
    /// By address.
    pub instructions: Vec<AnnotatedInstruction>,
}

/// What the view lacks, or may have wrong. Its `Display` is a sentence for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Caveat {
    NoImage(String),
    NoLines,
    NoCode,
    NoDecoder(String),
    RawInstructions,
    ObjdumpFailed(Error),
    SourceNotFound(String),
    SourceIsNewer(String),
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoImage(name) => write!(f, "No instructions: {name} was not found; pass the \
                 file, or its folder, with --module."),
            Self::NoLines => f.write_str("No source lines: the image has no debug information for this code; build with -g, or give --debug-file."),
            Self::NoDecoder(machine) => write!(f, "No instructions: rgprof has no disassembler \
                 for {machine}, so only sampled addresses are shown; give the toolchain's \
                 objdump with --objdump."),
            Self::NoCode => f.write_str("No instructions: the image does not contain this code, \
                 so only sampled addresses are shown; pass the file that contains it with \
                 --module."),
            Self::RawInstructions => f.write_str("Some instructions are shown as their bytes, as the disassembler does not know them; give the toolchain's objdump with --objdump."),
            Self::ObjdumpFailed(error) => write!(f, "--objdump failed and was not used: {error}."),
            Self::SourceNotFound(path) => write!(f, "No source text: {path} was not found; give \
                 its folder with -I, or use --source-map OLD=NEW."),
            Self::SourceIsNewer(path) => write!(f, "{path} is newer than the image, so its lines may have moved; rebuild, or restore the source."),
        }
    }
}

impl AnnotatedCode {
    /// What goes through all its calls.
    pub fn through(&self) -> Through {
        let own_lines = self.lines.iter().filter(|line| line.depth == 0);
        own_lines.map(|line| line.through).sum()
    }

    /// The code of each of `rows`. Without `search`, no source text is read.
    pub fn of(model: &Samples<'_>, rows: &[RowId], search: Option<&SourceSearch>) -> Vec<Self> {
        let holders = holders(model);
        let mut symbols: Vec<_> = rows
            .iter()
            .flat_map(|&row| holders[row].iter().copied())
            .collect();
        symbols.sort_unstable();
        symbols.dedup();
        let listed = DecodedSymbols::new(model, &symbols);
        let mut sources = FxHashMap::default();

        let code = rows.iter().map(|&row| {
            let instructions = holders[row]
                .iter()
                .flat_map(|&holder| listed.of(model, holder, row));
            let lines = nest(instructions.collect());
            let mut code = Self {
                row,
                samples: tidy(
                    lines
                        .iter()
                        .filter(|line| line.depth == 0)
                        .map(|line| line.samples)
                        .sum(),
                ),
                lines,
                caveats: Vec::new(),
            };
            let Some(id) = model.rows[row].routine.module else {
                return code;
            };
            let module = &model.program.modules[id];
            code.caveats.extend(listed.caveat(module, id, &code));
            if let Some(search) = search {
                let image = module
                    .image
                    .as_ref()
                    .map_or(module.path.as_ref(), Image::path);
                code.add_text(
                    sources
                        .entry(id)
                        .or_insert_with(|| SourceCache::new(search, image)),
                );
            }
            code
        });
        code.collect()
    }
}

/// For each row, the symbols that hold its code: itself, or those in which it ran inlined.
pub(crate) fn holders(model: &Samples<'_>) -> Vec<Vec<FunctionRef>> {
    let mut holders = vec![Vec::new(); model.rows.len()];
    for function in model.stacks.nodes.iter().filter_map(|node| node.function) {
        if let (Some(row), Nature::Symbol(symbol)) = (
            model.row_of(function.routine),
            model.places().routines[function.holder].nature,
        ) {
            holders[row].push(symbol);
        }
    }
    for symbols in &mut holders {
        symbols.sort_unstable();
        symbols.dedup();
    }
    holders
}

/// The instructions of some symbols, each decoded once, with their frames.
struct DecodedSymbols {
    instructions: FxHashMap<FunctionRef, Vec<AnnotatedInstruction>>,
    places: Places,
    /// For each routine of `places`.
    rows: Vec<Option<RowId>>,
    failures: FxHashMap<ModuleId, Caveat>,
}

impl DecodedSymbols {
    /// `symbols` ascend.
    fn new(model: &Samples<'_>, symbols: &[FunctionRef]) -> Self {
        let sampled = sampled_by_symbol(model);
        let (mut instructions, mut failures) = (FxHashMap::default(), FxHashMap::default());
        let mut addresses = Vec::new();
        for symbols in symbols.chunk_by(|a, b| a.module == b.module) {
            let module = symbols[0].module;
            let (all, failure) = instructions::of(model, module, symbols, &sampled);
            failures.extend(failure.map(|it| (module, it)));
            for (&symbol, listed) in symbols.iter().zip(all) {
                addresses.extend(listed.iter().map(|it| Address {
                    module,
                    offset: it.address,
                }));
                instructions.insert(symbol, listed);
            }
        }
        let reading = FrameOptions {
            style: model.options.style,
            shows_inlined: true,
        };
        let places = Places::new(&model.program, addresses, reading);
        let inlined = model.ids().filter(|&id| model.rows[id].is_inlined());
        let known: FxHashMap<_, _> = inlined
            .map(|id| (model.rows[id].routine.identity(), id))
            .collect();
        let rows = places
            .routines
            .iter()
            .map(|routine| known.get(&routine.identity()).copied())
            .collect();
        drop(known);
        Self {
            instructions,
            places,
            rows,
            failures,
        }
    }

    /// Those of `holder` that belong to `row`, each with the way to it from that row's frame.
    fn of(
        &self,
        model: &Samples<'_>,
        holder: FunctionRef,
        row: RowId,
    ) -> impl Iterator<Item = (Vec<InlineLevel>, AnnotatedInstruction)> {
        self.instructions[&holder]
            .iter()
            .filter_map(move |instruction| {
                let address = Address {
                    module: holder.module,
                    offset: instruction.address,
                };
                let frames = self.places.frames(self.places.id(address));
                let first = match model.rows[row].is_inlined() {
                    true => frames
                        .iter()
                        .position(|frame| self.rows[frame.routine] == Some(row))?,
                    false => 0,
                };
                let way = frames[first..].iter().enumerate().map(|(depth, frame)| {
                    let name = self.places.routines[frame.routine]
                        .names
                        .shown(model.options.full_names);
                    InlineLevel {
                        function: if depth == 0 {
                            Default::default()
                        } else {
                            (name.to_owned(), self.rows[frame.routine])
                        },
                        location: frame.line.clone(),
                    }
                });
                Some((way.collect(), instruction.clone()))
            })
    }

    fn caveat(&self, module: &Module, id: ModuleId, code: &AnnotatedCode) -> Vec<Caveat> {
        let Some(image) = &module.image else {
            return vec![Caveat::NoImage(module.name().to_owned())];
        };
        let lacks_lines = code.lines.iter().all(|line| line.location.is_none());
        let all = || code.lines.iter().flat_map(|line| &line.instructions);
        let undecoded = all().find(|it| it.mnemonic.is_empty());
        let why_undecoded = undecoded.and_then(|it| match image.bytes_at(it.address..u64::MAX) {
            [] => Some(Caveat::NoCode),
            _ if Decoder::new(image).is_some() => None,
            _ => Some(Caveat::NoDecoder(format!("{:?}", image.machine()))),
        });
        let caveats = [
            (lacks_lines && why_undecoded != Some(Caveat::NoCode)).then_some(Caveat::NoLines),
            why_undecoded,
            all().any(|it| it.is_raw).then_some(Caveat::RawInstructions),
            self.failures.get(&id).cloned(),
        ];
        caveats.into_iter().flatten().collect()
    }
}

/// Each list is in order of address.
fn sampled_by_symbol(model: &Samples<'_>) -> FxHashMap<FunctionRef, Vec<SampledSpot>> {
    let hits = model
        .stacks
        .hits
        .iter()
        .filter_map(|hit| Some((hit.spot?, hit.samples, None)));
    let calls = model
        .outgoing()
        .iter()
        .map(|&it| (Spot::at(it.site), 0.0, Some(it)));
    let mut spots: Vec<_> = hits.chain(calls).collect();
    spots.sort_by_key(|(spot, ..)| (spot.place, spot.size));
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for same in spots.chunk_by(|(a, ..), (b, ..)| (a.place, a.size) == (b.place, b.size)) {
        let (spot, start) = (same[0].0, model.places().address(same[0].0.place));
        let sampled = SampledSpot {
            addresses: start.offset..start.offset.saturating_add(spot.size),
            spot,
            samples: same.iter().map(|it| it.1).sum(),
            calls: same.iter().filter_map(|it| it.2).collect(),
        };
        all.entry(model.program.symbol_at(start))
            .or_default()
            .push(sampled);
    }
    all
}
