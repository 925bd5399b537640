//! Numbers as the views print them. The page's `format.js` does the same.

use crate::base::numbers::{self, ratio};
use crate::base::unit::Unit;
use crate::stacks::bounds::Bounds;

/// Blank for no part at all.
pub(super) fn percent(part: f64, whole: f64) -> String {
    match numbers::percent(part, whole) {
        0.0 => String::new(),
        ..0.05 => "<0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// Bounds as shares of `whole`, rounded outward: `3.1–45.0%`.
pub(super) fn range(bounds: Bounds, whole: f64) -> String {
    let tenths = |samples| numbers::tidy(1000.0 * ratio(samples, whole).min(1.0));
    if bounds.confirm(bounds.least, whole) {
        return format!("{:.1}%", tenths(bounds.least) / 10.0);
    }
    format!(
        "{:.1}–{:.1}%",
        tenths(bounds.least).floor() / 10.0,
        tenths(bounds.most).ceil() / 10.0
    )
}

/// With commas between thousands.
pub(super) fn count(count: u64) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub(super) fn counted(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", count(number))
}

/// To three digits, and with its unit if that is one of time.
pub(super) fn amount(value: f64, unit: &Unit) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    if *unit != Unit::Seconds {
        let is_whole = (value - value.round()).abs() < 1e-6 && value > 0.5;
        return if is_whole {
            count(value.round() as u64)
        } else {
            three_digits(value)
        };
    }
    let scales = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")];
    let fits = |&(scale, _): &(f64, &str)| value * scale >= 0.9995;
    let (scale, symbol) = scales.into_iter().find(fits).unwrap_or((1e9, "ns"));
    format!("{} {symbol}", three_digits(value * scale))
}

fn three_digits(value: f64) -> String {
    match value {
        ..0.005 => "<0.01".to_owned(),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => count(value.round() as u64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_have_three_digits_even_where_rounding_carries() {
        let seconds = [1234.5, 9.996, 0.99996, 0.0412, 3.5e-6, 2e-10];
        let expected = [
            "1,235 s", "10.0 s", "1.00 s", "41.2 ms", "3.50 µs", "0.20 ns",
        ];
        assert_eq!(seconds.map(|value| amount(value, &Unit::Seconds)), expected);
        assert_eq!([7.0, 2.5].map(|n| amount(n, &Unit::Samples)), ["7", "2.50"]);
    }
}
