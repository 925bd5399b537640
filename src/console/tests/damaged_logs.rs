//! Damages rows of each form of dump in each way. Only the losses that `docs/formats.md`
//! lists may change the profile in silence.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::printers::all_forms;
use super::*;
use crate::gmon::DumpForm;

const MESSAGES: [&str; 4] = [
    "[   12.300000] wdog: kick\n",
    "eth0: link is up\n",
    "\r\n<err> adc: timeout\r\n",
    "12.300000 add 2 tasks\n[ 12.4] second line\n",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Damage {
    Lost,
    Doubled,
    Cut,
    Digit,
    Message,
}

const DAMAGES: [Damage; 5] = [
    Damage::Lost,
    Damage::Doubled,
    Damage::Cut,
    Damage::Digit,
    Damage::Message,
];

/// Three runs of one build, whose bins and counts are of any size.
fn runs(target: Target, is_tagged: bool, random: &mut Rng) -> [Vec<u8>; 3] {
    [6, 9, 14].map(|arc_count| {
        let mut bins = vec![0; 150];
        for _ in 0..25 {
            let (start, most) = ([10, 90][random.usize(..2)], [3, 0x42][random.usize(..2)]);
            bins[start + random.usize(..25)] = random.u16(most - 2..=most) / random.u16(1..3);
        }
        let arcs =
            (0..arc_count).map(|n| [LOW + 16 * n, LOW + random.u64(..600), random.u64(1..9999)]);
        let file = if is_tagged {
            let start = Builder::tagged(target).histogram([LOW, LOW + 600], 100, &bins);
            arcs.fold(start, |all, [from, to, count]| all.arc(from, to, count))
        } else {
            arcs.fold(Builder::bsd(target, Some(100), &bins), |all, arc| {
                all.words(&arc)
            })
        };
        file.bytes
    })
}

struct Case<'a> {
    form: DumpForm,
    rows: &'a [String],
    row: usize,
    damage: Damage,
    /// Where in the row the damage is.
    column: usize,
    /// The lines that stand in its place.
    damaged: String,
}

impl<'a> Case<'a> {
    fn new(
        form: DumpForm,
        rows: &'a [String],
        row: usize,
        damage: Damage,
        random: &mut Rng,
    ) -> Self {
        let text = &rows[row];
        let digits = text.match_indices(|it: char| it.is_ascii_hexdigit());
        let column = match damage {
            Damage::Digit => random.choice(Vec::from_iter(digits)).map_or(0, |it| it.0),
            _ => random.usize(..text.len()),
        };
        let (front, rest) = text.split_at(column);
        let damaged = match damage {
            Damage::Lost => String::new(),
            Damage::Doubled => format!("{text}\n{text}"),
            Damage::Cut => front.to_owned(),
            Damage::Digit => format!("{front}{:x}{}", random.u8(..[5, 16][row % 2]), &rest[1..]),
            Damage::Message => format!("{front}{}{rest}", MESSAGES[random.usize(..4)]),
        };
        Self {
            form,
            rows,
            row,
            damage,
            column,
            damaged,
        }
    }

    fn dump(&self) -> String {
        let mut rows = self.rows.to_vec();
        rows[self.row].clone_from(&self.damaged);
        rows.join("\n")
    }

    fn is_bare(&self) -> bool {
        matches!(self.form, DumpForm::PlainHex | DumpForm::Base64)
    }

    /// Not in a heading, a `*` or a length, nor in a row whose own length nothing shows.
    fn is_in_a_row(&self) -> bool {
        let row = &self.rows[self.row];
        let is_last_of_od = self.row + 2 == self.rows.len()
            && self.form == DumpForm::Hexdump
            && !row.ends_with('|');
        let starts_as_a_word = !row.contains("..") && self.row == 0 && self.column <= 12;
        !starts_as_a_word
            && row.trim_end().len() > 8
            && !row.ends_with(':')
            && self.rows.len() > 1
            && !is_last_of_od
    }

    /// Whether the damage is of a kind that leaves no trace, and did no more harm than that kind.
    fn is_a_listed_loss(&self, clean: &Profile, read: &Profile, is_unverified: bool) -> bool {
        let only_arcs_lost =
            read.histograms == clean.histograms && read.arcs.len() < clean.arcs.len();
        let is_last = self.row + 1 == self.rows.len();
        let is_star = |row: Option<&String>| row.is_some_and(|row| row == "*");
        let is_by_star = is_star(self.rows.get(self.row + 1))
            || is_star(self.rows.get(self.row.wrapping_sub(1)));
        match self.damage {
            Damage::Digit => is_unverified || self.cells_show_alike(),
            Damage::Lost | Damage::Cut => {
                let is_gone = self.damage == Damage::Lost || self.column <= 10;
                only_arcs_lost && (self.is_bare() && is_unverified || is_last && is_gone)
                    || is_by_star && is_gone
            }
            Damage::Doubled | Damage::Message => false,
        }
    }

