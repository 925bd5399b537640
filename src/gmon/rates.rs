//! Adds up profiles of different rates, so that each sample keeps the time that it stands for.

use super::{Profile, ReadOptions, Reader};
use crate::base::error::Error;
use crate::base::target::Target;

/// Rates this close are as good as equal. OpenOCD measures its own, which varies by as much.
const TOLERANCE: f64 = 0.05;

pub(crate) fn are_near(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() <= TOLERANCE
}

/// How profiles of different rates are added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rates {
    /// Sample for sample, and not at all in the 4.4BSD layout.
    AsGnu,
    /// Sample for sample, since the user gives the rate of all.
    Equal,
    /// Each sample at its own file's rate.
    Weighed,
}

/// A [`Reader`] for each rate. Profiles of one rate are added as GNU gprof adds them.
pub(crate) struct RateSum {
    target: Target,
    rates: Rates,
    /// Each with its rate. One that is unknown goes with the first.
    groups: Vec<(Option<f64>, Reader)>,
}

impl RateSum {
    pub fn new(target: Target, rates: Rates) -> Self {
        Self {
            target,
            rates,
            groups: Vec::new(),
        }
    }

    pub fn add(&mut self, profile: Profile) -> Result<(), Error> {
        let hertz = profile.hertz().filter(|_| self.rates == Rates::Weighed);
        let fits = |rate: Option<f64>| rate.zip(hertz).is_none_or(|(a, b)| are_near(a, b));
        if let Some((rate, reader)) = self.groups.iter_mut().find(|it| fits(it.0)) {
            *rate = rate.or(hertz);
            return reader.add(profile);
        }
        let mut reader = self.reader();
        reader.add(profile)?;
        self.groups.push((hertz, reader));
        Ok(())
    }

    /// The sum, at the highest rate that has samples. Rounding then costs least.
    pub fn finish(self) -> Result<Profile, Error> {
        let mut whole = self.reader();
        let sums = Vec::from_iter(self.groups.into_iter().map(|it| it.1.finish()));
        let rank = |it: &Profile| (it.total_samples() > 0, it.hertz().map(f64::to_bits));
        let finest = sums.iter().max_by_key(|it| rank(it));
        let finest = finest.map(|it| (it.rate, it.period, it.hertz()));
        for mut sum in sums {
            if let (Some((rate, period, Some(hertz))), Some(own)) = (finest, sum.hertz()) {
                scale(&mut sum, hertz / own);
                (sum.rate, sum.period) = (rate, period);
            }
            whole.add(sum)?;
        }
        Ok(whole.finish())
    }

    fn reader(&self) -> Reader {
        let options = ReadOptions {
            mixed_rates: self.rates != Rates::AsGnu,
            ..ReadOptions::default()
        };
        Reader::new(self.target, options)
    }
}

/// Each bin's remainder is carried over to the next, which keeps the total.
fn scale(profile: &mut Profile, factor: f64) {
    if factor == 1.0 {
        return;
    }
    let mut carried = 0.0;
    for bin in profile.histograms.iter_mut().flat_map(|it| &mut it.bins) {
        let owed = carried + bin.count as f64 * factor;
        bin.count = owed.round() as u64;
        carried = owed - owed.round();
    }
}
