//! A function's source lines in reading order, each with its instructions and inlined calls.

mod instructions;

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::lines::paths;
use super::names::Names;
use super::sources::{SourceFile, Sources};
use super::{Model, RowId};
use crate::SourceSearch;
use crate::demangle::Demangler;
use crate::image::decode::Decoder;
use crate::image::dwarf::{DebugInfo, Reading};
use crate::image::frames::Frames;
pub(crate) use instructions::Instruction;

/// Up to this many lines without code are shown between two that have some.
const LONGEST_GAP: u32 = 12;

pub(crate) struct Code {
    pub row: RowId,
    /// The samples of the lines at depth 0 add up to the row's self samples.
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
    /// Path and number. `None` holds the code that the debug information does not place.
    pub location: Option<(String, u32)>,
    pub text: Option<String>,
    /// Those of its instructions, and of all that was inlined at it.
    pub samples: f64,
    /// By address.
    pub instructions: Vec<Instruction>,
}

/// What the view lacks, or may have wrong. Its `Display` is a sentence for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Caveat {
    NoLines,
    NoDecoder(String),
    SourceNotFound(String),
    SourceIsNewer(String),
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLines => f.write_str("No source lines: the image has no debug information for this code; build with -g, or give --debug-file."),
            Self::NoDecoder(machine) => write!(f, "No instructions: there is no decoder for {machine}, so sampled addresses stand in."),
            Self::SourceNotFound(path) => write!(f, "No source text: {path} was not found; name its folder with -I, or give --source-map OLD=NEW."),
            Self::SourceIsNewer(path) => write!(f, "{path} is newer than the image, so its lines may have moved; rebuild, or restore the source."),
        }
    }
}

/// One level of the way to an instruction. The order is that in which they are shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    /// The function that was inlined at the step before; empty at the first.
    function: String,
    location: Option<(String, u32)>,
}

impl Code {
    /// The code of each of `rows`. Without `search`, no source text is read.
    pub fn of(model: &Model<'_>, rows: &[RowId], search: Option<&SourceSearch>) -> Vec<Self> {
        let image = model.analysis.image;
        let decoder = Decoder::new(image);
        let code = rows.iter();
        let code: Vec<_> =
            (code.map(|&id| instructions::of(model, decoder.as_ref(), id))).collect();
        let addresses: Vec<_> = code.iter().flatten().map(|it| it.address).collect();
        let (files, locations) = DebugInfo::new(image, Reading::Precise).locate(&addresses);
        let (paths, mut locations) = (paths(&files), locations.into_iter());
        let mut inlining = Inlining::new(model);
        let mut sources = search.map(|search| Sources::new(search, image.path()));

        let code = rows.iter().zip(code).map(|(&row, instructions)| {
            let placed = instructions.into_iter().zip(&mut locations);
            let placed = placed.map(|(instruction, at)| {
                let at = at.map(|at| (paths[at.file as usize].clone(), at.line.get()));
                (inlining.way_to(instruction.address, at), instruction)
            });
            let mut code = Self {
                row,
                lines: nest(placed.collect()),
                caveats: Vec::new(),
            };
            if code.lines.iter().all(|line| line.location.is_none()) {
                code.caveats.push(Caveat::NoLines);
            }
            if decoder.is_none() {
                (code.caveats).push(Caveat::NoDecoder(format!("{:?}", image.machine())));
            }
            if let Some(sources) = &mut sources {
                code.add_text(sources);
            }
            code
        });
        code.collect()
    }

    /// Reads each line's text, and adds the lines without code between them.
    fn add_text(&mut self, sources: &mut Sources<'_>) {
        // The latest line at each depth.
        let mut latest: Vec<Option<(String, u32)>> = Vec::new();
        for mut line in std::mem::take(&mut self.lines) {
            latest.resize(line.depth + 1, None);
            let before = std::mem::replace(&mut latest[line.depth], line.location.clone());
            if let Some((path, number)) = &line.location {
                let file = sources.get(path);
                let caveat = match file {
                    None => Some(Caveat::SourceNotFound(path.clone())),
                    Some(file) => {
                        (file.is_newer_than_image).then(|| Caveat::SourceIsNewer(path.clone()))
                    }
                };
                (self.caveats).extend(caveat.filter(|caveat| !self.caveats.contains(caveat)));
                let heading = file
                    .filter(|_| self.lines.is_empty())
                    .and_then(|file| heading(file, *number));
                let gap = before
                    .filter(|before| before.0 == *path && line.starts_inlined.is_none())
                    .map(|(_, before)| before.saturating_add(1)..*number)
                    .filter(|gap| gap.len() as u32 <= LONGEST_GAP)
                    .or(heading);
                self.lines
                    .extend(gap.into_iter().flatten().filter_map(|number| {
                        Some(SourceLine {
                            depth: line.depth,
                            location: Some((path.clone(), number)),
                            text: Some(file?.line(number)?),
                            ..SourceLine::default()
                        })
                    }));
                line.text = file.and_then(|file| file.line(*number));
            }
            self.lines.push(line);
        }
    }
}

