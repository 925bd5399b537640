//! A list with a heading, which says what each column holds.

use super::cells::{Cells, Flaw, ListLine};
use super::{LineKind, ListRow, number};

/// The first of these that a heading has parts its cells. Without any, spaces do.
const DELIMITERS: [u8; 4] = *b"\t;,|";
const NAME_THE_COLUMNS: &str = "use the heading PC for addresses, LR for their callers and Count \
     for counts, and remove other columns";

/// The words that give a column its role. The first role that fits is taken.
const WORDS: [(Role, &[&str]); 7] = [
    (Role::Share, &["percent", "percentage", "pct", "share"]),
    (Role::Remark, &["time", "timestamp"]),
    (Role::LinkRegister, &["lr", "ra", "link"]),
    (Role::Caller, &["caller", "return", "frame"]),
    (
        Role::Count,
        &["count", "counts", "samples", "hits", "weight", "n"],
    ),
    (
        Role::Address,
        &[
            "pc",
            "ip",
            "eip",
            "rip",
            "address",
            "addr",
            "addresses",
            "program",
        ],
    ),
    (
        Role::Remark,
        &[
            "function", "name", "symbol", "file", "line", "module", "index", "rank", "core", "cpu",
            "thread", "task", "sp",
        ],
    ),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Address,
    /// A return address. Several such columns go outwards.
    Caller,
    LinkRegister,
    Count,
    /// A percentage, which cannot stand for a count.
    Share,
    Remark,
    Unknown,
}

pub(super) struct Heading {
    pub delimiter: u8,
    line: usize,
    names: Vec<String>,
    roles: Vec<Role>,
    /// The position of the addresses.
    address: usize,
}

impl Heading {
    /// `line` is a heading if it names a column of addresses, and `next` fits it. Otherwise it is
    /// a title.
    pub fn of(line: &ListLine<'_>, next: &ListLine<'_>) -> Option<Self> {
        let text = line.text.trim_start_matches(['#', ' ']).to_owned().into();
        let delimiter = delimiter_of(line).unwrap_or(b' ');
        let names = Cells::of(ListLine { text, ..*line }, delimiter);
        let roles: Vec<_> = names.iter().map(|name| role_of(name)).collect();
        let address = roles.iter().position(|&it| it == Role::Address)?;
        let first = Cells::of(next.clone(), delimiter);
        let is_explicit = delimiter != b' ' && !roles.contains(&Role::Unknown);
        let fits = (first.len() == names.len() || is_explicit)
            && first.get(address).is_some_and(|it| starts_row(it));
        fits.then_some(Self {
            delimiter,
            line: line.number,
            names,
            roles,
            address,
        })
    }

    /// Fails if two columns could be the addresses, or the counts.
    pub fn check(&self) -> Result<(), Flaw> {
        let repeats = |&(at, role): &(usize, &Role)| {
            matches!(role, Role::Address | Role::Count) && self.roles[..at].contains(role)
        };
        match self.roles.iter().enumerate().find(repeats) {
            Some((at, _)) => Err(Flaw {
                line: self.line,
                column: at + 1,
                cause: format!("`{}` is the second column of its kind", self.names[at]),
                cure: NAME_THE_COLUMNS,
            }),
            None => Ok(()),
        }
    }

    pub fn read(&self, line: usize, cells: &[&str]) -> Result<LineKind, Flaw> {
        let flaw = |at: usize, cause: String, cure| Flaw {
            line,
            column: at + 1,
            cause,
            cure,
        };
        let cell = |at: usize| cells.get(at).copied().unwrap_or_default();
        if cells.iter().eq(&self.names) {
            return Ok(LineKind::Heading);
        }
        // A total, or a message among the samples.
        if !starts_row(cell(self.address)) && !cells.iter().any(|it| it.starts_with("0x")) {
            return Ok(LineKind::Text);
        }
        if let Some(at) = (self.roles.len()..cells.len()).find(|&at| !cell(at).is_empty()) {
            let cause = format!("`{}` has no heading", cell(at));
            return Err(flaw(
                at,
                cause,
                "put quotes around a cell that holds the delimiter",
            ));
        }
        let address = |at: usize| {
            let cause = || format!("`{}` is not a hexadecimal address", cell(at));
            number::address(cell(at)).ok_or_else(|| flaw(at, cause(), super::MEND_THE_LINE))
        };
        let mut row = ListRow::at(address(self.address)?);
        // Without counts each row is one sample, which other numbers in it may contradict.
        let may_weigh = |at| !self.roles.contains(&Role::Count) && number::is_numeric(cell(at));
        for (at, role) in self.roles.iter().enumerate() {
            match role {
                Role::Caller | Role::LinkRegister if cell(at).is_empty() => {}
                Role::Caller => row.stack.callers.push(address(at)?),
                Role::LinkRegister => row.stack.link_register = Some(address(at)?),
                Role::Count => {
                    let cause = || format!("`{}` is not clearly a whole count", cell(at));
                    row.stack.count = (number::count(cell(at), self.delimiter))
                        .ok_or_else(|| flaw(at, cause(), super::MEND_THE_LINE))?;
                }
                Role::Share if may_weigh(at) => {
                    let name = &self.names[at];
                    let cause = format!("the numbers under `{name}` are shares, not counts");
                    let cure = "add a column with each row's number of samples, and head it Count";
                    return Err(flaw(at, cause, cure));
                }
                Role::Unknown if may_weigh(at) => {
                    let cause = format!("the numbers under `{}` may be counts", self.names[at]);
                    return Err(flaw(at, cause, NAME_THE_COLUMNS));
                }
                _ => {}
            }
        }
        Ok(LineKind::Row(row))
    }
}

/// Fails if `line` has the form of a heading for `first_row`, but was not understood as one.
pub(super) fn refuse_unknown(line: &ListLine<'_>, first_row: &ListLine<'_>) -> Result<(), Flaw> {
    let Some(delimiter) = delimiter_of(line).filter(|_| !line.is_comment()) else {
        return Ok(());
    };
    let [names, cells] = [line, first_row].map(|it| Cells::of(it.clone(), delimiter));
    if names.len() != cells.len() || cells.iter().filter(|it| !it.is_empty()).count() < 2 {
        return Ok(());
    }
    // A spreadsheet pads a title to the table's width.
    match names.iter().all(|name| !name.is_empty()) {
        true => Err(Flaw {
            line: line.number,
            column: 1,
            cause: format!("the heading `{}` has no column of addresses", line.text),
            cure: NAME_THE_COLUMNS,
        }),
        false => Ok(()),
    }
}

fn delimiter_of(line: &ListLine<'_>) -> Option<u8> {
    (DELIMITERS.into_iter()).find(|&it| line.text.contains(char::from(it)))
}

fn starts_row(address: &str) -> bool {
    number::address(address).is_some() || number::is_numeric(address)
}

fn role_of(name: &str) -> Role {
    let name = name.to_lowercase().replace('%', " percent ");
    let words: Vec<_> = name.split(|it: char| !it.is_alphabetic()).collect();
    let fits = |known: &[&str]| known.iter().any(|it| words.contains(it));
    match WORDS.iter().find(|it| fits(it.1)) {
        Some(&(role, _)) => role,
        // Data frames leave their index without a name.
        None if name.is_empty() => Role::Remark,
        None => Role::Unknown,
    }
}
