//! What a profile holds, whatever layout it came in.

use std::hash::Hash;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::source::hertz_of;
use super::{Producer, Source};
use crate::base::unit::Unit;

/// The samples and counts of one run, or the sum of several.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// In order of first appearance. No two have the same range and bin count, but they may
    /// overlap or differ in bin width.
    pub(crate) histograms: Vec<Histogram>,
    /// In order of first appearance, which GNU's tie-breaks depend on. An arc may recur.
    pub(crate) arcs: Vec<Arc>,
    /// In order of first appearance. An address may recur.
    pub(crate) blocks: Vec<Block>,
    /// Samples for each unit; 0 if unknown.
    pub(crate) rate: u32,
    /// The true time between samples, where that is known better than by `rate`.
    pub(crate) period: Option<Duration>,
    /// What the samples measure, nearly always `seconds`.
    pub(crate) unit: Unit,
    /// The unit's abbreviation.
    pub(crate) unit_letter: u8,
    /// There was a histogram record, even if an empty one.
    pub(crate) has_histogram: bool,
    /// There was an arc record, or a file in a BSD layout, which GNU takes to have arcs.
    pub(crate) has_arcs: bool,
    /// There was a basic-block record, even if an empty one.
    pub(crate) has_blocks: bool,
    /// One for each file or dump that went into the profile.
    pub(crate) sources: Vec<Source>,
    /// The profiler that wrote it, once `Producer::of` has judged that.
    pub(crate) producer: OnceLock<Producer>,
}

/// Samples of the program counter over one range of addresses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Histogram {
    /// The first address.
    pub low: u64,
    /// The address after the last.
    pub high: u64,
    /// How many bins divide the range. It can be 0.
    pub bin_count: u32,
    /// The bins that hold samples, in ascending order.
    pub bins: Vec<Bin>,
}

/// A histogram's bin that holds samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bin {
    /// Its place in the histogram, below [`Histogram::bin_count`].
    pub index: u32,
    /// Its samples.
    pub count: u64,
}

/// The calls from one place to one function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Arc {
    /// The return address in the caller, often rounded down; 0 for a caller outside the image.
    pub from: u64,
    /// An address inside the callee.
    pub to: u64,
    /// The number of calls.
    pub count: u64,
}

/// The executions of one basic block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Block {
    /// Where the block starts.
    pub address: u64,
    /// How often it ran.
    pub count: u64,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            histograms: Vec::new(),
            arcs: Vec::new(),
            blocks: Vec::new(),
            rate: 0,
            period: None,
            unit: Unit::Seconds,
            unit_letter: b's',
            has_histogram: false,
            has_arcs: false,
            has_blocks: false,
            sources: Vec::new(),
            producer: OnceLock::new(),
        }
    }
}

impl Profile {
    /// The samples of all histograms.
    pub(crate) fn total_samples(&self) -> u64 {
        let samples = self.histograms.iter().map(Histogram::samples);
        samples.fold(0, u64::saturating_add)
    }

    /// Samples for each unit, as truly as that is known.
    pub(crate) fn hertz(&self) -> Option<f64> {
        let stated = (self.rate != 0).then_some(self.rate.into());
        self.period.map(hertz_of).or(stated)
    }

    /// Subtracts a load bias from every address, wrapping. A caller of 0 stays 0.
    pub(crate) fn shift(&mut self, bias: u64) {
        for source in &mut self.sources {
            source.load_bias = source.load_bias.wrapping_add(bias);
        }
        for histogram in &mut self.histograms {
            histogram.low = histogram.low.wrapping_sub(bias);
            histogram.high = histogram.high.wrapping_sub(bias);
        }
        for arc in &mut self.arcs {
            if arc.from != 0 {
                arc.from = arc.from.wrapping_sub(bias);
            }
            arc.to = arc.to.wrapping_sub(bias);
        }
        for block in &mut self.blocks {
            block.address = block.address.wrapping_sub(bias);
        }
    }

