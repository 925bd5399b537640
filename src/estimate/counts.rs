//! The bins and arcs of `gmon.out` profiles, put at places in the program.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bins::Bins;
use super::dumps::Dumps;
use super::inferred;
use crate::base::graph::Groups;
use crate::base::lookup;
use crate::base::numbers::add_up;
use crate::gmon::{self, Profile};
use crate::modules::{Address, ModuleId};
use crate::precise;
use crate::program::places::{FrameOptions, PlaceId, Places, RoutineId};
use crate::program::table::{Call, FunctionId, FunctionTable, Kind};
use crate::program::{ModuleCode, Program};
use crate::stacks::Spot;

/// The calls from one place to one function.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PlacedArc {
    /// `None` for a caller outside the program.
    pub site: Option<PlaceId>,
    pub callee: RoutineId,
    /// `None` if they were not counted, or in another dump.
    pub calls: Option<u64>,
    /// What the callee's time is shared by.
    pub weight: f64,
    /// The code has no other way to the callee.
    pub is_inferred: bool,
    pub part: Part,
}

/// A profiler may count the calls of neighbouring sites together. Each then gets an even part.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part {
    position: u32,
    sites: u32,
}

/// All that is the same in every dump.
pub(crate) struct Counts<'a> {
    dumps: &'a Dumps,
    pub spots: Vec<Spot>,
    bins: Bins,
    /// With the counts of the sum. Those that were inferred come last.
    pub arcs: Vec<PlacedArc>,
    /// Of the counted arcs among the dumps.
    numbers: Vec<Option<usize>>,
    /// Positions in `arcs`.
    by_callee: Groups<u32>,
    /// What a sample at one hertz weighs, if the dumps' rates differ.
    mean_rate: Option<f64>,
}

/// A [`PlacedArc`] before its addresses have places.
pub(super) struct Ends {
    pub site: Option<Address>,
    pub callee: Address,
    pub count: u64,
    pub part: Part,
}

impl Part {
    pub const WHOLE: Self = Self {
        position: 0,
        sites: 1,
    };

    pub fn is_shared(self) -> bool {
        self.sites > 1
    }

    /// Its part of `count`, in whole calls that add up. `None` if it is left without one.
    fn calls(self, count: u64) -> Option<u64> {
        let [position, sites] = [self.position, self.sites].map(u64::from);
        let calls = count / sites + u64::from(position < count % sites);
        (calls > 0 || position == 0).then_some(calls)
    }

    fn weight(self, count: u64) -> f64 {
        count as f64 / f64::from(self.sites)
    }
}

impl Ends {
    fn addresses(&self) -> impl Iterator<Item = Address> {
        self.site.into_iter().chain([self.callee])
    }
}

impl<'a> Counts<'a> {
    /// `main` is the code that wrote the profiles. With `has_given_rate`, all samples weigh alike.
    pub fn new(
        program: &Program<'_>,
        main: &ModuleCode<'_>,
        dumps: &'a Dumps,
        admits: &dyn Fn(&Call) -> bool,
        reading: FrameOptions,
        has_given_rate: bool,
    ) -> (Self, Places) {
        let bins = Bins::new(program, main, dumps);
        let (counted, numbers) = ends(program, main, dumps, admits);
        let mut addresses: Vec<_> = counted.iter().flat_map(Ends::addresses).collect();
        addresses.sort_unstable();
        addresses.dedup();
        let inferred = inferred::calls(main, bins.starts(), addresses.iter().copied());
        addresses.extend(inferred.iter().flat_map(Ends::addresses));
        addresses.extend(bins.starts());
        let places = Places::new(program, addresses, reading);

        let all_ends = || counted.iter().chain(&inferred);
        let callees = lookup::in_order(all_ends().map(|ends| ends.callee), |entry| {
            places.holder(places.id(entry))
        });
        let arcs = all_ends().zip(&callees).enumerate();
        let arcs = arcs.map(|(at, (ends, &callee))| {
            let is_inferred = at >= counted.len();
            PlacedArc {
                site: ends.site.map(|site| places.id(site)),
                callee,
                calls: ends.part.calls(ends.count).filter(|_| !is_inferred),
                weight: ends.part.weight(ends.count),
                is_inferred,
                part: ends.part,
            }
        });
        let positions = callees.iter().map(|callee| callee.index()).zip(0..);
        let counts = Self {
            dumps,
            spots: bins.spots(&places),
            bins,
            by_callee: Groups::new(places.routines.len(), positions),
            arcs: arcs.collect(),
            numbers,
            mean_rate: dumps
                .rate()
                .filter(|_| dumps.has_mixed_rates() && !has_given_rate),
        };
        (counts, places)
    }

    /// The sum's samples, shared out among the main image's functions.
    pub fn shares(&self) -> &[precise::Share] {
        &self.bins.shares
    }

