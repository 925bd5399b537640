//! Chooses what goes into a region. Functions share veneers, and need none for a callee that is
//! there too, so what each one costs depends on the others.
//!
//! Items are taken in order of time per byte, skipping those that no longer fit. The choice is then
//! repeated with each of the 16 hottest skipped items in first place, and the choice that covers the
//! most time wins.

use rustc_hash::FxHashSet;

use crate::image::arch::FarCall;

/// So many of the hottest items that were passed over are each tried in first place.
const MOST_RETRIES: usize = 16;

/// What moves as one.
#[derive(Default)]
pub(super) struct Item {
    pub samples: f64,
    /// Without veneers.
    pub bytes: u64,
    /// Where its functions start.
    pub entries: Vec<u64>,
    /// What it calls outside itself, each once.
    pub targets: Vec<u64>,
}

impl Item {
    /// With a veneer for each of its targets. The padding of those is the region's.
    pub fn bytes_alone(&self, far_call: FarCall) -> u64 {
        match far_call {
            FarCall::Veneer { bytes, .. } => self.bytes + self.targets.len() as u64 * bytes,
            _ => self.bytes,
        }
    }
}

pub(super) struct Region {
    far_call: FarCall,
    pub samples: f64,
    code_bytes: u64,
    entries: FxHashSet<u64>,
    /// Those that are outside, and so need a veneer.
    targets: FxHashSet<u64>,
}

impl Region {
    pub fn new(far_call: FarCall) -> Self {
        Self {
            far_call,
            samples: 0.0,
            code_bytes: 0,
            entries: FxHashSet::default(),
            targets: FxHashSet::default(),
        }
    }

    pub fn add(&mut self, item: &Item) {
        self.samples += item.samples;
        self.code_bytes += item.bytes;
        for &entry in &item.entries {
            self.entries.insert(entry);
            self.targets.remove(&entry);
        }
        let outside = item.targets.iter().filter(|it| !self.entries.contains(it));
        self.targets.extend(outside);
    }

    pub fn bytes(&self) -> u64 {
        self.bytes_with(&Item::default())
    }

    fn bytes_with(&self, item: &Item) -> u64 {
        let is_new = |it: &&u64| !self.entries.contains(it) && !self.targets.contains(it);
        let added = item.targets.iter().filter(is_new).count();
        let spared = item.entries.iter().filter(|it| self.targets.contains(it));
        let veneers = (self.targets.len() + added - spared.count()) as u64;
        let veneer_bytes = match self.far_call {
            FarCall::Veneer { bytes, padding } if veneers > 0 => veneers * bytes + padding,
            _ => 0,
        };
        self.code_bytes + item.bytes + veneer_bytes
    }
}

/// The region, and the positions of the `items` in it. Those come by their gain for each byte.
///
/// Going down that order can let a few small items crowd out a large one that is worth more than
/// all of them, which the retries find.
pub(super) fn fill(items: &[Item], budget: u64, far_call: FarCall) -> (Region, Vec<usize>) {
    let fill_after = |first: Option<usize>| {
        let (mut region, mut chosen) = (Region::new(far_call), Vec::new());
        let others = (0..items.len()).filter(|&at| Some(at) != first);
        for at in first.into_iter().chain(others) {
            if region.bytes_with(&items[at]) <= budget {
                region.add(&items[at]);
                chosen.push(at);
            }
        }
        (region, chosen)
    };
    let plain = fill_after(None);
    let is_passed_over = |at: &usize| {
        plain.1.binary_search(at).is_err() && items[*at].bytes_alone(far_call) <= budget
    };
    let mut passed_over: Vec<_> = (0..items.len()).filter(is_passed_over).collect();
    passed_over.sort_by(|&a, &b| items[b].samples.total_cmp(&items[a].samples));
    let retries = passed_over.into_iter().take(MOST_RETRIES);
    retries
        .map(|at| fill_after(Some(at)))
        .fold(plain, |best, retry| {
            if retry.0.samples > best.0.samples {
                retry
            } else {
                best
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    const VENEER: FarCall = FarCall::Veneer {
        bytes: 16,
        padding: 4,
    };

    fn item(entry: u64, samples: f64, bytes: u64, targets: &[u64]) -> Item {
        Item {
            samples,
            bytes,
            entries: vec![entry],
            targets: targets.to_vec(),
        }
    }

    #[test]
    fn filling_goes_on_past_what_does_not_fit() {
        let items = [
            item(0, 90.0, 60, &[]),
            item(1, 80.0, 80, &[]),
            item(2, 20.0, 40, &[]),
        ];
        assert_eq!(fill(&items, 100, VENEER).1, [0, 2]);
    }

    #[test]
    fn a_small_item_does_not_crowd_out_a_much_hotter_one() {
        let items = [item(0, 10.0, 8, &[]), item(1, 90.0, 96, &[])];
        assert_eq!(fill(&items, 100, VENEER).1, [1]);
    }

    #[test]
    fn callers_share_a_veneer_until_its_target_joins_them() {
        let mut region = Region::new(VENEER);
        let items = [
            item(0, 1.0, 100, &[2]),
            item(1, 1.0, 100, &[0, 2]),
            item(2, 1.0, 100, &[]),
        ];
        let sizes = items.map(|it| {
            let expected = region.bytes_with(&it);
            region.add(&it);
            assert_eq!(region.bytes(), expected);
            expected
        });
        assert_eq!(sizes, [120, 220, 300]);
    }
}
