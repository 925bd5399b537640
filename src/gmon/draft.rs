//! A profile while its bytes are parsed. After a fault it holds all that came before.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::bins::{self, HistogramSum, MAX_BINS};
use super::cursor::Cursor;
use super::fault::Fault;
use super::profile::Shape;
use super::{Arc, Histogram, Profile, Source, total_calls};
use crate::base::target::WordSize;

pub(super) struct PartialProfile {
    pub(super) profile: Profile,
    pub(super) source: Source,
    histograms: HistogramSum,
}

impl PartialProfile {
    pub(super) fn new(source: Source) -> Self {
        Self {
            profile: Profile::default(),
            source,
            histograms: HistogramSum::default(),
        }
    }

    /// Reads the bins of a histogram whose header stands at `offset`.
    pub(super) fn read_histogram(
        &mut self,
        cursor: &mut Cursor<'_>,
        offset: usize,
        (low, high, bin_count): Shape,
    ) -> Result<(), Fault> {
        if bin_count > MAX_BINS {
            let count = bin_count;
            return Err(Fault::TooManyBins { offset, count });
        }
        // OpenOCD's range wraps around when a probe reads the last address as the program counter.
        let wraps = high < low;
        let wrapped_span = high.wrapping_sub(low) as u32;
        if wraps && (cursor.target.word != WordSize::Bits32 || wrapped_span != 2 * bin_count) {
            let found = "a range that ends before it starts";
            return Err(Fault::Damaged { offset, found });
        }
        let mut histogram = Histogram {
            low,
            high: if wraps { u32::MAX.into() } else { high },
            bin_count,
            bins: Vec::new(),
        };
        let whole = bins::read(cursor, &mut histogram);
        let counters = histogram.bins.iter().map(|bin| bin.count as u16);
        self.source.largest_counter = counters.fold(self.source.largest_counter, u16::max);
        self.profile.has_histogram = true;
        if !(wraps && histogram.bins.is_empty()) {
            self.histograms.add(histogram);
        }
        whole
    }

    pub(super) fn add_arc(&mut self, arc: Arc) -> Result<(), Fault> {
        self.profile.arcs.try_reserve(1)?;
        self.profile.arcs.push(arc);
        self.profile.has_arcs = true;
        self.source.arc_records += 1;
        Ok(())
    }

    pub(super) fn finish(self) -> (Profile, Source) {
        let histograms = self.histograms.finish();
        let profile = Profile {
            histograms,
            ..self.profile
        };
        let source = Source {
            rate: profile.rate,
            samples: profile.total_samples(),
            calls: total_calls(&profile.arcs),
            arc_digest: profile.arcs.iter().map(digest).fold(0, u64::wrapping_add),
            ..self.source
        };
        (profile, source)
    }
}

/// Digests are added up, so this one must not be linear in the count.
fn digest(arc: &Arc) -> u64 {
    let hash = FxBuildHasher.hash_one((arc.from, arc.to, arc.count));
    (hash ^ hash >> 32).wrapping_mul(hash | 1)
}
