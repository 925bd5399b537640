//! The bins of `gmon.out` profiles, cut into spots that each have one function and one line.

use std::ops::Range;

use super::counts::{in_main, in_module};
use super::dumps::Dumps;
use crate::base::ranges;
use crate::modules::{Address, ModuleId};
use crate::precise::{self, LineCutter, Share};
use crate::program::places::Places;
use crate::program::{ModuleCode, Program};
use crate::stacks::{Sharing, Spot};

pub(super) struct Bins {
    /// Those of the sum, by their first addresses, with their samples.
    sum: Vec<(Range<u64>, f64)>,
    /// One for each spot.
    parts: Vec<BinPart>,
    /// The shares of `sum` in the main image's functions, in order of address.
    pub shares: Vec<Share>,
    /// By their numbers among the dumps, each with its position in `sum`. It has none where
    /// histograms were piled so deep that the sum was evened out.
    of_dumps: Vec<(Range<u64>, Option<usize>)>,
}

struct BinPart {
    start: Address,
    size: u64,
    sharing: Sharing,
    /// A position in [`Bins::sum`].
    bin: usize,
    fraction: f64,
}

impl Bins {
    pub fn new(program: &Program<'_>, main: &ModuleCode<'_>, dumps: &Dumps) -> Self {
        let key = |addresses: &Range<u64>| (addresses.start, addresses.end);
        let mut sum = precise::counted(main.table.image, &dumps.sum);
        sum.sort_by_key(|(addresses, _)| key(addresses));
        let position = |addresses: &Range<u64>| {
            sum.binary_search_by_key(&key(addresses), |bin| key(&bin.0))
                .ok()
        };
        let (parts, shares) = cut(program, main, &sum);
        Self {
            of_dumps: dumps
                .bins()
                .into_iter()
                .map(|it| (it.clone(), position(&it)))
                .collect(),
            parts,
            shares,
            sum,
        }
    }

    pub fn starts(&self) -> impl Iterator<Item = Address> {
        self.parts.iter().map(|part| part.start)
    }

    pub fn spots(&self, places: &Places) -> Vec<Spot> {
        let spot = |&BinPart {
                        start,
                        size,
                        sharing,
                        ..
                    }: &BinPart| Spot {
            place: places.id(start),
            size,
            sharing,
        };
        self.parts.iter().map(spot).collect()
    }

    /// For each spot.
    pub fn samples_of_sum(&self) -> Vec<f64> {
        self.parts
            .iter()
            .map(|part| self.sum[part.bin].1 * part.fraction)
            .collect()
    }

    /// For each spot, given the samples of one dump by the numbers of its bins.
    pub fn samples_of(&self, dump: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut counts = vec![0.0; self.sum.len()];
        for (number, samples) in dump {
            let (addresses, None) = &self.of_dumps[number] else {
                self.of_dumps[number]
                    .1
                    .into_iter()
                    .for_each(|at| counts[at] += samples);
                continue;
            };
            let first = self
                .sum
                .partition_point(|(bin, _)| bin.end <= addresses.start);
            for ((bin, _), count) in ranges::overlapping(&self.sum, addresses)
                .iter()
                .zip(&mut counts[first..])
            {
                let part = ranges::intersection(bin, addresses);
                *count += samples * part.end.saturating_sub(part.start) as f64
                    / (addresses.end - addresses.start) as f64;
            }
        }
        self.parts
            .iter()
            .map(|part| counts[part.bin] * part.fraction)
            .collect()
    }
}

/// Gives [`Bins::parts`] and [`Bins::shares`].
fn cut(
    program: &Program<'_>,
    main: &ModuleCode<'_>,
    sum: &[(Range<u64>, f64)],
) -> (Vec<BinPart>, Vec<Share>) {
    let bins = sum.iter().enumerate().map(|(bin, (addresses, _))| {
        let Address { module, offset } =
            in_module(program, addresses.start).unwrap_or(in_main(addresses.start));
        (
            module,
            bin,
            offset..offset.saturating_add(addresses.end - addresses.start),
        )
    });
    let mut bins: Vec<_> = bins.collect();
    bins.sort_by_key(|&(module, ..)| module);

    let (mut parts, mut main_shares) = (Vec::new(), Vec::new());
    for bins in bins.chunk_by(|a, b| a.0 == b.0) {
        let Some(code) = program.code(bins[0].0) else {
            continue;
        };
        let cutter = LineCutter::new(
            &code.table,
            code.debug
                .rows(&Vec::from_iter(bins.iter().map(|it| it.2.clone()))),
        );
        for &(module, bin, ref addresses) in bins {
            let fractions = Vec::from_iter(precise::share_out(&code.table, addresses.clone(), 1.0));
            let (in_profile, samples) = sum[bin].clone();
            match module {
                ModuleId::MAIN => main_shares.extend(fractions.iter().map(|it| Share {
                    samples: samples * it.samples,
                    ..it.clone()
                })),
                _ => main_shares.extend(precise::share_out(&main.table, in_profile, samples)),
            }
            let shares = Vec::from_iter(fractions.into_iter().flat_map(|it| cutter.cut(it)));
            let sharing = match shares.len() {
                1 => Sharing::Nothing,
                _ if cutter.are_one_line(&shares) => Sharing::SameLine,
                _ => Sharing::OtherLine,
            };
            parts.extend(shares.into_iter().map(|share| BinPart {
                start: Address {
                    module,
                    offset: share.addresses.start,
                },
                size: share.addresses.end - share.addresses.start,
                sharing,
                bin,
                fraction: share.samples,
            }));
        }
    }
    main_shares.sort_by_key(|share| share.addresses.start);
    (parts, main_shares)
}
