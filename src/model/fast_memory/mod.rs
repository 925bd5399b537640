//! Which functions gain most for each byte of fast memory, and which of them fit into a budget.

mod busy;
mod footprint;
mod packing;
mod remarks;
mod sections;
mod startup;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Row, Samples};
use crate::base::numbers::tidy;
use crate::image::arch::FarCall;
use crate::image::known_symbols::{Feature, behind_veneer};
use crate::modules::ModuleId;
use crate::program::places::Nature;
use crate::program::table::{FunctionId, Kind};
use crate::program::{FunctionRef, ModuleCode};
use crate::stacks::bounds::Bounds;
use packing::{Item, Region};
pub(crate) use sections::SECTION_PREFIXES;
use sections::{Group, Ownership, Sections};
use startup::Startup;

pub(crate) struct FastMemory {
    /// What the shares are of: the samples that are neither idle, waiting nor the profiler's.
    pub busy_samples: f64,
    /// By samples for each byte, descending.
    pub ranking: Vec<Candidate>,
    /// Hottest first.
    pub left_out: Vec<LeftOut>,
    /// `None` without a budget.
    pub choice: Option<Choice>,
    /// The function that must not start before the region is filled. `None` if none was found.
    pub program_start: Option<String>,
    /// Whether the calls in this machine's code could be read.
    knows_calls: bool,
}

/// A function, with all others that the same names of sections move.
pub(crate) struct Candidate {
    /// That of the hottest.
    pub name: String,
    /// What their sections may be named after. A linker script can hold each as it is.
    pub symbols: Vec<String>,
    pub samples: f64,
    /// The most that it takes, with a veneer for each function that it calls.
    pub bytes: u64,
    /// The most that it and all before it take together. They share veneers.
    pub running_bytes: u64,
    pub running_samples: f64,
    /// Otherwise it may have no section of its own, and then it stays where it is.
    pub section_is_known: bool,
    pub is_chosen: bool,
}

pub(crate) struct Choice {
    pub budget: u64,
    /// The most that the chosen functions take.
    pub bytes: u64,
    /// The least is of those whose sections are known.
    pub samples: Bounds,
}

/// Busy code that cannot be moved.
pub(crate) struct LeftOut {
    pub name: String,
    pub samples: f64,
    pub reason: Obstacle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Obstacle {
    /// It has no section of its own.
    SharedSection,
    /// The same for assembly code, which no flag of the compiler changes.
    Assembly,
    /// It may run before the region is filled.
    Startup,
    /// It is at one end of a branch in assembly code that the linker cannot lengthen.
    ShortBranch,
    /// No line of a script can name its section alone.
    Name,
    /// It is in another module or in ROM, or is a veneer, or has no symbol.
    NotInImage,
}

impl Samples<'_> {
    /// `None` unless the main image is an ELF file with symbols. A program for an operating system
    /// seldom has fast memory, and gets an answer only with a budget.
    pub fn fast_memory(&self) -> Option<&FastMemory> {
        let find = || {
            let code = self.program.code(ModuleId::MAIN)?;
            let image = code.table.image;
            let is_firmware =
                !image.known_symbols().has(Feature::Libc) && image.needed_libraries().is_empty();
            let is_wanted = is_firmware || self.options.budget.is_some();
            (is_wanted && !image.is_coff()).then(|| FastMemory::new(self, code))
        };
        self.fast_memory.get_or_init(find).as_ref()
    }
}

/// A group that can be moved, under the name of its hottest function.
struct Movable {
    name: String,
    samples: f64,
    group: Group,
}

impl FastMemory {
    fn new(model: &Samples<'_>, code: &ModuleCode<'_>) -> Self {
        let symbols = model.by_symbol();
        let busy = busy::rows(model, &symbols);
        let startup = Startup::of(code);
        let (mut movable, left_out) = sort_out(&busy, code, &startup);
        movable.retain(|it| it.samples >= model.min_samples(0.0));

        let measure = |it: Movable| (footprint::of(&it.group, it.samples, &code.table), it);
        let mut ranked: Vec<_> = movable.into_iter().map(measure).collect();
        let far_call = code.table.image.arch().far_call();
        let density = |item: &Item| item.samples / item.bytes_alone(far_call) as f64;
        ranked.sort_by(|(a, _), (b, _)| density(b).total_cmp(&density(a)));
        let (items, movable): (Vec<_>, Vec<_>) = ranked.into_iter().unzip();

        let mut ranking = ranking(movable, &items, far_call);
        Self {
            busy_samples: tidy(busy.iter().fold(0.0, |sum, (_, samples)| sum + samples)),
            choice: (model.options.budget)
                .map(|budget| choose(&mut ranking, &items, budget, far_call)),
            ranking,
            left_out,
            program_start: startup.program_start,
            knows_calls: startup.knows_calls,
        }
    }

