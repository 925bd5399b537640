//! Lists of addresses, as a simulator, a probe or a decoder of SWO prints them. `docs/imports.md`
//! has their grammar.
//!
//! Text that holds a dump of a `gmon.out` is never read as a list. Skipped lines are a warning from 5%
//! of the rows, and always in a list with counts.

mod cells;
mod clock;
mod headed;
mod number;
mod plain;
mod skipped;

use super::addresses::{self, BareStack, RecordingBuilder};
use super::fault::{self, Fault};
use crate::base::contents::{Contents, is_gzip};
use crate::base::input;
use crate::base::wording::plural;
use crate::console;
use crate::gmon;
use crate::modules::Modules;
use crate::recording::Recording;
use cells::{Cells, Flaw, ListLine};
use clock::Clock;
use headed::Heading;
use plain::Plain;
use skipped::Skipped;

/// A list of this many rows may have any amount of other text around it.
const MANY_ROWS: u64 = 100;
/// `gmon` and the start of its version, as dumps of bytes, of halves and of words spell it.
const MAGIC_IN_HEXADECIMAL: [&str; 3] = ["676d6f6e0", "6d676e6f0", "6e6f6d670"];
const MEND_THE_LINE: &str = "fix that line, or pass --salvage to leave it out";

struct ListRow {
    stack: BareStack,
    /// Where the count stood, if no heading says that it is one.
    count_column: Option<usize>,
}

/// What a line turns out to be.
enum LineKind {
    Row(ListRow),
    /// The heading once more, as where files were joined.
    Heading,
    Text,
}

enum Grammar {
    Headed(Heading),
    Plain(Plain),
}

/// A text that is a list, from its first row on.
struct List {
    grammar: Grammar,
    cells: Cells,
}

/// Text has no NUL, unless it is UTF-16 or a serial line's noise, and a profile's header has many.
pub(super) fn may_start(start: &[u8]) -> bool {
    let text = input::text(start);
    text.matches('\0').count() * 16 <= text.len() && !gmon::looks_like_profile(start)
}

/// What the first pass over a list has found.
pub(crate) struct Survey {
    /// A flaw, if its columns are unclear.
    list: Result<List, Flaw>,
    /// The fault of a gzip file that is cut off.
    cut: Option<Fault>,
}

/// `None` if the text is no list. Whole or damaged, a dump of a profile is left to the reader that
/// can say what is wrong with it.
pub(super) fn survey(contents: &Contents) -> Option<Survey> {
    let (bytes, cut) = fault::whole(contents).ok()?;
    let text = input::text(bytes);
    let list = (!spells_magic(&text) && !is_gzip(bytes)).then(|| List::in_text(&text))??;
    let holds_profile = gmon::is_profile(bytes) || console::profiles::holds_dump(bytes);
    (!holds_profile).then_some(Survey { list, cut })
}

pub(super) fn read(
    survey: Survey,
    modules: &mut Modules,
    salvage: bool,
) -> Result<Recording, Fault> {
    addresses::record("a list of addresses", modules, |builder| {
        add_rows(survey.list?, builder, salvage)?;
        let cut = survey.cut.map(|it| it.salvaged(salvage)).transpose()?;
        builder.recording.findings.extend(cut);
        Ok(())
    })
}

fn add_rows(list: List, builder: &mut RecordingBuilder<'_>, salvage: bool) -> Result<(), Fault> {
    let List { grammar, cells } = list;
    let (mut skipped, mut clock) = (Skipped::default(), Clock::default());
    cells.for_each(|line, cells| {
        let reading = match &grammar {
            Grammar::Headed(heading) => heading.read(line, cells),
            Grammar::Plain(plain) => plain.read(line, cells, |it| builder.is_code(it)),
        };
        match reading {
            Ok(LineKind::Row(row)) => {
                clock.look_at(line, &row);
                skipped.pass_row(row.stack.count);
                builder.add(&row.stack)?;
            }
            Ok(LineKind::Heading) => {}
            Ok(LineKind::Text) => skipped.add_text(line),
            Err(_) if salvage => skipped.add_row(line),
            Err(flaw) => return Err(flaw.into()),
        }
        Ok::<_, Fault>(())
    })?;
    clock.check()?;
    if skipped.rows == 0 || builder.is_mostly_elsewhere() {
        let cause = format!(
            "reads as a list of addresses, but only {} of its {} are in the code of {}",
            builder.in_code,
            plural(builder.with_address, "line"),
            builder.image.path().display()
        );
        let cure = "pass the image that ran, with --load-bias or --module if its code was loaded \
             elsewhere; if this is a hex dump, print the whole gmon.out again";
        return Err(Fault::Unusable(cause, cure));
    }
    builder.recording.findings.extend(skipped.finding());
    Ok(())
}

impl ListRow {
    fn at(address: u64) -> Self {
        Self {
            stack: BareStack::at(address),
            count_column: None,
        }
    }
}

impl List {
    /// The list starts after a heading, or else at the first row. All before that is titles.
    /// `None` for a text that is no list, and a flaw for one whose columns are unclear.
    fn in_text(text: &str) -> Option<Result<Self, Flaw>> {
        let (mut lines, mut title) = (cells::lines(text), None::<ListLine<'_>>);
        let mut titles = 0;
        loop {
            let rest = lines.clone().filter(|it| !it.is_comment());
            let Some(line) = lines.next() else {
                return plain::misplaced_address(text).map(Err);
            };
            if let Some(heading) = title.as_ref().and_then(|it| Heading::of(it, &line)) {
                return Some(heading.check().map(|()| Self {
                    cells: Cells::new(rest, heading.delimiter),
                    grammar: Grammar::Headed(heading),
                }));
            }
            if plain::is_row(&line) {
                let list = Self::plain(rest, titles)?;
                let heading = title.map_or(Ok(()), |it| headed::refuse_unknown(&it, &line));
                return Some(heading.map(|()| list));
            }
            // Neither a comment nor a rule parts a heading from its rows.
            let is_aside = line.is_comment() && title.as_ref().is_some_and(|it| !it.is_comment());
            if !is_aside && line.text.contains(char::is_alphanumeric) {
                titles += u64::from(!line.is_comment());
                title = Some(line);
            }
        }
    }

    fn plain<'t>(lines: impl Iterator<Item = ListLine<'t>> + Clone, titles: u64) -> Option<Self> {
        let delimiter = lines.clone().find_map(|line| plain::delimiter_of(&line));
        let cells = Cells::new(lines, delimiter.unwrap_or(b' '));
        let plain = Plain::survey(&cells);
        let is_mostly_rows = plain.rows >= MANY_ROWS || plain.rows * 2 >= plain.lines + titles;
        (is_mostly_rows && !plain.is_like_dump()).then_some(Self {
            grammar: Grammar::Plain(plain),
            cells,
        })
    }
}

fn spells_magic(text: &str) -> bool {
    let start = text
        .get(..text.floor_char_boundary(64 << 10))
        .unwrap_or_default();
    let mut digits = start.to_ascii_lowercase().replace("0x", "");
    digits.retain(|it| !it.is_whitespace() && it != ',');
    MAGIC_IN_HEXADECIMAL.iter().any(|it| digits.contains(it))
}
