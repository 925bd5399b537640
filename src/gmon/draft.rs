//! A profile while its bytes are parsed. After a fault it holds all that came before.

use super::bins::{self, HistogramSum, MAX_BINS};
use super::cursor::Cursor;
use super::fault::Fault;
use super::profile::Shape;
use super::{Arc, Histogram, Profile, Source};

pub(super) struct Draft {
    pub(super) profile: Profile,
    pub(super) source: Source,
    histograms: HistogramSum,
}

impl Draft {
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
        if high < low {
            let found = "a range that ends before it starts";
            return Err(Fault::Damaged { offset, found });
        }
        let mut histogram = Histogram {
            low,
            high,
            bin_count,
            bins: Vec::new(),
        };
        let whole = bins::read(cursor, &mut histogram);
        let counters = histogram.bins.iter().map(|bin| bin.count as u16);
        self.source.largest_counter = counters.fold(self.source.largest_counter, u16::max);
        self.profile.has_histogram = true;
        self.histograms.add(histogram);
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
        (profile, self.source)
    }
}
