//! How full each stack of a recording got. All amounts are in bytes.

use super::Samples;
use super::measured::{Measured, Resolved};
use crate::base::numbers::ratio;
use crate::recording::{DeepestSample, StackEntry, StackOwner, StackUse};

/// From this share of its size on, a stack is flagged. NuttX's `ps` has the same limit.
const NEARLY_FULL: f64 = 0.8;

const SAVED_REGISTERS: &str = "(saved registers)";
const ABOVE_FRAMES: &str = "(above the first frame)";

pub(crate) struct StackRow<'a> {
    pub name: String,
    /// A position in [`Samples::tracks`]. `None` for a stack of interrupts.
    pub track: Option<usize>,
    pub used: &'a StackUse,
    /// The name and the bytes of each frame of the deepest sample, outermost first. They add up to it.
    pub frames: Vec<(String, u64)>,
}

impl<'a> Samples<'a> {
    /// The fullest first. Of the filters, only `--thread` applies.
    pub fn stack_use(&self) -> Vec<StackRow<'a>> {
        let Some(measured) = self.measured() else {
            return Vec::new();
        };
        let (all, tracks) = (&measured.recording.stack_use, self.tracks());
        let cores = all
            .keys()
            .filter(|it| matches!(it, StackOwner::Core(_)))
            .count();
        let keeps_handlers = self.options.threads.is_empty()
            || tracks.iter().any(|it| it.is_kept && !it.has_own_stack);
        let rows = all.iter().filter_map(|(&owner, used)| {
            let (name, track) = match owner {
                StackOwner::Thread(thread) => {
                    let track = tracks.get(thread as usize).filter(|it| it.is_kept)?;
                    (track.label.clone(), Some(thread as usize))
                }
                StackOwner::Core(_) if !keeps_handlers => return None,
                StackOwner::Core(_) if all.len() == 1 => ("(main stack)".to_owned(), None),
                StackOwner::Core(_) if cores == 1 => ("(interrupt stack)".to_owned(), None),
                StackOwner::Core(core) => (format!("(interrupt stack of core {core})"), None),
            };
            let frames = used.deepest.as_ref().map(|it| self.frames_of(it, measured));
            Some(StackRow {
                name,
                track,
                used,
                frames: frames.unwrap_or_default(),
            })
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by(|a, b| {
            let by_share = b
                .share()
                .unwrap_or(0.0)
                .total_cmp(&a.share().unwrap_or(0.0));
            by_share.then((b.used.most(), &a.name).cmp(&(a.used.most(), &b.name)))
        });
        rows
    }

    fn frames_of(&self, deepest: &DeepestSample, measured: &Measured<'_>) -> Vec<(String, u64)> {
        let steps = measured.steps_to(deepest.stack).into_iter();
        let names = steps.map(|step| match step {
            Resolved::Code(place) => self.name_of_routine(self.places().holder(place)),
            Resolved::Mark(mark) => self.name_of_routine(mark),
        });
        let mut frames: Vec<_> = names.zip(deepest.frames.iter().rev().copied()).collect();
        let innermost = measured.recording.stacks.entries(deepest.stack).next();
        if let (Some(StackEntry::Exception), Some((name, _))) = (innermost, frames.last_mut()) {
            *name = SAVED_REGISTERS.to_owned();
        }
        let above = (frames.iter()).fold(deepest.bytes, |rest, it| rest.saturating_sub(it.1));
        if above > 0 {
            frames.insert(0, (ABOVE_FRAMES.to_owned(), above));
        }
        frames
    }
}

impl StackRow<'_> {
    /// The share of its size that is known to have been used. It is over 1 after an overflow.
    pub fn share(&self) -> Option<f64> {
        let (used, size) = self.used.most().zip(self.used.size)?;
        Some(ratio(used as f64, size as f64))
    }

    pub fn warning(&self) -> Option<&'static str> {
        match self.share()? {
            share if share > 1.0 => Some("overflowed"),
            1.0 => Some("full"),
            NEARLY_FULL.. => Some("nearly full"),
            _ => None,
        }
    }
}
