//! Text with `printf`'s formats, at a fraction of `fmt`'s cost.

#[derive(Default)]
pub(super) struct Text(pub Vec<u8>);

impl Text {
    pub fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(text.as_ref());
        self
    }

    pub fn spaces(&mut self, count: usize) -> &mut Self {
        self.blank(count);
        self
    }

    /// `%W.Ws`
    pub fn right(&mut self, text: impl AsRef<[u8]>, width: usize) -> &mut Self {
        let text = cut(text.as_ref(), width);
        self.spaces(width - text.len()).text(text)
    }

    /// `%-W.Ws`
    pub fn left(&mut self, text: impl AsRef<[u8]>, width: usize) -> &mut Self {
        let text = cut(text.as_ref(), width);
        self.text(text).spaces(width - text.len())
    }

    /// `%Wlu`
    pub fn integer(&mut self, value: u64, width: usize) -> &mut Self {
        let length = digit_count(value);
        let field = self.blank(length.max(width));
        write_digits(value, &mut field[width.saturating_sub(length)..]);
        self
    }

    /// `%-Wlu`
    pub fn integer_left(&mut self, value: u64, width: usize) -> &mut Self {
        let length = digit_count(value);
        write_digits(value, &mut self.blank(length.max(width))[..length]);
        self
    }

    /// `%W.Df`, for one or two decimals.
    pub fn fixed<const DECIMALS: usize>(&mut self, value: f64, width: usize) -> &mut Self {
        let scale = 10u64.pow(DECIMALS as u32);
        let Some(scaled) = scale_exactly(value, scale) else {
            // Zero divided by zero has its sign bit set on x86, and glibc shows that.
            return match value.is_nan() {
                true => self.right("-nan", width.max(4)),
                false => self.text(format!("{value:width$.DECIMALS$}")),
            };
        };
        let mut fraction = [0; DECIMALS];
        write_digits(scaled % scale, &mut fraction);
        self.integer(scaled / scale, width.saturating_sub(DECIMALS + 1))
            .text(".")
            .text(fraction)
    }

    /// `[N]` for an entry that the call graph lists, `(N)` for one that it does not.
    pub fn entry_number(&mut self, number: u32, is_listed: bool) -> &mut Self {
        let (open, close) = if is_listed {
            (b'[', b']')
        } else {
            (b'(', b')')
        };
        self.text([open]).integer(number.into(), 0).text([close])
    }

    /// Cuts or pads what `write` appends to `width`.
    pub fn field(&mut self, width: usize, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let end = self.0.len() + width;
        write(self).0.resize(end, b' ');
        self
    }

    fn blank(&mut self, count: usize) -> &mut [u8] {
        let start = self.0.len();
        self.0.resize(start + count, b' ');
        &mut self.0[start..]
    }
}

fn cut(text: &[u8], width: usize) -> &[u8] {
    &text[..text.len().min(width)]
}

pub(super) fn digit_count(value: u64) -> usize {
    value.checked_ilog10().unwrap_or(0) as usize + 1
}

fn write_digits(mut value: u64, field: &mut [u8]) {
    for digit in field.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}

/// `value` times a `scale` of up to 100, rounded to nearest and ties to even, with no error.
/// `None` if it is negative, huge or not a number.
fn scale_exactly(value: f64, scale: u64) -> Option<u64> {
    const FRACTION_BITS: u32 = 52;
    /// The biased exponent at which the significand is the value.
    const WHOLE: u64 = 1075;
    let bits = value.to_bits();
    // From 63 up the shift leaves nothing, so zero and the tiniest values need no case of their own.
    let shift = WHOLE
        .checked_sub(bits >> FRACTION_BITS)
        .filter(|&shift| shift > 0)?
        .min(63);
    let scaled = (bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS) * scale;
    let just_under_half = (1 << (shift - 1)) - 1;
    Some((scaled + just_under_half + (scaled >> shift & 1)) >> shift)
}

/// `%g`: six significant digits, without trailing zeros.
pub(super) fn general(value: f64) -> String {
    let trim = |digits: &str| match digits.contains('.') {
        true => digits
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{value:.5e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((_, power @ -4..6)) => trim(&format!("{value:.*}", (5 - power) as usize)),
        Some((digits, power)) => format!("{}e{power:+03}", trim(digits)),
        None => scientific,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn fixed(value: f64, decimals: u32) -> String {
        let mut text = Text::default();
        match decimals {
            1 => text.fixed::<1>(value, 7),
            _ => text.fixed::<2>(value, 7),
        };
        String::from_utf8(text.0).unwrap()
    }

    #[test]
    fn ties_go_to_even_only_when_they_are_exact() {
        assert_eq!(fixed(0.125, 2), "   0.12");
        assert_eq!(fixed(0.375, 2), "   0.38");
        assert_eq!(fixed(0.005, 2), "   0.01");
        assert_eq!(fixed(0.015, 2), "   0.01");
        assert_eq!(fixed(0.0, 1), "    0.0");
        assert_eq!(fixed(-0.0, 2), "  -0.00");
    }

    #[test]
    fn general_matches_printf() {
        let printed = [0.01, 1.0, 1.0 / 3278.0, 1e-4, 1.0 / 10204.0, 1e-6, 100.0].map(general);
        assert_eq!(
            printed,
            [
                "0.01",
                "1",
                "0.000305064",
                "0.0001",
                "9.80008e-05",
                "1e-06",
                "100"
            ]
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 5000, failure_persistence: None, ..Config::default() })]

        #[test]
        fn fixed_agrees_with_the_standard_library(thousandths in 0u64..10_000_000, power in -70..70, decimals in 1u32..=2) {
            for value in [thousandths as f64 / 1000.0, thousandths as f64 * 2f64.powi(power)] {
                prop_assert_eq!(fixed(value, decimals), format!("{value:7.*}", decimals as usize));
            }
        }
    }
}
