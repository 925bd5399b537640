//! The finding `image-mismatch`: compares some of the target's code with the main image.

use std::collections::BTreeSet;

use super::fault::Fault;
use super::map::Map;
use super::remote::Client;
use crate::base::finding::{Finding, FindingCode};
use crate::image::Section;
use crate::modules::{ModuleId, Modules};
use crate::recording::StackEntry;
use crate::unwind::Functions;

const PIECE: u64 = 128;
/// So many pieces are taken from where stacks pass, at most one in each halt.
const SAMPLED_PIECES: usize = 16;
/// And so many are spread evenly over a section.
const SPREAD_PIECES: u64 = 8;
const MOST_PATCHED: usize = 16;

/// Code is compared only once it has been seen to run: until then it may not have been loaded.
#[derive(Default)]
pub(super) struct ImageCheck {
    sampled: BTreeSet<u64>,
    has_looked_widely: bool,
    compared: usize,
    differing: usize,
    first_difference: Option<u64>,
}

impl ImageCheck {
    pub fn look_at(
        &mut self,
        entries: &[StackEntry],
        client: &mut Client,
        map: &Map,
        modules: &Modules,
    ) -> Result<(), Fault> {
        let Some(image) = modules
            .main_image()
            .filter(|_| self.sampled.len() < SAMPLED_PIECES)
        else {
            return Ok(());
        };
        let mut pieces = entries.iter().filter_map(|step| match step {
            StackEntry::Code(at) if at.module == ModuleId::MAIN => {
                let holds = |it: &&Section| it.is_code && it.addresses.contains(&at.offset);
                let section = image.sections().iter().find(holds)?;
                let start = (at.offset - at.offset % PIECE).max(section.addresses.start);
                Some((section, start))
            }
            _ => None,
        });
        let Some((section, start)) = pieces.find(|piece| self.sampled.insert(piece.1)) else {
            return Ok(());
        };
        self.compare(start, client, map, modules)?;
        self.look_widely(Some(section), client, map, modules)
    }

    /// Only the first call counts. Where no sample has fallen in any `section`, it takes the largest.
    pub fn look_widely(
        &mut self,
        section: Option<&Section>,
        client: &mut Client,
        map: &Map,
        modules: &Modules,
    ) -> Result<(), Fault> {
        let length = |section: &Section| section.addresses.end - section.addresses.start;
        let largest = || {
            let code = modules
                .main_image()?
                .sections()
                .iter()
                .filter(|it| it.is_code);
            code.max_by_key(|it| length(it))
        };
        let is_first = !std::mem::replace(&mut self.has_looked_widely, true);
        let Some(section) = section.or_else(largest).filter(|_| is_first) else {
            return Ok(());
        };
        let pieces = length(section).div_ceil(PIECE);
        // From the end, which any change of size has moved.
        let stride = pieces.div_ceil(SPREAD_PIECES).max(1);
        let numbers =
            (1..=SPREAD_PIECES).filter_map(|it| (pieces + stride).checked_sub(it * stride + 1));
        for number in numbers {
            self.compare(
                section.addresses.start + number * PIECE,
                client,
                map,
                modules,
            )?;
        }
        Ok(())
    }

    fn compare(
        &mut self,
        start: u64,
        client: &mut Client,
        map: &Map,
        modules: &Modules,
    ) -> Result<(), Fault> {
        let (Some(image), Some(bias)) = (modules.main_image(), map.bias_of(ModuleId::MAIN)) else {
            return Ok(());
        };
        let ours = image.bytes_at(start..start.saturating_add(PIECE));
        // An image may have been emptied of its code.
        if ours.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        let theirs = client.memory(start.wrapping_add(bias), ours.len())?;
        for ((ours, theirs), offset) in ours.iter().zip(theirs).zip(0..) {
            self.compared += 1;
            if *ours != theirs {
                self.differing += 1;
                self.first_difference.get_or_insert(start + offset);
            }
        }
        Ok(())
    }

    pub fn finding(&self, map: &Map, modules: &Modules) -> Option<Finding> {
        let (main, image) = (modules.main()?, modules.main_image()?);
        let (evidence, is_proof) = match (image.build_id(), map.build_id.as_deref()) {
            _ if let Some(evidence) = modules.evidence_against(&main.path) => {
                (evidence.to_owned(), true)
            }
            _ if map.lacks_main(modules) => {
                ("the process has no library of that name".to_owned(), false)
            }
            (Some(ours), Some(theirs)) if ours == theirs => return None,
            (Some(ours), Some(theirs)) => {
                let [ours, theirs] = [ours, theirs].map(hex::encode);
                (
                    format!("its build id is {ours}, and the target's is {theirs}"),
                    true,
                )
            }
            _ => {
                let at = self.first_difference?;
                let function = Functions::new(image).name(at).map(|it| format!(" in {it}"));
                let evidence = format!(
                    "{} of the {} bytes of code that were compared differ, for example at \
                     {at:#x}{}",
                    self.differing,
                    self.compared,
                    function.unwrap_or_default(),
                );
                (evidence, self.is_proof())
            }
        };
        let message = format!(
            "{} is not what the target ran: {evidence}. Names and stacks may be wrong; load this \
             build onto the target or pass the one that is loaded, and record again",
            main.path
        );
        Some(Finding::refusal_if(
            is_proof,
            FindingCode::ImageMismatch,
            message,
        ))
    }

    /// A breakpoint, a patch or a checksum that the flasher adds changes only a few bytes.
    fn is_proof(&self) -> bool {
        self.differing > MOST_PATCHED && self.differing * 20 >= self.compared
    }

    /// Whether [`Self::finding`] would refuse the image. It is quick if not.
    pub fn refuses(&self, map: &Map, modules: &Modules) -> bool {
        let may_be = self.first_difference.is_none() || self.is_proof() || map.build_id.is_some();
        may_be && self.finding(map, modules).is_some_and(|it| it.refuses())
    }
}
