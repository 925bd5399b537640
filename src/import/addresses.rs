//! Turns stacks of bare addresses, which say nothing of where code was loaded, into a recording.
//!
//! A link register is the caller if the call before its address can lead to the sampled function. On
//! RISC-V and AArch64, any call outside that function counts.

use std::cell::OnceCell;

use super::check_size;
use super::fault::Fault;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::unit::Unit;
use crate::base::wording::percent;
use crate::image::Image;
use crate::image::arch::Family;
use crate::image::code::Before;
use crate::modules::Modules;
use crate::recording::{Measure, Paths, Recording, Sample, StackEntry, Thread, ThreadNumbers};
use crate::states;
use crate::unwind::Functions;

/// With fewer of its stacks in code than this, a file is not taken to be of this program.
const LEAST_SHARE_IN_CODE: f64 = 0.2;
const MATERIAL_SHARE: f64 = 0.05;
/// A function's first instruction seldom has a larger share of the samples.
const DOUBTFUL_ZEROS: f64 = 0.1;

/// Some samples of one stack.
pub(super) struct BareStack {
    pub address: u64,
    /// Return addresses, innermost first.
    pub callers: Vec<u64>,
    pub link_register: Option<u64>,
    pub count: u64,
}

pub(super) struct RecordingBuilder<'a> {
    pub recording: Recording,
    modules: &'a Modules,
    pub image: &'a Image,
    functions: OnceCell<Functions>,
    has_function_at_zero: OnceCell<bool>,
    /// How many stacks had an address, and how many of those end in an image's code.
    pub with_address: u64,
    pub in_code: u64,
    /// The samples of a core that gave no address.
    asleep: u64,
    /// The samples in no image's code, and the first of their addresses.
    elsewhere: (f64, Option<u64>),
    /// The samples at address 0, where a function starts.
    at_zero: f64,
}

impl BareStack {
    pub fn at(address: u64) -> Self {
        Self {
            address,
            callers: Vec::new(),
            link_register: None,
            count: 1,
        }
    }
}