    /// What each dump is called.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.dumps.list.iter().map(|dump| dump.label.as_str())
    }

    /// The numbers of the dumps that are kept apart from the sum.
    pub fn dumps(&self) -> Range<usize> {
        0..Some(self.dumps.list.len())
            .filter(|&count| count > 1)
            .unwrap_or(0)
    }

    /// For each spot, in one dump or in all.
    pub fn samples(&self, dump: Option<usize>) -> Vec<f64> {
        match (dump, self.mean_rate) {
            (None, None) => self.bins.samples_of_sum(),
            (None, Some(_)) => add_up(
                self.spots.len(),
                self.dumps().map(|dump| self.samples(Some(dump))),
            ),
            (Some(dump), mean) => {
                let rate = self.dumps.list[dump].rate;
                let weight = mean.zip(rate).map_or(1.0, |(mean, rate)| mean / rate);
                self.bins.samples_of(
                    self.dumps
                        .samples(dump)
                        .map(|(bin, samples)| (bin, samples * weight)),
                )
            }
        }
    }

    /// The arcs of one dump, which has these `samples`. What ran in it without being called in it
    /// keeps the callers that it has in the sum.
    pub fn arcs_of(&self, dump: usize, samples: &[f64], places: &Places) -> Vec<PlacedArc> {
        let mut counts = self.dumps.calls(dump);
        let numbered = self.arcs.iter().zip(&self.numbers);
        let arcs = numbered.filter_map(|(&arc, &number)| {
            let count = counts[number?];
            // Several arcs of the sum may have one number, and only the first gets the calls.
            if arc.part.position + 1 == arc.part.sites {
                counts[number?] = 0;
            }
            (count > 0).then_some(PlacedArc {
                calls: arc.part.calls(count),
                weight: arc.part.weight(count),
                ..arc
            })
        });
        let mut arcs: Vec<_> = arcs.collect();
        let mut is_called = vec![false; places.routines.len()];
        arcs.iter().for_each(|arc| {
            is_called[arc.callee] |= arc.site.map(|site| places.holder(site)) != Some(arc.callee)
        });
        let sampled = self
            .spots
            .iter()
            .zip(samples)
            .filter(|(_, samples)| **samples > 0.0);
        let mut running: Vec<_> = sampled
            .map(|(spot, _)| spot.place)
            .chain(arcs.iter().filter_map(|arc| arc.site))
            .collect();
        while let Some(function) = running.pop().map(|place| places.holder(place)) {
            if std::mem::replace(&mut is_called[function], true) {
                continue;
            }
            for &at in self.by_callee.of(function.index()) {
                let arc = self.arcs[at as usize];
                running.extend(arc.site);
                arcs.push(PlacedArc { calls: None, ..arc });
            }
        }
        arcs
    }
}

/// Those of the arcs that are admitted, with their numbers among the dumps.
fn ends(
    program: &Program<'_>,
    main: &ModuleCode<'_>,
    dumps: &Dumps,
    admits: &dyn Fn(&Call) -> bool,
) -> (Vec<Ends>, Vec<Option<usize>>) {
    let (table, mut elsewhere) = (&main.table, sites_in_modules(program, &dumps.sum));
    let calls = precise::calls_with_sites(table, &dumps.sum)
        .into_iter()
        .zip(&dumps.sum.arcs)
        .enumerate();
    let ends = calls
        .filter_map(|(at, (call, arc))| Some((at, call.filter(|it| admits(&it.0))?, arc)))
        .flat_map(|(at, (call, sites), arc)| {
            let callee = in_module(program, table.image.arch().code_address(arc.to));
            let callee = callee.unwrap_or(in_main(entry_of(table, call.callee)));
            let sites =
                (elsewhere.remove(&at)).unwrap_or_else(|| sites.into_iter().map(in_main).collect());
            let (count, number, parts) =
                (arc.count, dumps.arc_number(arc), sites.len().max(1) as u32);
            (0..parts).map(move |position| {
                let (site, part) = (
                    sites.get(position as usize).copied(),
                    Part {
                        position,
                        sites: parts,
                    },
                );
                (
                    Ends {
                        site,
                        callee,
                        count,
                        part,
                    },
                    number,
                )
            })
        });
    ends.unzip()
}

/// The sites of the arcs that start in another image than the main one, by their positions.
fn sites_in_modules(program: &Program<'_>, profile: &Profile) -> FxHashMap<usize, Vec<Address>> {
    let mut sites = FxHashMap::default();
    for (module, found) in program.modules.iter().skip(1) {
        let is_from_it = |&(_, arc): &(usize, &gmon::Arc)| {
            arc.from != 0 && in_module(program, arc.from).is_some_and(|it| it.module == module)
        };
        let (positions, arcs): (Vec<_>, _) = profile
            .arcs
            .iter()
            .enumerate()
            .filter(is_from_it)
            .map(|(at, arc)| (at, *arc))
            .unzip();
        let Some(code) = program.code(module) else {
            continue;
        };
        let mut own = Profile {
            arcs,
            ..profile.clone()
        };
        own.shift(
            found
                .bias
                .wrapping_sub(program.modules[ModuleId::MAIN].bias),
        );
        let calls = positions
            .into_iter()
            .zip(precise::calls_with_sites(&code.table, &own));
        sites.extend(calls.filter_map(|(at, call)| {
            let (_, offsets) = call.filter(|it| !it.1.is_empty())?;
            Some((
                at,
                offsets
                    .into_iter()
                    .map(|offset| Address { module, offset })
                    .collect(),
            ))
        }));
    }
    sites
}

pub(super) fn in_main(offset: u64) -> Address {
    Address {
        module: ModuleId::MAIN,
        offset,
    }
}

/// Where an address of the profile lies, if that is in the code of another image.
pub(super) fn in_module(program: &Program<'_>, address: u64) -> Option<Address> {
    (program.modules.beside_main(address)).filter(|found| program.code(found.module).is_some())
}

/// An address that the function owns. The last of all is always `<unknown>`'s.
fn entry_of(table: &FunctionTable<'_>, function: FunctionId) -> u64 {
    match table[function].kind {
        Kind::Unknown => u64::MAX,
        _ => table[function].address,
    }
}