    /// The wrong digit turned one byte that shows as a dot into another.
    fn cells_show_alike(&self) -> bool {
        let front = &self.damaged[..self.column];
        let digits_before = front
            .bytes()
            .rev()
            .take_while(u8::is_ascii_hexdigit)
            .count();
        let start = self.column - digits_before % 2;
        let is_a_dot = |row: &str| {
            let cell = row
                .get(start..start + 2)
                .map(|it| u8::from_str_radix(it, 16));
            matches!(cell, Some(Ok(..b' ' | b'.' | 0x7f..)))
        };
        !self.is_bare()
            && front.contains(' ')
            && is_a_dot(&self.damaged)
            && is_a_dot(&self.rows[self.row])
    }
}

#[test]
fn a_damaged_row_gives_the_clean_profiles_or_an_error() {
    // `SEEDS=100` searches further.
    let seeds = std::env::var("SEEDS").map_or(1, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Rng::with_seed(0x51879 + seed);
        damage_each_form(LE32, false, &mut random);
        damage_each_form(LE64, true, &mut random);
    }
}

/// Each log has three dumps, of which one is damaged: at either end, and in between.
fn damage_each_form(target: Target, is_tagged: bool, random: &mut Rng) {
    let files = runs(target, is_tagged, random);
    let clean = files.each_ref().map(|it| contents(read(it, target)));
    let printed = files.each_ref().map(|it| all_forms(it));
    for (form, damage) in (0..printed[0].len()).flat_map(|form| DAMAGES.map(|it| (form, it))) {
        let place = random.usize(..3);
        let (kind, rows) = &printed[place][form];
        let last = rows.len() - 1;
        let chosen = [
            0,
            1,
            random.usize(..=last),
            random.usize(..=last),
            last.max(1) - 1,
            last,
        ];
        for row in BTreeSet::from(chosen)
            .into_iter()
            .filter(|&row| row <= last)
        {
            let case = Case::new(*kind, rows, row, damage, random);
            let mut dumps = printed.each_ref().map(|it| it[form].1.join("\n"));
            dumps[place] = case.dump();
            let log = dumps.map(|dump| format!("nsh> dump\n{dump}\n")).concat() + "nsh> ";
            check(&case, &log, place, &clean, target);
        }
    }
}

fn check(case: &Case<'_>, log: &str, place: usize, clean: &[Profile], target: Target) {
    let parse = |options| read_each(log, target, options);
    let error = match parse(ReadOptions::default()) {
        Ok(read) => return assert_nothing_unlisted(case, log, place, clean, &read),
        Err(error) => error.to_string(),
    };
    let story = format!("{error}\n{:?} {:?}\n{log}", case.damage, case.damaged);
    assert!(error.contains(" line"), "{story}");
    assert!(
        case.damage != Damage::Message || !case.is_in_a_row(),
        "{story}"
    );

    // With --salvage, the damaged dump costs only itself, and that is recorded.
    let read = parse(SALVAGE).expect(&story);
    let mut sources = read.iter().map(|it| &it.sources[0]);
    assert!(
        sources.any(|it| it.salvaged.is_some() || !it.skipped_dumps.is_empty()),
        "{story}"
    );
    let read = Vec::from_iter(read.into_iter().map(contents));
    let mut spared = clean.iter().enumerate().filter(|it| it.0 != place);
    assert!(
        spared.all(|it| read.contains(it.1)) && read.len() <= clean.len(),
        "{story}"
    );
}

/// The log's profiles are the clean ones, but for a listed loss in the one at `place`.
#[track_caller]
fn assert_nothing_unlisted(
    case: &Case<'_>,
    log: &str,
    place: usize,
    clean: &[Profile],
    read: &[Profile],
) {
    let Case {
        damage, damaged, ..
    } = case;
    let story = format!(
        "{damage:?} row {} of dump {place}: {damaged:?}\n{log}",
        case.row
    );
    // Of a dump that was a single line, nothing is left, or only the start that all have.
    let is_gone = case.rows.len() == 1
        && matches!(damage, Damage::Lost | Damage::Cut)
        && case.damaged.len() < 64;
    assert_eq!(read.len() + usize::from(is_gone), clean.len(), "{story}");
    for (number, (read, clean)) in read.iter().zip(clean).enumerate().filter(|_| !is_gone) {
        let is_unverified = read.sources[0].unverified;
        let read = contents(read.clone());
        let is_listed = number == place && case.is_a_listed_loss(clean, &read, is_unverified);
        assert!(read == *clean || is_listed, "{story}");
    }
}
