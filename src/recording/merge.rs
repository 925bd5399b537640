//! Keeps a long recording small, by giving up the finest detail of its time.

use super::{Recording, Sample};

/// Up to this many samples are kept as they came.
const MOST_KEPT_APART: usize = 1 << 19;
const MOST_SLICES: f64 = 65_536.0;
/// A timeline needs about this many, whatever they cost.
const FEWEST_SLICES: f64 = 32.0;

impl Recording {
    /// Once there are very many samples, those that differ only in time are merged, in ever wider
    /// slices of time. No count or weight is lost.
    pub fn add(&mut self, sample: Sample) {
        let samples = &mut self.samples;
        if samples.len() >= MOST_KEPT_APART && samples.len() == samples.capacity() {
            let half = samples.len() / 2;
            merge(samples, half);
            // Where stacks differ too much to be merged, the next try must be far off.
            samples.reserve_exact(samples.len() / 2);
        }
        samples.push(sample);
    }
}

/// Takes the narrowest slices that leave at most `wanted` samples. Their width is a power of two,
/// so that the slices of one merge lie within those of the next.
fn merge(samples: &mut Vec<Sample>, wanted: usize) {
    let owner = |it: &Sample| (it.thread, it.stack, it.core, it.is_waiting, it.wait);
    samples.sort_unstable_by(|a, b| owner(a).cmp(&owner(b)).then(a.time.total_cmp(&b.time)));
    let length = samples.iter().fold(1e-6, |last, it| it.time.max(last));
    let belong_together = |a: &Sample, b: &Sample, width: f64| {
        owner(a) == owner(b) && (a.time / width).floor() == (b.time / width).floor()
    };
    let left = |width| {
        samples
            .chunk_by(|a, b| belong_together(a, b, width))
            .count()
    };
    let mut width = (length / MOST_SLICES).log2().ceil().exp2();
    while length / width >= 2.0 * FEWEST_SLICES && left(width) > wanted {
        width *= 2.0;
    }
    samples.dedup_by(|next, kept| {
        let is_merged = belong_together(kept, next, width);
        if is_merged {
            kept.count = kept.count.saturating_add(next.count);
            kept.weight += next.weight;
            let share = next.count as f64 / kept.count.max(1) as f64;
            kept.time += (next.time - kept.time) * share;
        }
        is_merged
    });
    samples.sort_unstable_by(|a, b| a.time.total_cmp(&b.time).then(owner(a).cmp(&owner(b))));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recording::StackId;

    #[test]
    fn a_sample_stays_small() {
        assert!(size_of::<Sample>() <= 40);
    }

    #[test]
    fn merging_keeps_each_stacks_weight_and_the_phase_it_ran_in() {
        let mut recording = Recording::default();
        let total = 2 * MOST_KEPT_APART as u32;
        for index in 0..total {
            let time = 128.0 * f64::from(index) / f64::from(total);
            recording.add(Sample {
                stack: StackId(index % 8 + if time < 64.0 { 0 } else { 8 }),
                count: 1,
                weight: 0.5,
                time,
                ..Sample::default()
            });
        }
        assert!(recording.samples.capacity() <= MOST_KEPT_APART);
        let mut sums = [(0, 0.0); 16];
        for sample in &recording.samples {
            assert_eq!(sample.time < 64.0, sample.stack.0 < 8);
            let sum = &mut sums[sample.stack.0 as usize];
            *sum = (sum.0 + sample.count, sum.1 + sample.weight);
        }
        assert_eq!(sums, [(u64::from(total / 16), f64::from(total / 32)); 16]);
    }
}
