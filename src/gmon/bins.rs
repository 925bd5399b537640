//! Histograms without their empty bins: reading them, and adding them up.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::fault::Fault;
use super::profile::{Counter, Shape};
use super::{Bin, Histogram};
use crate::base::target::ByteOrder;

/// The most bins in one histogram: enough for 1 GiB of code at 4 bytes a bin.
pub(super) const MAX_BINS: u32 = 1 << 28;

/// Bytes tested for zero at once. Nearly all bins of a real profile are empty.
const STRIDE: usize = 64;

/// Reads the counters of `histogram`. If they are cut off, it still gets the whole ones.
pub(super) fn read(cursor: &mut Cursor<'_>, histogram: &mut Histogram) -> Result<(), Fault> {
    let size = u64::from(histogram.bin_count) * 2;
    let whole = cursor.begin("the histogram", 0, size);
    let counters = cursor.up_to(usize::try_from(size).unwrap_or(usize::MAX));
    let order = cursor.target.order;
    let (strides, tail) = counters.as_chunks::<STRIDE>();
    for (number, stride) in strides.iter().enumerate() {
        // Without an early exit, this compiles to vector instructions.
        let (words, _) = stride.as_chunks();
        if words.iter().fold(0, |any, &w| any | u64::from_ne_bytes(w)) != 0 {
            keep_nonzero(stride, number, order, &mut histogram.bins)?;
        }
    }
    keep_nonzero(tail, strides.len(), order, &mut histogram.bins)?;
    whole
}

fn keep_nonzero(
    stride: &[u8],
    number: usize,
    order: ByteOrder,
    bins: &mut Vec<Bin>,
) -> Result<(), Fault> {
    let first = (number * (STRIDE / 2)) as u32;
    for (&counter, index) in stride.as_chunks().0.iter().zip(first..) {
        if counter != [0, 0] {
            let count = u64::from(match order {
                ByteOrder::Little => u16::from_le_bytes(counter),
                ByteOrder::Big => u16::from_be_bytes(counter),
            });
            bins.try_reserve(1)?;
            bins.push(Bin { index, count });
        }
    }
    Ok(())
}

impl Histogram {
    /// One file's 16-bit bins, read again as counters of 8, 32 or 64 bits.
    pub(crate) fn with_counters(&self, bits: u32, order: ByteOrder) -> Self {
        let size = bits / 8;
        let bin_count = self.bin_count.saturating_mul(2) / size;
        // How far the byte at `offset` is shifted in an integer of `size` bytes.
        let shift = |offset: u32, size: u32| match order {
            ByteOrder::Little => 8 * (offset % size),
            ByteOrder::Big => 8 * (size - 1 - offset % size),
        };
        let bytes_of = |bin: &Bin| {
            [2 * bin.index, 2 * bin.index + 1].map(|offset| Bin {
                index: offset / size,
                count: (bin.count >> shift(offset, 2) & 0xff) << shift(offset, size),
            })
        };
        let bytes = self.bins.iter().flat_map(bytes_of);
        let mut bins = Vec::from_iter(bytes.filter(|it| it.count > 0 && it.index < bin_count));
        compact(&mut bins);
        Self {
            bin_count,
            bins,
            ..*self
        }
    }
}

/// Sorts bins and adds up those with one index.
pub(super) fn compact(bins: &mut Vec<Bin>) {
    // The stable sort merges the sorted runs that it finds.
    bins.sort_by_key(|bin| bin.index);
    bins.dedup_by(|later, kept| {
        let same = later.index == kept.index;
        if same {
            kept.absorb(*later);
        }
        same
    });
}

/// Adds up histograms of equal shape, and keeps the others apart in order of arrival.
#[derive(Debug, Default)]
pub(super) struct HistogramSum {
    /// Each sum, with the number of bins that it had when it was last compacted.
    sums: Vec<(Histogram, usize)>,
    places: FxHashMap<Shape, usize>,
}

impl HistogramSum {
    pub(super) fn add(&mut self, histogram: Histogram) {
        match self.places.entry(histogram.shape()) {
            Entry::Vacant(place) => {
                place.insert(self.sums.len());
                let compacted = histogram.bins.len();
                self.sums.push((histogram, compacted));
            }
            Entry::Occupied(place) => {
                let (sum, compacted) = &mut self.sums[*place.get()];
                sum.bins.extend(histogram.bins);
                // Waiting until the list doubles bounds both its size and the work for each bin.
                if sum.bins.len() >= 2 * *compacted {
                    compact(&mut sum.bins);
                    *compacted = sum.bins.len();
                }
            }
        }
    }

    pub(super) fn finish(self) -> Vec<Histogram> {
        let finish = |(mut sum, compacted): (Histogram, usize)| {
            if sum.bins.len() > compacted {
                compact(&mut sum.bins);
            }
            sum
        };
        self.sums.into_iter().map(finish).collect()
    }
}
