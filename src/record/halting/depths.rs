//! How deep each stack was at its deepest sample.

use std::collections::BTreeMap;
use std::ops::Range;

use super::walk::Walk;
use crate::record::collector::Draft;
use crate::record::kernel::{InterruptStack, StackBounds};
use crate::recording::{DeepestSample, StackEntry, StackOwner, StackUse, Thread};

/// No frame is larger, so a greater step leads to another stack.
const LARGEST_FRAME: u64 = 1 << 20;
/// A handler's first frame is within so many bytes of what lies above it on its stack.
const LARGEST_ENTRY: u64 = 4096;
/// Start-up code leaves at most so many bytes of the main stack unaccounted for.
const ABOVE_START: u64 = 64;
/// A sample with its whole call path is kept over one without that is up to so many bytes deeper.
const WORTH_OF_A_PATH: u64 = 256;

#[derive(Default)]
pub(super) struct Depths {
    /// The stacks whose ends are both known: by the top, the bottom and the owner. None overlap.
    areas: BTreeMap<u64, (u64, StackOwner)>,
    /// The same, by owner.
    bounds: BTreeMap<StackOwner, Range<u64>>,
    /// The top of the first core's main stack, if its bottom is unknown.
    main_top: Option<u64>,
}

impl Depths {
    pub fn new(interrupt_stacks: &[InterruptStack], draft: &mut Draft) -> Self {
        let mut depths = Self::default();
        for (core, stack) in (0..).zip(interrupt_stacks) {
            match stack.bottom {
                Some(bottom) => depths.place(StackOwner::Core(core), bottom..stack.top, draft),
                None => depths.main_top = Some(stack.top),
            }
        }
        depths
    }

    pub fn bounds_of(&self, owner: StackOwner) -> Option<&Range<u64>> {
        self.bounds.get(&owner)
    }

    /// Those of every stack whose ends are both known.
    pub fn bounds(&self) -> impl Iterator<Item = (StackOwner, &Range<u64>)> {
        self.bounds.iter().map(|(&owner, bounds)| (owner, bounds))
    }

    /// `walk` is of `thread`, as far as that is known, and its stack has these `bounds`.
    pub fn note(
        &mut self,
        walk: &Walk,
        thread: Option<(&Thread, &StackBounds)>,
        draft: &mut Draft,
    ) {
        if let Some((thread, bounds)) = thread {
            self.learn(walk, thread, bounds, draft);
        }
        for part in self.parts(walk) {
            let frames = walk.extents[part.clone()].iter().flatten();
            let Some((innermost, outermost)) = frames.clone().next().zip(frames.last()) else {
                continue;
            };
            let beyond = walk.entries.get(part.end).copied();
            let without_bounds = || {
                let (thread, bounds) = thread.filter(|_| beyond.is_none())?;
                let is_unknown = *bounds == StackBounds::Unknown;
                is_unknown.then(|| {
                    (
                        StackOwner::Thread(draft.thread(thread.clone())),
                        outermost.end,
                    )
                })
            };
            let found = (self.area_with(outermost.start))
                .or_else(|| self.main_stack_with(outermost, beyond))
                .or_else(without_bounds);
            if let Some((owner, top)) = found {
                keep_if_deepest(walk, part, owner, innermost.start..top, draft);
            }
        }
    }

    /// Where the kernel keeps only a stack's bottom, the top follows from the outermost frame.
    fn learn(&mut self, walk: &Walk, thread: &Thread, bounds: &StackBounds, draft: &mut Draft) {
        // In an exception, the kernel may have switched tasks already.
        let root = (walk.root()).filter(|_| !walk.extents.contains(&None));
        let is_on_main_stack = root.is_some_and(|it| self.main_stack_with(it, None).is_some());
        let root = root.filter(|_| !is_on_main_stack);
        let StackBounds::Known(area) = root.map_or(bounds.clone(), |it| bounds.reaching(it.end))
        else {
            return;
        };
        let owner = StackOwner::Thread(draft.thread(thread.clone()));
        // Before its kernel has started, the first task seems to run on the stack of `main`.
        let is_news =
            (self.bounds.get(&owner)).is_none_or(|it| it.start != area.start || area.end < it.end);
        if is_news {
            self.place(owner, area, draft);
        }
    }

