//! Sums any number of profiles, in memory that does not grow with their number.

use std::collections::hash_map::Entry;
use std::mem;

use rustc_hash::FxHashMap;

use super::bins::HistogramSum;
use super::profile::Counter;
use super::{Arc, Block, Layout, Profile};
use crate::base::error::{Error, ErrorKind};
use crate::base::target::Target;

/// The layouts that GNU gprof's `-O` chooses between.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum Format {
    /// Read any layout; write the tagged one.
    #[default]
    Auto,
    /// The layouts that start with `gmon`.
    Magic,
    /// Read either BSD layout; write the old one if the rate is 100, else 4.4BSD.
    Bsd,
    /// The 4.4BSD layout.
    Bsd44,
}

/// How profiles are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The layouts to accept.
    pub(crate) format: Format,
    /// Use what is whole in a cut-off file, instead of refusing it.
    pub(crate) salvage: bool,
    /// Add up 4.4BSD profiles whose rates differ, which GNU gprof refuses. The sum has the first
    /// rate, and each of its sources its own.
    pub(crate) mixed_rates: bool,
    /// Drop a BSD file's last arc if that is cut off, as GNU gprof does.
    pub(crate) drops_cut_arc: bool,
}

/// Reads profiles of one image and adds them up.
#[derive(Debug)]
pub struct Reader {
    pub(crate) target: Target,
    pub(crate) options: ReadOptions,
    /// The sum, but for the records below.
    sum: Profile,
    histograms: HistogramSum,
    arcs: Counters<Arc>,
    blocks: Counters<Block>,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(target: Target, options: ReadOptions) -> Self {
        Self {
            target,
            options,
            sum: Profile::default(),
            histograms: HistogramSum::default(),
            arcs: Counters::new(),
            blocks: Counters::new(),
        }
    }

    /// Adds a profile that is already parsed.
    ///
    /// # Errors
    ///
    /// If its samples measure something other than those before it.
    pub(crate) fn add(&mut self, profile: Profile) -> Result<(), Error> {
        if profile.has_histogram && self.sum.has_histogram {
            self.check_compatible(&profile)?;
        } else if profile.has_histogram {
            (self.sum.unit, self.sum.unit_letter) = (profile.unit, profile.unit_letter);
        }
        if self.sum.rate == 0 {
            (self.sum.rate, self.sum.period) = (profile.rate, profile.period);
        }
        self.sum.has_histogram |= profile.has_histogram;
        self.sum.has_arcs |= profile.has_arcs;
        self.sum.has_blocks |= profile.has_blocks;
        self.sum.sources.extend(profile.sources);
        for histogram in profile.histograms {
            self.histograms.add(histogram);
        }
        self.arcs.add(profile.arcs);
        self.blocks.add(profile.blocks);
        Ok(())
    }

    /// The sum of all that was added.
    pub fn finish(self) -> Profile {
        Profile {
            histograms: self.histograms.finish(),
            arcs: self.arcs.records,
            blocks: self.blocks.records,
            ..self.sum
        }
    }

    /// As in GNU gprof, a 4.4BSD file must agree in rate, and a tagged file in unit alone:
    /// samplers that measure their rate state a slightly different one each time.
    fn check_compatible(&self, next: &Profile) -> Result<(), Error> {
        let sum = &self.sum;
        let Some(source) = next.sources.first() else {
            return Ok(());
        };
        let unit = |p: &Profile| format!("{:?} ({:?})", p.unit.name(), char::from(p.unit_letter));
        let rates_clash = sum.rate != 0 && next.rate != sum.rate && !self.options.mixed_rates;
        let cause = match source.layout {
            Layout::Bsd44 if rates_clash => format!(
                "was sampled at {} Hz, but the first profile at {} Hz",
                next.rate, sum.rate
            ),
            Layout::Tagged | Layout::LdProfile if unit(next) != unit(sum) => {
                format!("counts {}, but the first profile {}", unit(next), unit(sum))
            }
            _ => return Ok(()),
        };
        let cure = "their samples cannot be added, so run rgprof on each file separately";
        Err(Error::new(ErrorKind::Profile, &source.name, cause, cure))
    }
}

/// Records in order of first appearance. One file's are taken as they are, without hashing.
#[derive(Debug)]
struct Counters<T: Counter> {
    records: Vec<T>,
    /// Where each key's record is. Empty until a second file brings records.
    places: FxHashMap<T::Key, usize>,
}

impl<T: Counter> Counters<T> {
    fn new() -> Self {
        Self {
            records: Vec::new(),
            places: FxHashMap::default(),
        }
    }

    fn add(&mut self, records: Vec<T>) {
        if self.records.is_empty() {
            self.records = records;
        } else if !records.is_empty() {
            if self.places.is_empty() {
                let first = mem::take(&mut self.records);
                self.merge(first);
            }
            self.merge(records);
        }
    }

    fn merge(&mut self, records: Vec<T>) {
        for record in records {
            match self.places.entry(record.key()) {
                Entry::Occupied(place) => self.records[*place.get()].absorb(record),
                Entry::Vacant(place) => {
                    place.insert(self.records.len());
                    self.records.push(record);
                }
            }
        }
    }
}
