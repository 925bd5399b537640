//! Whole numbers for formats that have no fractions.

/// Rounds numbers one after another, and carries what each loses over to the next. So the whole,
/// and any run of neighbours, is off by less than one, and not at all if its sum is whole.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Rounding {
    carried: f64,
}

impl Rounding {
    /// Halves are common, and must round the same way whatever their last bits are.
    const NEARLY_HALF: f64 = 0.5 + 1e-6;

    pub fn next(&mut self, value: f64) -> u64 {
        let owed = self.carried + value;
        let whole = (owed + Self::NEARLY_HALF).floor().max(0.0);
        self.carried = owed - whole;
        whole as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_with_a_whole_sum_keep_it() {
        for before in [0.0, 0.1, 0.5, 0.9] {
            for parts in 1..50_u32 {
                let mut rounding = Rounding::default();
                rounding.next(before);
                let run = (0..parts).map(|_| rounding.next(7.0 / f64::from(parts)));
                assert_eq!(run.sum::<u64>(), 7, "{parts} parts after {before}");
            }
        }
    }
}
