//! A profile's samples, shared out among an image's functions.

use std::sync::Arc;

use super::{Share, shares};
use crate::base::error::Error;
use crate::gmon::Profile;
use crate::image::Image;
use crate::program::rows;
use crate::program::symbols::{self, Gaps};
use crate::program::table::{Function, FunctionTable, Kind};

/// Fewer samples than both of these, in code without a symbol, are not worth finding names for.
const FEWEST_IN_GAPS: f64 = 10.0;
const LEAST_SHARE_IN_GAPS: f64 = 0.05;

/// The table of an image's functions, and a profile's shares of it. A report and its findings
/// read the same one.
pub(crate) struct Placement<'a> {
    pub functions: Arc<FunctionTable<'a>>,
    pub shares: Vec<Share>,
    /// The code for which the debug information has not been asked for names yet.
    gaps: Gaps,
}

impl<'a> Placement<'a> {
    /// Shares the profile among `functions`, which are as [`symbols::functions`] gives them.
    pub fn among(
        image: &'a Image,
        functions: Vec<Function<'a>>,
        profile: &Profile,
    ) -> Result<Self, Error> {
        let functions = rows::table(image, functions)?;
        Ok(Self {
            shares: shares(&functions, profile),
            functions: functions.into(),
            gaps: Gaps::default(),
        })
    }

    /// Shares the profile among all of the image's functions.
    pub fn whole(image: &'a Image, profile: &Profile) -> Result<Self, Error> {
        Self::among(image, symbols::functions(image), profile)
    }

    /// A placement that is good enough for findings.
    ///
    /// The debug information takes time to open, so it fills the gaps between symbols only where
    /// they matter: as evidence, without arcs, or because many samples are there.
    pub fn quick(image: &'a Image, profile: &Profile) -> Result<Self, Error> {
        let (listed, gaps) = symbols::listed_functions(image);
        if listed.is_empty() {
            return Self::whole(image, profile);
        }
        let placement = Self {
            gaps,
            ..Self::among(image, listed, profile)?
        };
        match !profile.arcs.is_empty() && placement.names_enough() {
            true => Ok(placement),
            false => placement.completed(profile),
        }
    }

    /// Adds the functions that only the debug information names to a [quick](Self::quick) placement.
    /// Few images have any, and only then is the table built again.
    pub fn completed(mut self, profile: &Profile) -> Result<Self, Error> {
        let image = self.functions.image;
        // The last row is `<unknown>`, which is out of order.
        let rows = &self.functions.functions[..self.functions.len() - 1];
        let unlisted = std::mem::take(&mut self.gaps).functions(image, rows);
        match unlisted.is_empty() {
            true => Ok(self),
            false => Self::among(image, symbols::gather(image, |_| unlisted), profile),
        }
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
