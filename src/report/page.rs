//! Buffered text with `printf`'s number formats, at a fraction of `fmt`'s cost.

use std::io::{self, Write};

/// Text is passed on in pieces of about this size.
const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Page<'w> {
    buffer: Vec<u8>,
    out: &'w mut dyn Write,
    holds_a_report: bool,
}

impl<'w> Page<'w> {
    pub fn new(out: &'w mut dyn Write) -> Self {
        Self {
            buffer: Vec::new(),
            out,
            holds_a_report: false,
        }
    }

    /// A form feed parts each report from the one before.
    pub fn start_report(&mut self) {
        if self.holds_a_report {
            self.text("\x0c\n");
        }
        self.count_as_a_report();
    }

    pub fn count_as_a_report(&mut self) {
        self.holds_a_report = true;
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.buffer.extend_from_slice(text.as_ref());
        self
    }

    pub fn spaces(&mut self, count: usize) -> &mut Self {
        self.buffer.resize(self.buffer.len() + count, b' ');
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
        self.padded(Digits::new(value, 0).as_ref(), width)
    }

    /// `%-Wlu`
    pub fn integer_left(&mut self, value: u64, width: usize) -> &mut Self {
        let digits = Digits::new(value, 0);
        self.text(digits)
            .spaces(width.saturating_sub(digits.as_ref().len()))
    }

    /// `%W.Df`, for one or two decimals.
    pub fn fixed(&mut self, value: f64, width: usize, decimals: u32) -> &mut Self {
        match scale_exactly(value, decimals) {
            Some(scaled) => self.padded(Digits::new(scaled, decimals).as_ref(), width),
            // Zero divided by zero has its sign bit set on x86, and glibc shows that.
            None if value.is_nan() => self.padded(b"-nan", width),
            None => self.padded(format!("{value:.*}", decimals as usize).as_bytes(), width),
        }
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER_BYTES {
            self.pass_on()
        } else {
            Ok(())
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.out.flush()
    }

    fn padded(&mut self, text: &[u8], width: usize) -> &mut Self {
        self.spaces(width.saturating_sub(text.len())).text(text)
    }

    fn pass_on(&mut self) -> io::Result<()> {
        let written = self.out.write_all(&self.buffer);
        self.buffer.clear();
        written
    }
}

fn cut(text: &[u8], width: usize) -> &[u8] {
    &text[..text.len().min(width)]
}

/// `value` times ten to the `decimals`, rounded to nearest and ties to even, with no error.
/// `None` if it is negative, huge or not a number.
fn scale_exactly(value: f64, decimals: u32) -> Option<u64> {
    const FRACTION_BITS: u32 = 52;
    /// The biased exponent at which the significand is the value.
    const WHOLE: u64 = 1075;
    let bits = value.to_bits();
    let shift = WHOLE
        .checked_sub(bits >> FRACTION_BITS)
        .filter(|&shift| shift > 0)?;
    if shift >= 64 {
        return Some(0);
    }
    let scaled = (bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS) * 10u64.pow(decimals);
    let (whole, rest, half) = (
        scaled >> shift,
        scaled & ((1 << shift) - 1),
        1 << (shift - 1),
    );
    Some(whole + u64::from(rest > half || rest == half && whole % 2 == 1))
}

/// A number in decimal, on the stack.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    bytes: [u8; 24],
    start: usize,
}

impl Digits {
    /// The last `decimals` digits of `value` go after a point.
    pub fn new(mut value: u64, decimals: u32) -> Self {
        let mut digits = Self {
            bytes: [0; 24],
            start: 24,
        };
        for place in 0.. {
            if place == decimals && place != 0 {
                digits.prepend(b'.');
            }
            digits.prepend(b'0' + (value % 10) as u8);
            value /= 10;
            if value == 0 && place >= decimals {
                break;
            }
        }
        digits
    }

    /// `[N]` for an entry that the call graph lists, `(N)` for one that it does not.
    pub fn bracketed(value: u32, is_listed: bool) -> Self {
        let (open, close) = if is_listed {
            (b'[', b']')
        } else {
            (b'(', b')')
        };
        let mut digits = Self::new(u64::from(value) * 10, 0);
        digits.bytes[23] = close;
        digits.prepend(open);
        digits
    }

    fn prepend(&mut self, byte: u8) {
        self.start -= 1;
        self.bytes[self.start] = byte;
    }
}

impl AsRef<[u8]> for Digits {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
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
        let mut out = Vec::new();
        let mut page = Page::new(&mut out);
        page.fixed(value, 7, decimals).finish().unwrap();
        String::from_utf8(out).unwrap()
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
