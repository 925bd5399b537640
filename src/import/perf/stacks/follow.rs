//! Turns a chain's addresses into the entries of a stack, with the callers that it has skipped.

use super::StackReader;
use super::chain::mode_of;
use crate::import::perf::code::{Content, Located};
use crate::import::perf::format::records::Mode;
use crate::import::perf::tasks::Process;
use crate::modules::Address;
use crate::recording::StackEntry;

/// What following a chain has shown.
#[derive(Default)]
pub(super) struct Course {
    /// How many of its entries were used, and how many of those are not the kernel's.
    pub entries: usize,
    pub user_steps: usize,
    /// It skips a caller, of which nothing could be found out.
    pub has_gap: bool,
    /// The latest Java method, if it was compiled and only the runtime has followed it.
    compiled: Option<Address>,
}

impl StackReader<'_> {
    /// Replaces [`Self::entries`] by those of [`Self::chain`].
    pub(super) fn follow(&mut self, process: &Process) -> Course {
        self.entries.clear();
        let (mut mode, mut is_pc, mut course) = (self.chain.mode, true, Course::default());
        for index in 0..self.chain.entries.len() {
            let entry = self.chain.entries[index];
            if let Some(next) = mode_of(entry) {
                is_pc |= next != mode;
                mode = next;
                continue;
            }
            let running = entry.wrapping_sub((!is_pc && !self.is_simpleperf).into());
            match self.locate(running, mode, process) {
                Some(located) if mode == Mode::User => {
                    self.push_in_program(located, process, &mut course);
                }
                Some(Located { at, .. }) => self.push_in_kernel(at),
                None if is_pc => self
                    .entries
                    .push(StackEntry::Code(self.code.modules.nowhere())),
                // In code without frame pointers the kernel follows whatever the register holds.
                None => break,
            }
            course.entries += 1;
            course.user_steps += usize::from(mode == Mode::User);
            is_pc = false;
        }
        if course.user_steps == 1 {
            self.push_link(None, process);
        }
        course
    }

    /// For a sample whose chain has no address. It is kept even where nothing is mapped.
    pub(super) fn push_program_counter(&mut self, process: &Process) {
        let located = self.locate(self.chain.ip, self.chain.mode, process);
        let at = located.map_or_else(|| self.code.modules.nowhere(), |it| it.at);
        self.entries.push(StackEntry::Code(at));
    }

    fn locate(&mut self, running: u64, mode: Mode, process: &Process) -> Option<Located> {
        match mode {
            Mode::Kernel => Some(Located {
                at: self.code.in_kernel(running),
                content: Content::Native,
            }),
            Mode::User => self.code.in_process(process, running),
            Mode::Other => None,
        }
    }

    /// A kernel without names is one frame, however deep it is.
    fn push_in_kernel(&mut self, at: Address) {
        if self.entries.last() != Some(&StackEntry::Code(at)) {
            self.entries.push(StackEntry::Code(at));
        }
    }

    fn push_in_program(&mut self, frame: Located, process: &Process, course: &mut Course) {
        let Located { at, content } = frame;
        let compiled = course.compiled.take();
        match content {
            // Android's interpreter has handed the method over to its compiled code.
            Content::Bytecode if compiled == Some(at) => return,
            Content::CompiledJava => course.compiled = Some(at),
            _ => course.compiled = compiled.filter(|_| self.code.is_in_runtime(at)),
        }
        if course.user_steps == 1 {
            self.push_link(Some(at), process);
        }
        if course.user_steps > 0 && content == Content::Native {
            course.has_gap |= !self.push_skipped(at, process);
        }
        self.entries.push(StackEntry::Code(at));
    }

    /// Adds the caller in the link register, if the chain skips it to go on with `next`.
    fn push_link(&mut self, next: Option<Address>, process: &Process) {
        let pc = self.entries.last().and_then(|it| it.address());
        let Some((pc, link)) = pc.zip(self.chain.link) else {
            return;
        };
        if self.chain.has_frame_pointers
            && let Some(Located { at, .. }) = (self.skipped.link_forms(link))
                .find_map(|link| self.code.in_process(process, link.wrapping_sub(1)))
            && self.skipped.is_caller(pc, at, next, self.code.modules)
        {
            self.entries.push(StackEntry::Code(at));
        }
    }

    /// Adds what the chain skips between the latest entry and `outer`. `false` if that is unknown.
    fn push_skipped(&mut self, outer: Address, process: &Process) -> bool {
        let inner = self.entries.last().and_then(|it| it.address());
        let Some(inner) = inner.filter(|_| self.chain.has_frame_pointers) else {
            return true;
        };
        let (files, mut listed) = (&mut self.code.files, None);
        let mut libraries = |number: usize, modules: &mut _| {
            let library = *listed
                .get_or_insert_with(|| files.libraries(process))
                .get(number)?;
            Some(files.find(library, modules))
        };
        let skipped = (self.skipped).between(inner, outer, self.code.modules, &mut libraries);
        self.entries
            .extend(skipped.has_gap.then_some(StackEntry::Gap));
        self.entries.extend(skipped.caller.map(StackEntry::Code));
        !skipped.has_gap || skipped.caller.is_some()
    }
}
