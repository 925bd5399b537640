//! One line of a list of addresses.

/// A word that may be an address or a count.
#[derive(Debug, Clone, Copy)]
pub(super) struct Number {
    pub hexadecimal: u64,
    /// `None` if it has a prefix, a letter or a zero in front, as only addresses do.
    pub decimal: Option<u64>,
    pub digits: usize,
    /// It has `0x` or a zero in front.
    pub is_marked: bool,
}

/// With fewer characters, a number before words is more likely a log's than an address.
const DIGITS_OF_AN_ADDRESS: usize = 6;

/// Fills `numbers` with those that the line starts with, after any stamp or label. Says whether
/// the line is a row: what follows them may be a remark, such as a name, but no further number.
pub(super) fn parse(line: &str, numbers: &mut Vec<Number>) -> bool {
    numbers.clear();
    let stamp = line.strip_prefix('[').and_then(|it| it.split_once(']'));
    let line = stamp.map_or(line, |(_, rest)| rest);
    let is_gap = |it: char| it.is_whitespace() || matches!(it, ',' | ';' | ':' | '=' | '"');
    let words = line.split(is_gap).filter(|word| !word.is_empty());
    let mut words = words.skip_while(|word| word.eq_ignore_ascii_case("pc"));
    while let Some(word) = words.next() {
        let Some(number) = number(word).or_else(|| spreadsheets_count(word)) else {
            let is_numeric = |it: &str| {
                it.trim_start_matches(['-', '+', '.'])
                    .starts_with(char::is_numeric)
            };
            return numbers.iter().any(|it| it.digits >= DIGITS_OF_AN_ADDRESS)
                && !is_numeric(word)
                && !words.any(is_numeric);
        };
        numbers.push(number);
    }
    !numbers.is_empty()
}

/// `65.0` or `6.5E+01`, which is no address.
fn spreadsheets_count(word: &str) -> Option<Number> {
    let value: f64 = word.contains(['.', '+']).then(|| word.parse().ok())??;
    (value >= 0.0 && value.fract() == 0.0).then_some(Number {
        hexadecimal: u64::MAX,
        decimal: Some(value as u64),
        digits: 0,
        is_marked: false,
    })
}

/// A word of letters alone, such as `add`, is a title's.
fn number(word: &str) -> Option<Number> {
    let unprefixed = word.strip_prefix("0x").or(word.strip_prefix("0X"));
    let digits = unprefixed.unwrap_or(word);
    let is_number = digits.bytes().all(|it| it.is_ascii_hexdigit())
        && (word.len() >= 8 || word.bytes().any(|it| it.is_ascii_digit()));
    if !is_number || digits.len() > 16 {
        return None;
    }
    let is_plain = word == "0" || !word.starts_with('0');
    Some(Number {
        hexadecimal: u64::from_str_radix(digits, 16).ok()?,
        decimal: word.parse().ok().filter(|_| is_plain),
        digits: word.len(),
        is_marked: !is_plain,
    })
}

/// The lines that are neither blank nor comments, each with its number. They end in any way.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    let is_padding = |it: char| it.is_whitespace() || matches!(it, '\0' | '\x1a' | '\u{feff}');
    let lines = text
        .split(end)
        .map(move |line| line.trim_matches(is_padding));
    (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}
