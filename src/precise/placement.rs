//! A profile's samples, shared out among an image's functions.

use super::{Share, shares};
use crate::gmon::Profile;
use crate::image::Image;
use crate::program::table::{Function, Kind, Table};
use crate::program::{rows, symbols};

/// Fewer samples than both of these, in code without a symbol, are not worth finding names for.
const FEWEST_IN_GAPS: f64 = 10.0;
const LEAST_SHARE_IN_GAPS: f64 = 0.05;

pub(crate) struct Placement<'a> {
    pub functions: Table<'a>,
    pub shares: Vec<Share>,
}

impl<'a> Placement<'a> {
    /// `None` if the image names no function.
    ///
    /// The debug information takes time to open, so it fills the gaps between symbols only where
    /// they matter: as evidence, without arcs, or because many samples are there.
    pub fn of(image: &'a Image, profile: &Profile) -> Option<Self> {
        let among = |functions: Vec<Function<'a>>| {
            let functions = rows::table(image, functions).ok()?;
            let shares = shares(&functions, profile);
            Some(Self { functions, shares })
        };
        let quick = (!profile.arcs.is_empty()).then(|| among(symbols::listed_functions(image)));
        (quick.flatten().filter(Self::names_enough)).or_else(|| among(symbols::functions(image)))
    }

    fn names_enough(&self) -> bool {
        let is_in_gap = |it: &&Share| self.functions[it.function].kind == Kind::Section;
        let in_gaps: f64 = self
            .shares
            .iter()
            .filter(is_in_gap)
            .map(|it| it.samples)
            .sum();
        let all: f64 = self.shares.iter().map(|it| it.samples).sum();
        in_gaps < FEWEST_IN_GAPS.max(LEAST_SHARE_IN_GAPS * all)
    }
}
