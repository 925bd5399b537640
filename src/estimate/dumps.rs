//! The sum of several `gmon.out` profiles, and what each added, in little room.

use std::hash::Hash;
use std::ops::Range;

use prost::Message;
use rustc_hash::FxHashMap;

use crate::base::error::Error;
use crate::gmon::{Arc, Profile, ReadOptions, Reader};
use crate::image::Image;
use crate::precise;

pub(crate) struct Dumps {
    pub sum: Profile,
    pub list: Vec<PackedDump>,
    numbers: Numbers,
}

/// A file, or one of the dumps in a console log.
pub(crate) struct PackedDump {
    pub label: String,
    pub rate: Option<f64>,
    pub samples: u64,
    /// An encoded [`Packed`], which takes a fifth of the room of a [`Profile`].
    packed: Vec<u8>,
}

/// Numbers each bin and arc that any dump has.
#[derive(Default)]
struct Numbers {
    bins: FxHashMap<Range<u64>, usize>,
    arcs: FxHashMap<(u64, u64), usize>,
}

/// Counts, each with the step from the number of the one before to its own.
#[derive(Message)]
struct Packed {
    #[prost(sint64, repeated, tag = "1")]
    bin_steps: Vec<i64>,
    /// The bytes of each float in reverse, which makes a whole number short.
    #[prost(uint64, repeated, tag = "2")]
    samples: Vec<u64>,
    #[prost(sint64, repeated, tag = "3")]
    arc_steps: Vec<i64>,
    #[prost(uint64, repeated, tag = "4")]
    calls: Vec<u64>,
}

/// Takes dumps one at a time, so that only one is ever held whole.
pub(crate) struct Collector {
    reader: Reader,
    list: Vec<PackedDump>,
    numbers: Numbers,
}

impl Collector {
    pub fn new(image: &Image) -> Self {
        let options = ReadOptions {
            mixed_rates: true,
            ..ReadOptions::default()
        };
        Self {
            reader: Reader::new(image.target(), options),
            list: Vec::new(),
            numbers: Numbers::default(),
        }
    }

    /// The only dump of all need not be kept apart from the sum.
    pub fn add(
        &mut self,
        image: &Image,
        label: String,
        profile: Profile,
        is_only: bool,
    ) -> Result<(), Error> {
        let packed = if is_only {
            Vec::new()
        } else {
            self.pack(image, &profile)
        };
        self.list.push(PackedDump {
            label,
            rate: profile.hertz(),
            samples: profile.total_samples(),
            packed,
        });
        self.reader.add(profile)
    }

    pub fn finish(self) -> Dumps {
        Dumps {
            sum: self.reader.finish(),
            list: self.list,
            numbers: self.numbers,
        }
    }

    fn pack(&mut self, image: &Image, profile: &Profile) -> Vec<u8> {
        let bins = precise::counted(image, profile).into_iter();
        let bins = bins.map(|(addresses, samples)| (addresses, samples.to_bits().swap_bytes()));
        let (bin_steps, samples) = steps(&mut self.numbers.bins, bins);
        let arcs = profile
            .arcs
            .iter()
            .map(|arc| ((arc.from, arc.to), arc.count));
        let (arc_steps, calls) = steps(&mut self.numbers.arcs, arcs);
        Packed {
            bin_steps,
            samples,
            arc_steps,
            calls,
        }
        .encode_to_vec()
    }
}

impl Dumps {
    /// For a reader that has kept nothing of the single dumps.
    pub fn only_sum(sum: Profile) -> Self {
        Self {
            sum,
            list: Vec::new(),
            numbers: Numbers::default(),
        }
    }

    /// The addresses of each bin that any dump has, by its number.
    pub(super) fn bins(&self) -> Vec<Range<u64>> {
        let mut bins = vec![0..0; self.numbers.bins.len()];
        self.numbers
            .bins
            .iter()
            .for_each(|(addresses, &number)| bins[number] = addresses.clone());
        bins
    }

    /// `None` if there is only one dump.
    pub(super) fn arc_number(&self, arc: &Arc) -> Option<usize> {
        self.numbers.arcs.get(&(arc.from, arc.to)).copied()
    }

    /// The number and samples of each bin of one dump.
    pub(super) fn samples(&self, dump: usize) -> impl Iterator<Item = (usize, f64)> {
        let Packed {
            bin_steps, samples, ..
        } = self.unpack(dump);
        numbers(bin_steps).zip(
            samples
                .into_iter()
                .map(|bits| f64::from_bits(bits.swap_bytes())),
        )
    }

    /// The calls of one dump, by the number of each arc.
    pub(super) fn calls(&self, dump: usize) -> Vec<u64> {
        let Packed {
            arc_steps, calls, ..
        } = self.unpack(dump);
        let mut all = vec![0_u64; self.numbers.arcs.len()];
        for (number, count) in numbers(arc_steps).zip(calls) {
            all[number] = all[number].saturating_add(count);
        }
        all
    }

    fn unpack(&self, dump: usize) -> Packed {
        Packed::decode(&*self.list[dump].packed).unwrap_or_default()
    }

    /// The rate at which all samples come to the time of all dumps. `None` if it is unknown.
    pub fn rate(&self) -> Option<f64> {
        if !self.has_mixed_rates() {
            return (self.sampled().next().map(|it| it.1)).or(self.sum.hertz());
        }
        let time: f64 = self.sampled().map(|(samples, rate)| samples / rate).sum();
        Some(self.sampled().map(|it| it.0).sum::<f64>() / time)
    }

    pub(super) fn has_mixed_rates(&self) -> bool {
        let first = self.sampled().next().map(|it| it.1);
        self.sampled().any(|it| Some(it.1) != first)
    }

    /// The samples and the rate of each dump that has both.
    fn sampled(&self) -> impl Iterator<Item = (f64, f64)> {
        let sampled = self.list.iter().filter(|dump| dump.samples > 0);
        sampled.filter_map(|dump| Some((dump.samples as f64, dump.rate?)))
    }
}

fn steps<Key: Hash + Eq>(
    numbers: &mut FxHashMap<Key, usize>,
    counts: impl Iterator<Item = (Key, u64)>,
) -> (Vec<i64>, Vec<u64>) {
    let mut previous = 0;
    let steps = counts.map(|(key, count)| {
        let next = numbers.len();
        let number = *numbers.entry(key).or_insert(next) as i64;
        (number - std::mem::replace(&mut previous, number), count)
    });
    steps.unzip()
}

fn numbers(steps: Vec<i64>) -> impl Iterator<Item = usize> {
    steps.into_iter().scan(0, |number, step| {
        *number += step;
        Some(*number as usize)
    })
}
