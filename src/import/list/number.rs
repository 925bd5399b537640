//! Addresses and counts, as scripts and spreadsheets spell them.

/// Hexadecimal, with or without `0x`.
pub(super) fn address(cell: &str) -> Option<u64> {
    let digits = without_prefix(cell).unwrap_or(cell);
    let is_hexadecimal = digits.bytes().all(|it| it.is_ascii_hexdigit());
    u64::from_str_radix(digits, 16)
        .ok()
        .filter(|_| is_hexadecimal)
}

/// What follows `0x`, if that is there.
pub(super) fn without_prefix(cell: &str) -> Option<&str> {
    cell.strip_prefix("0x").or(cell.strip_prefix("0X"))
}

/// A whole decimal number: `12500`, `012500`, `12,500`, `12500.0` or `1.25E+04`. Where semicolons
/// part the cells, as in Europe, the marks for thousands and for fractions change places.
pub(super) fn count(cell: &str, delimiter: u8) -> Option<u64> {
    let (thousands, point) = if delimiter == b';' {
        ('.', ',')
    } else {
        (',', '.')
    };
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let is_mark = |it: char| it == thousands || it.is_whitespace() || "'’_".contains(it);
    let mut groups = cell.split(is_mark);
    let first = groups.next().filter(|it| is_digits(it));
    let is_grouped = |first: &str| first.len() <= 3 || first == cell;
    if first.is_some_and(is_grouped) && groups.all(|it| it.len() == 3 && is_digits(it)) {
        return cell.replace(is_mark, "").parse().ok();
    }
    // `12.000` is twelve to some, and twelve thousand to others.
    let could_be_thousands =
        (cell.split_once(point)).is_some_and(|it| it.0.len() <= 3 && it.1.len() == 3);
    let is_float =
        cell.starts_with(|it: char| it.is_ascii_digit()) && cell.contains([point, '.', '+']);
    let value: f64 = cell.replace(point, ".").parse().ok()?;
    let is_whole = value.fract() == 0.0 && value < u64::MAX as f64;
    (is_float && is_whole && !could_be_thousands).then_some(value as u64)
}

/// Whether the cell is some kind of number, if perhaps in brackets or after a label: `(120)`, `n=120`.
pub(super) fn is_numeric(cell: &str) -> bool {
    let value = cell.rsplit('=').next().unwrap_or(cell);
    let value = value.trim_start_matches(['(', '[', '{', '"', '\u{fffd}', '-', '+', '.']);
    value.starts_with(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_is_read_only_where_it_has_one_meaning() {
        for cell in [
            "12500", "012500", "12,500", "12 500", "12'500", "12500.0", "1.25E+04",
        ] {
            assert_eq!(count(cell, b','), Some(12_500), "{cell}");
        }
        for cell in ["12.500", "12500,0", "12500.0", "1,25E+04", "12\u{a0}500"] {
            assert_eq!(count(cell, b';'), Some(12_500), "{cell}");
        }
        for cell in [
            "", "12.000", "12.5", "-3", "1,25", "1e3", "NaN", "0x10", "1234,567", "６",
        ] {
            assert_eq!(count(cell, b','), None, "{cell}");
        }
        assert_eq!(count("12,000", b';'), None);
    }
}
