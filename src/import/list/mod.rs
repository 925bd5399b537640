//! Lists of addresses, as a simulator, a probe or a decoder of SWO prints them.

mod row;
mod survey;

use super::fault::Fault;
use super::{Source, check_size};
use crate::findings::wording::{percent, plural};
use crate::findings::{Finding, Severity};
use crate::gmon::{Profile, ReadOptions};
use crate::program::modules::Modules;
use crate::recording::{Recording, Sample, Step, Thread};
use crate::{Image, input};
use row::Number;
use survey::{Counts, Survey};

/// With fewer of its rows in code than this, a text is not taken for a list of this program.
const LEAST_SHARE_IN_CODE: f64 = 0.2;
const MATERIAL_SHARE: f64 = 0.05;
/// `gmon` and the start of its version, as dumps of bytes, of halves and of words spell it.
const MAGIC_IN_HEXADECIMAL: [&str; 3] = ["676d6f6e0", "6d676e6f0", "6e6f6d670"];

/// Text has no NUL, unless it is UTF-16 or a serial line's noise, and a profile's header has many.
pub(super) fn may_start(start: &[u8]) -> bool {
    let text = input::text(start);
    text.matches('\0').count() * 16 <= text.len() && !crate::gmon::looks_like_profile(start)
}

/// `None` if the text is no list, or holds a profile's dump.
pub(super) fn read(
    source: Source<'_>,
    modules: &mut Modules,
    salvage: bool,
) -> Result<Option<Recording>, Fault> {
    let (Some(image), Ok((bytes, gzip_flaw))) = (modules.main_image(), source.whole()) else {
        return Ok(None);
    };
    let text = input::text(&bytes);
    if spells_magic(&text) {
        return Ok(None);
    }
    let survey = Survey::of(&text, modules);
    let holds_dump =
        || Profile::parse_each("", &bytes, image.target(), ReadOptions::default()).is_ok();
    if !survey.is_mostly_rows() || survey.is_like_dump() || holds_dump() {
        return Ok(None);
    }
    let mut list = List {
        recording: Recording::default(),
        modules,
        image,
        counts: survey.counts()?,
        rows_in_code: 0,
        elsewhere: (0.0, None),
        skipped: Vec::new(),
    };
    list.read(&text)?;
    if (list.rows_in_code as f64) < survey.rows as f64 * LEAST_SHARE_IN_CODE {
        let cause = format!(
            "reads as a list of addresses, but only {} of its {} are in the code of {}",
            list.rows_in_code,
            plural(survey.rows, "line"),
            image.path().display()
        );
        let cure = "name the image that ran, with --load-bias or --module if code lay elsewhere; \
                    if this is a hex dump, print the whole gmon.out again";
        let fault = Fault::Unusable(cause, cure);
        return if survey.has_stacks() {
            Ok(None)
        } else {
            Err(fault)
        };
    }
    let findings = [
        list.elsewhere(),
        list.skipped(survey.rows),
        list.no_stacks(),
    ];
    let mut recording = list.recording;
    recording.findings.extend(findings.into_iter().flatten());
    (recording.findings).extend(gzip_flaw.map(|it| it.salvaged(salvage)).transpose()?);
    (recording.origin, recording.unit) = ("a list of addresses".into(), "samples".into());
    recording.threads.push(Thread::default());
    Ok(Some(recording))
}

/// Whole or damaged, a dump is for the reader that can say what is wrong with it.
fn spells_magic(text: &str) -> bool {
    let start = text
        .get(..text.floor_char_boundary(64 << 10))
        .unwrap_or_default();
    let mut digits = start.to_ascii_lowercase().replace("0x", "");
    digits.retain(|it| !it.is_whitespace() && it != ',');
    MAGIC_IN_HEXADECIMAL.iter().any(|it| digits.contains(it))
}

struct List<'a> {
    recording: Recording,
    modules: &'a Modules,
    image: &'a Image,
    counts: Counts,
    rows_in_code: u64,
    /// The samples in no image's code, and the first of their addresses.
    elsewhere: (f64, Option<u64>),
    /// The numbers of the other lines among the rows.
    skipped: Vec<usize>,
}