    pub fn chosen(&self) -> impl Iterator<Item = &Candidate> {
        self.ranking.iter().filter(|it| it.is_chosen)
    }
}

/// Divides the `busy` rows, which come hottest first, into those that can be moved and the others.
fn sort_out(
    busy: &[(&Row, f64)],
    code: &ModuleCode<'_>,
    startup: &Startup,
) -> (Vec<Movable>, Vec<LeftOut>) {
    let (mut sections, pinned) = (Sections::new(code), footprint::pinned(code));
    let mut movable = Vec::<Movable>::new();
    // For each function of a group that was met: the group's place in `movable`, or its obstacle.
    let mut known = FxHashMap::<u64, Result<usize, Obstacle>>::default();
    let mut place = |row: &Row, samples: f64| {
        let address = code.table[function_of(row, code).ok_or(Obstacle::NotInImage)?].address;
        if !known.contains_key(&address) {
            let shared = || match code.debug.is_assembly(address) {
                true => Obstacle::Assembly,
                false => Obstacle::SharedSection,
            };
            let group = sections.group(address).ok_or_else(shared)?;
            let outcome = obstacle(&group, startup, &pinned).map_or(Ok(movable.len()), Err);
            known.extend(group.members.iter().map(|it| (it.start, outcome)));
            movable.extend(outcome.is_ok().then(|| Movable {
                name: row.name.clone(),
                samples: 0.0,
                group,
            }));
        }
        known[&address].map(|at| movable[at].samples += samples)
    };
    let left_out = busy.iter().filter_map(|&(row, samples)| {
        place(row, samples).err().map(|reason| LeftOut {
            name: row.name.clone(),
            samples,
            reason,
        })
    });
    let left_out = left_out.collect();
    (movable, left_out)
}

/// `None` unless the row is of a function that was linked into the main image from an object file.
fn function_of(row: &Row, code: &ModuleCode<'_>) -> Option<FunctionId> {
    let Nature::Symbol(FunctionRef {
        module: ModuleId::MAIN,
        function: id,
    }) = row.routine.nature
    else {
        return None;
    };
    let function = &code.table[id];
    let is_linked = function.kind == Kind::Function
        && behind_veneer(&function.name).is_none()
        && code.table.image.is_code_at(function.address);
    is_linked.then_some(id)
}

fn obstacle(group: &Group, startup: &Startup, pinned: &FxHashSet<u64>) -> Option<Obstacle> {
    let has_any = |set: &FxHashSet<u64>| group.members.iter().any(|it| set.contains(&it.start));
    match group.symbols {
        _ if has_any(&startup.functions) => Some(Obstacle::Startup),
        _ if has_any(pinned) => Some(Obstacle::ShortBranch),
        None => Some(Obstacle::Name),
        Some(_) => None,
    }
}

fn ranking(movable: Vec<Movable>, items: &[Item], far_call: FarCall) -> Vec<Candidate> {
    let mut all = Region::new(far_call);
    let candidates = movable.into_iter().zip(items).map(|(it, item)| {
        all.add(item);
        Candidate {
            name: it.name,
            symbols: it.group.symbols.unwrap_or_default(),
            samples: tidy(it.samples),
            bytes: item.bytes_alone(far_call),
            running_bytes: all.bytes(),
            running_samples: tidy(all.samples),
            section_is_known: it.group.ownership == Ownership::Own,
            is_chosen: false,
        }
    });
    candidates.collect()
}

fn choose(ranking: &mut [Candidate], items: &[Item], budget: u64, far_call: FarCall) -> Choice {
    let (region, chosen) = packing::fill(items, budget, far_call);
    let mut least = 0.0;
    for at in chosen {
        ranking[at].is_chosen = true;
        if ranking[at].section_is_known {
            least += ranking[at].samples;
        }
    }
    Choice {
        budget,
        bytes: region.bytes(),
        samples: Bounds {
            least: tidy(least),
            most: tidy(region.samples),
        },
    }
}