    /// What was counted since `earlier`, or `None` if this profile does not include all of it.
    pub(crate) fn minus(&self, earlier: &Self) -> Option<Self> {
        let earlier_bins: FxHashMap<_, _> = (earlier.histograms.iter())
            .filter(|histogram| !histogram.bins.is_empty())
            .map(|histogram| (histogram.shape(), histogram.bins.as_slice()))
            .collect();
        let mut rest = self.clone();
        let mut matched = 0;
        for histogram in &mut rest.histograms {
            if let Some(bins) = earlier_bins.get(&histogram.shape()) {
                subtract(&mut histogram.bins, bins)?;
                matched += 1;
            }
        }
        subtract(&mut rest.arcs, &earlier.arcs)?;
        subtract(&mut rest.blocks, &earlier.blocks)?;
        (matched == earlier_bins.len()).then_some(rest)
    }

    /// Arcs whose callee lies in no sampled code. Bytes read out of step make many of them.
    pub(super) fn stray_arcs(&self) -> usize {
        self.arcs.iter().filter(self.is_stray()).count()
    }

    /// The addresses from the start of the lowest histogram to the end of the highest.
    pub(crate) fn sampled_span(&self) -> Option<Range<u64>> {
        let histograms = self.histograms.iter();
        Some(histograms.clone().map(|h| h.low).min()?..histograms.map(|h| h.high).max()?)
    }

    /// Whether an arc neither starts nor ends in sampled code. Profilers record no such call.
    pub(crate) fn has_impossible_arc(&self) -> bool {
        let is_stray = self.is_stray();
        let backwards = |arc: &Arc| Arc {
            to: arc.from,
            ..*arc
        };
        (self.arcs.iter()).any(|arc| is_stray(&arc) && is_stray(&&backwards(arc)))
    }

    /// The test behind [`Self::stray_arcs`]. Without a histogram, only a callee of 0 fails it.
    pub(super) fn is_stray(&self) -> impl Fn(&&Arc) -> bool {
        let span = self.sampled_span().unwrap_or(0..u64::MAX);
        let sampled = span.start.max(1)..=span.end;
        move |arc| !sampled.contains(&arc.to)
    }
}

/// Range and bin count: histograms that agree in these are added bin by bin.
pub(super) type Shape = (u64, u64, u32);

pub(crate) fn total_calls<'a>(arcs: impl IntoIterator<Item = &'a Arc>) -> u64 {
    let counts = arcs.into_iter().map(|arc| arc.count);
    counts.fold(0, u64::saturating_add)
}

impl Histogram {
    pub(crate) fn samples(&self) -> u64 {
        let counts = self.bins.iter().map(|bin| bin.count);
        counts.fold(0, u64::saturating_add)
    }

    pub(super) fn shape(&self) -> Shape {
        (self.low, self.high, self.bin_count)
    }
}

/// A record that counts something. Records with equal keys count the same thing.
pub(super) trait Counter: Copy {
    type Key: Hash + Eq;

    fn key(&self) -> Self::Key;

    fn count_mut(&mut self) -> &mut u64;

    fn count(mut self) -> u64 {
        *self.count_mut()
    }

    fn absorb(&mut self, other: Self) {
        *self.count_mut() = self.count().saturating_add(other.count());
    }
}

impl Counter for Bin {
    type Key = u32;

    fn key(&self) -> u32 {
        self.index
    }

    fn count_mut(&mut self) -> &mut u64 {
        &mut self.count
    }
}

impl Counter for Arc {
    type Key = (u64, u64);

    fn key(&self) -> (u64, u64) {
        (self.from, self.to)
    }

    fn count_mut(&mut self) -> &mut u64 {
        &mut self.count
    }
}

impl Counter for Block {
    type Key = u64;

    fn key(&self) -> u64 {
        self.address
    }

    fn count_mut(&mut self) -> &mut u64 {
        &mut self.count
    }
}

/// Takes `earlier` out of `records` and drops those that reach 0; `None` if some is left owing.
fn subtract<T: Counter>(records: &mut Vec<T>, earlier: &[T]) -> Option<()> {
    let mut owed = FxHashMap::<T::Key, u64>::default();
    for record in earlier {
        let debt = owed.entry(record.key()).or_default();
        *debt = debt.saturating_add(record.count());
    }
    records.retain_mut(|record| {
        if let Some(debt) = owed.get_mut(&record.key()) {
            let paid = record.count().min(*debt);
            *debt -= paid;
            *record.count_mut() -= paid;
        }
        record.count() > 0
    });
    owed.values().all(|&debt| debt == 0).then_some(())
}