impl List<'_> {
    fn read(&mut self, text: &str) -> Result<(), Fault> {
        let (mut numbers, mut has_started) = (Vec::new(), false);
        let mut among_rows = 0;
        for (number, line) in row::lines(text) {
            let is_row = row::parse(line, &mut numbers);
            // A title has no address, so the first or last line is a damaged row if it has one.
            let has_address = numbers
                .iter()
                .any(|it| self.modules.has_code_at(it.hexadecimal));
            // As in a flame graph's input, semicolons lead from the outermost frame inwards.
            let is_added = is_row && self.add(&mut numbers, line.contains(';')).is_some();
            if !is_added && (has_started || has_address) {
                self.skipped.push(number);
            }
            if is_added || has_address {
                (has_started, among_rows) = (true, self.skipped.len());
            }
            check_size(&self.recording)?;
        }
        self.skipped.truncate(among_rows);
        Ok(())
    }

    fn add(&mut self, numbers: &mut [Number], is_outermost_first: bool) -> Option<()> {
        let counts = match (self.counts, &*numbers) {
            (Counts::None, [rest @ .., last]) if self.is_count(last, rest) => Counts::Last,
            (Counts::None, [first, rest @ ..]) if self.is_count(first, rest) => Counts::First,
            (counts, _) => counts,
        };
        let (count, addresses) = match (counts, numbers) {
            (Counts::None, all) => (1, all),
            (Counts::First, [count, rest @ ..]) | (Counts::Last, [rest @ .., count]) => {
                (count.decimal?, rest)
            }
            (_, []) => return None,
        };
        if !is_outermost_first {
            addresses.reverse();
        }
        let (pc, returns) = addresses.split_last()?;
        let code = |number: &Number| self.image.arch().code_address(number.hexadecimal);
        let calls = returns
            .iter()
            .map(code)
            .filter(|&it| it != 0)
            .map(|it| it - 1);
        let steps = calls
            .chain([code(pc)])
            .map(|it| Step::Code(self.modules.address_of(it)));
        // Zeros are what a dump has most of, and firmware often has code there.
        if code(pc) != 0 && self.modules.has_code_at(code(pc)) {
            self.rows_in_code += 1;
        } else if !self.modules.has_code_at(code(pc)) {
            self.elsewhere.0 += count as f64;
            self.elsewhere.1.get_or_insert(pc.hexadecimal);
        }
        if count > 0 {
            let stack = self.recording.stacks.add(steps)?;
            self.recording.add(Sample {
                stack,
                thread: 0,
                count: count.try_into().unwrap_or(u32::MAX),
                weight: count as f64,
                time: 0.0,
            });
        }
        Some(())
    }

    /// In a list whose other lines have no count: whether `number` is unlike the `rest` of its line.
    fn is_count(&self, number: &Number, rest: &[Number]) -> bool {
        let is_unlike = |other: &Number| {
            other.is_marked
                || other.digits > number.digits && !self.modules.has_code_at(number.hexadecimal)
        };
        number.decimal > Some(0) && !rest.is_empty() && rest.iter().all(is_unlike)
    }

    fn elsewhere(&self) -> Option<Finding> {
        let total: f64 = self.recording.samples.iter().map(|it| it.weight).sum();
        let (weight, example) = (self.elsewhere.0, self.elsewhere.1?);
        let message = format!(
            "{} of the samples lie outside the code of {}, such as {example:#x}. Add the ROM or \
             library that is there with --module FILE[@ADDRESS]",
            percent(weight, total),
            self.image.path().display()
        );
        let severity = Severity::warning_if(weight >= total * MATERIAL_SHARE);
        (weight > 0.0).then(|| severity.of("time-elsewhere", message))
    }

    fn skipped(&self, rows: u64) -> Option<Finding> {
        let message = format!(
            "left out {} that the list's other lines do not resemble, from line {} on. If they \
             are samples, mend them or print the list again",
            plural(self.skipped.len() as u64, "line"),
            self.skipped.first()?
        );
        // A line with a count may have stood for any number of samples.
        let is_material = self.counts != Counts::None
            || self.skipped.len() as f64 >= rows as f64 * MATERIAL_SHARE;
        Some(Severity::warning_if(is_material).of("lost-samples", message))
    }

    fn no_stacks(&self) -> Option<Finding> {
        let message = "the list has no call stacks, so each total is the function's own time. \
                       Put the return addresses after each address, or use --record";
        let mut nodes = self.recording.stacks.nodes().iter();
        (nodes.all(|(caller, _)| caller.is_none())).then(|| Severity::Note.of("no-arcs", message))
    }
}