/// The recording that `fill` builds, with its sleep found.
pub(super) fn record(
    origin: &str,
    modules: &mut Modules,
    fill: impl FnOnce(&mut RecordingBuilder<'_>) -> Result<(), Fault>,
) -> Result<Recording, Fault> {
    let Some(image) = modules.main_image() else {
        let cause = "has only addresses, so it needs its image";
        return Err(Fault::Unusable(
            cause.into(),
            "pass the image first, and this file after it",
        ));
    };
    let mut builder = RecordingBuilder::new(origin, modules, image);
    fill(&mut builder)?;
    let no_stacks = builder.no_stacks();
    if no_stacks.is_some() {
        builder.recording.paths = Paths::Absent;
    }
    let findings = [builder.elsewhere(), builder.doubtful_zeros(), no_stacks];
    let (mut recording, asleep) = (builder.recording, builder.asleep);
    recording.findings.extend(findings.into_iter().flatten());
    states::find_sleep(&mut recording, modules);
    if asleep > 0 {
        let (entry, thread) = states::without_address(0, modules);
        let thread = ThreadNumbers::of(&recording.threads).number(thread, &mut recording.threads);
        add_samples(&mut recording, [entry], thread, asleep);
    }
    Ok(recording)
}

/// Whether a function of this machine can return only through its link register. That register then
/// holds either the function's own return address, or that of its latest call.
pub(super) fn returns_by_link(image: &Image) -> bool {
    matches!(image.arch().family(), Family::Riscv | Family::Aarch64)
}

fn add_samples(
    recording: &mut Recording,
    outermost_first: impl IntoIterator<Item = StackEntry>,
    thread: u32,
    count: u64,
) {
    if let Some(stack) = recording.stacks.add(outermost_first) {
        recording.add(Sample {
            stack,
            thread,
            count,
            weight: count as f64,
            ..Sample::default()
        });
    }
}

impl<'a> RecordingBuilder<'a> {
    fn new(origin: &str, modules: &'a Modules, image: &'a Image) -> Self {
        Self {
            recording: Recording {
                origin: origin.into(),
                unit: Unit::Samples,
                measure: Measure::Named("samples".into()),
                threads: vec![Thread::default()],
                ..Recording::default()
            },
            modules,
            image,
            functions: OnceCell::new(),
            has_function_at_zero: OnceCell::new(),
            with_address: 0,
            in_code: 0,
            asleep: 0,
            elsewhere: (0.0, None),
            at_zero: 0.0,
        }
    }

    /// The Thumb bit does not matter.
    pub fn is_code(&self, address: u64) -> bool {
        (self.modules).has_code_at(self.image.arch().code_address(address))
    }

    pub fn is_mostly_elsewhere(&self) -> bool {
        (self.in_code as f64) < self.with_address as f64 * LEAST_SHARE_IN_CODE
    }

    pub fn add(&mut self, stack: &BareStack) -> Result<(), Fault> {
        let code = |address: u64| self.image.arch().code_address(address);
        let (pc, is_in_code) = (code(stack.address), self.is_code(stack.address));
        if self.stands_for_sleep(pc, is_in_code) {
            self.asleep = self.asleep.saturating_add(stack.count);
            return Ok(());
        }
        let link = (stack.link_register.map(code)).filter(|&it| self.returns_from(pc, it));
        // A stack with a link register may give the same caller again.
        let callers = stack.callers.iter().copied().map(code);
        let link = link.filter(|&it| callers.clone().next() != Some(it));
        let calls = (link.into_iter().chain(callers)).filter_map(|it| it.checked_sub(1));
        let entries =
            (calls.rev().chain([pc])).map(|it| StackEntry::Code(self.modules.address_of(it)));
        if stack.count > 0 {
            add_samples(&mut self.recording, entries, 0, stack.count);
        }
        if !is_in_code {
            self.elsewhere.0 += stack.count as f64;
            self.elsewhere.1.get_or_insert(stack.address);
        }
        // Zeros are no sign that the image is the right one.
        if pc == 0 {
            self.at_zero += stack.count as f64;
        } else {
            self.with_address += 1;
            self.in_code += u64::from(is_in_code);
        }
        check_size(&self.recording)
    }

    /// A register that samples the program counter reads all ones while the core sleeps or is
    /// halted, and decoders of SWO print 0 for a packet of sleep.
    fn stands_for_sleep(&self, pc: u64, is_in_code: bool) -> bool {
        match pc {
            0 => {
                !(is_in_code
                    && *(self.has_function_at_zero).get_or_init(|| self.starts_function(0)))
            }
            _ => [u32::MAX.into(), u64::MAX].contains(&(pc | 1)),
        }
    }

    /// A Cortex-M's table of vectors lies among the code, and may have a function's symbol.
    fn starts_function(&self, running: u64) -> bool {
        let at = self.modules.address_of(running);
        (self.modules[at.module].image.as_ref()).is_some_and(|image| {
            image.vector_table().is_none_or(|it| it.0 != at.offset)
                && Functions::new(image).extent(at.offset).is_some()
        })
    }

    /// Whether the function at `pc` can have been called by the instruction before `link`. Once a
    /// function has made a call of its own, the link register no longer holds its caller.
    fn returns_from(&self, pc: u64, link: u64) -> bool {
        let bias = self.modules.main().map_or(0, |main| main.bias);
        let functions = self.functions.get_or_init(|| Functions::new(self.image));
        let [pc, link] = [pc, link].map(|it| it.wrapping_sub(bias));
        let is_outside = || functions.extent(link) != functions.extent(pc);
        match self.image.call_before(link) {
            Before::Call(target) if functions.extent(target) == functions.extent(pc) => true,
            // The function that was called may have ended in a jump to this one.
            Before::Call(_) => returns_by_link(self.image) && is_outside(),
            Before::IndirectCall | Before::Unreadable => {
                self.image.is_code_at(link) && is_outside()
            }
            Before::NoCall => false,
        }
    }

    /// The samples that have an address.
    fn total(&self) -> f64 {
        self.recording.weight_on_core()
    }

    fn elsewhere(&self) -> Option<Finding> {
        let (weight, example) = (self.elsewhere.0, self.elsewhere.1?);
        let message = format!(
            "{} of the samples lie outside the code of {}, such as {example:#x}. Add the ROM or \
             library that is there with --module FILE[@ADDRESS]",
            percent(weight, self.total()),
            self.image.path().display()
        );
        let severity = Severity::warning_if(weight >= self.total() * MATERIAL_SHARE);
        (weight > 0.0).then(|| severity.of(FindingCode::TimeElsewhere, message))
    }

    fn doubtful_zeros(&self) -> Option<Finding> {
        (self.at_zero > self.total() * DOUBTFUL_ZEROS).then(|| {
            let message = format!(
                "{} of the samples are at address 0, and are charged to the function that starts \
                 there. If the list uses 0 for a sleeping core, write 0xffffffff instead",
                percent(self.at_zero, self.total())
            );
            Severity::Warning.of(FindingCode::StuckSampler, message)
        })
    }

    fn no_stacks(&self) -> Option<Finding> {
        let message = "the list has no call stacks, so each function's total equals its self \
             time. Put the return addresses after each address, or use --record";
        let mut nodes = self.recording.stacks.nodes().iter();
        (nodes.all(|(caller, _)| caller.is_none()))
            .then(|| Severity::Note.of(FindingCode::NoArcs, message))
    }
}