    /// Any stack that was in the way is gone.
    fn place(&mut self, owner: StackOwner, area: Range<u64>, draft: &mut Draft) {
        let above = self.areas.range(area.start + 1..);
        let overlapping = above.take_while(|(_, (bottom, _))| *bottom < area.end);
        let gone: Vec<_> = overlapping.map(|(_, &(_, owner))| owner).collect();
        for owner in gone.into_iter().chain([owner]) {
            self.bounds
                .remove(&owner)
                .map(|it| self.areas.remove(&it.end));
        }
        self.areas.insert(area.end, (area.start, owner));
        let size = Some(area.end - area.start);
        let used = draft.recording.stack_use.entry(owner).or_default();
        // A stack of another size is another stack, so what was found of the last one is void.
        if used.size != size {
            *used = StackUse {
                size,
                ..StackUse::default()
            };
        }
        self.bounds.insert(owner, area);
    }

    /// The owner and the top of the stack that a stack pointer is in.
    fn area_with(&self, sp: u64) -> Option<(StackOwner, u64)> {
        let (&top, &(bottom, owner)) = self.areas.range(sp..).next()?;
        (bottom < sp).then_some((owner, top))
    }

    /// The same, for the outermost `frame` on a stack, if it is of the start-up code or of a handler.
    fn main_stack_with(
        &self,
        frame: &Range<u64>,
        beyond: Option<StackEntry>,
    ) -> Option<(StackOwner, u64)> {
        let top = self.main_top?;
        let is_near = match beyond {
            None => top.checked_sub(frame.end)? <= ABOVE_START,
            Some(StackEntry::Exception) => top.checked_sub(frame.start)? <= LARGEST_ENTRY,
            Some(_) => false,
        };
        is_near.then_some((StackOwner::Core(0), top))
    }

    /// The runs of entries that lie on one stack. A frame beyond the bottom of its stack stays with it.
    fn parts(&self, walk: &Walk) -> Vec<Range<usize>> {
        let frames = walk.extents.iter().enumerate();
        let pointers: Vec<_> =
            (frames.filter_map(|(at, it)| Some((at, it.as_ref()?.start)))).collect();
        let are_on_one_stack = |&(inner_at, inner): &(usize, u64),
                                &(outer_at, outer): &(usize, u64)| {
            let step = outer.checked_sub(inner);
            match outer_at - inner_at {
                1 => step.is_some_and(|it| it <= LARGEST_FRAME),
                _ => {
                    step.is_some_and(|it| it <= LARGEST_ENTRY)
                        && self.area_with(inner) == self.area_with(outer)
                        && !self.main_top.is_some_and(|it| (inner..outer).contains(&it))
                }
            }
        };
        let runs = pointers.chunk_by(are_on_one_stack);
        (runs.filter_map(|it| Some(it.first()?.0..it.last()?.0 + 1))).collect()
    }
}

/// `used` reaches from the stack pointer to the top of the stack.
fn keep_if_deepest(
    walk: &Walk,
    part: Range<usize>,
    owner: StackOwner,
    used: Range<u64>,
    draft: &mut Draft,
) {
    let bytes = used.end.saturating_sub(used.start);
    let frames = frame_sizes(&walk.extents[part.clone()], &used);
    let known = (draft.recording.stack_use.get(&owner)).and_then(|it| it.deepest.as_ref());
    if known.map(|it| worth(it.bytes, &it.frames)) >= Some(worth(bytes, &frames)) {
        return;
    }
    if let Some(stack) = draft.stack(&walk.entries[part]) {
        let deepest = DeepestSample {
            bytes,
            stack,
            frames,
        };
        draft.recording.stack_use.entry(owner).or_default().deepest = Some(deepest);
    }
}

/// A sample's depth, less a little if its frames do not account for that.
fn worth(bytes: u64, frames: &[u64]) -> u64 {
    let unexplained = bytes.saturating_sub(frames.iter().sum());
    bytes - unexplained.min(WORTH_OF_A_PATH)
}

/// A mark has what lies between two frames. A frame that switches stacks has no end on this one.
fn frame_sizes(extents: &[Option<Range<u64>>], used: &Range<u64>) -> Vec<u64> {
    let mut reached = used.start;
    let sizes = (0..extents.len()).map(|at| {
        let next = || extents[at + 1..].iter().flatten().next().map(|it| it.start);
        let end = extents[at].as_ref().map(|it| it.end).or_else(next);
        let end = end.filter(|it| (reached..=used.end).contains(it));
        let end = end.unwrap_or(reached);
        end - std::mem::replace(&mut reached, end)
    });
    sizes.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_without_callers_is_kept_only_if_it_is_much_deeper() {
        let whole = worth(1296, &[616, 416, 216, 48]);
        assert!(worth(1304, &[8]) < whole && whole < worth(1700, &[8]));
    }
}