/// A function's code starts at its opening brace. If that stands alone, its signature is above.
fn heading(file: &SourceFile, first: u32) -> Option<Range<u32>> {
    const LONGEST_HEADING: u32 = 6;
    file.line(first)
        .filter(|text| text.trim_start().starts_with('{'))?;
    let is_part = |&number: &u32| {
        file.line(number).is_some_and(|text| {
            !text.trim().is_empty() && !text.trim_end().ends_with([';', '}', '/'])
        })
    };
    Some(
        (first.saturating_sub(LONGEST_HEADING)..first)
            .rev()
            .take_while(is_part)
            .last()?..first,
    )
}

/// Names the functions that were inlined at an address.
pub(crate) struct Inlining<'m> {
    model: &'m Model<'m>,
    frames: Frames<'m>,
    demangler: Demangler,
    names: FxHashMap<&'m [u8], String>,
}

impl<'m> Inlining<'m> {
    pub fn new(model: &'m Model<'m>) -> Self {
        Self {
            model,
            frames: Frames::new(model.analysis.image),
            demangler: Demangler::new(model.options.style),
            names: FxHashMap::default(),
        }
    }

    /// The inlined function whose own line is at `address`.
    pub fn innermost(&mut self, address: u64) -> Option<String> {
        let call = self.frames.inlined_at(address).pop()?;
        Some(self.name(call.callee))
    }

    fn way_to(&mut self, address: u64, location: Option<(String, u32)>) -> Vec<Step> {
        let (mut way, mut function) = (Vec::new(), String::new());
        for call in self.frames.inlined_at(address) {
            way.push(Step {
                function: std::mem::replace(&mut function, self.name(call.callee)),
                location: call.site,
            });
        }
        way.push(Step { function, location });
        way
    }

    fn name(&mut self, raw: &'m [u8]) -> String {
        let spell = || {
            let names = Names::new(&mut self.demangler, raw, raw);
            names.shown(self.model.options).to_owned()
        };
        self.names.entry(raw).or_insert_with(spell).clone()
    }
}

/// Gathers instructions, given by address, under their lines. Code without a line comes last.
fn nest(mut placed: Vec<(Vec<Step>, Instruction)>) -> Vec<SourceLine> {
    let path_of = |step: &Step| step.location.as_ref().map(|(path, _)| path.clone());
    let home = placed.first().and_then(|(way, _)| path_of(way.first()?));
    let rank = |way: &[Step]| match way.first().and_then(|step| step.location.as_ref()) {
        Some((path, _)) => u8::from(Some(path) != home.as_ref()),
        None => 2,
    };
    placed.sort_by(|(a, _), (b, _)| (rank(a), a).cmp(&(rank(b), b)));

    let mut lines: Vec<SourceLine> = Vec::new();
    // The way to the latest instruction, with the place of each step in `lines`.
    let mut open: Vec<(Step, usize)> = Vec::new();
    for (way, instruction) in placed {
        let common = open
            .iter()
            .zip(&way)
            .take_while(|(a, b)| a.0 == **b)
            .count();
        let mut sibling = open.drain(common..).next().map(|(step, _)| step.function);
        for step in way.into_iter().skip(common) {
            let is_first = sibling.take().as_ref() != Some(&step.function) && !open.is_empty();
            lines.push(SourceLine {
                depth: open.len(),
                starts_inlined: is_first.then(|| step.function.clone()),
                location: step.location.clone(),
                ..SourceLine::default()
            });
            open.push((step, lines.len() - 1));
        }
        for &(_, line) in &open {
            lines[line].samples += instruction.samples;
        }
        if let Some(&(_, line)) = open.last() {
            add_instruction(&mut lines[line].instructions, instruction);
        }
    }
    lines
}

/// Of undecoded bytes only the sampled ones are kept, joined into runs.
fn add_instruction(list: &mut Vec<Instruction>, next: Instruction) {
    let continues = |last: &&mut Instruction| {
        last.mnemonic.is_empty()
            && last.address + last.size == next.address
            && (last.samples / last.size as f64 - next.samples / next.size as f64).abs() < 1e-9
    };
    if !next.mnemonic.is_empty() {
        list.push(next);
    } else if let Some(last) = list.last_mut().filter(continues) {
        (last.size, last.samples) = (last.size + next.size, last.samples + next.samples);
    } else if next.samples > 0.0 {
        list.push(next);
    }
}
