//! Random damage to a profile, whether it stands in a log or by itself.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::gmon::tests::properties::config;

/// A sample file in any layout, container or form of dump.
fn any_file() -> impl Strategy<Value = Vec<u8>> {
    let mut files = Vec::new();
    for bytes in [LE32, LE64, BE32].into_iter().flat_map(samples) {
        let forms = printers::all_forms(&bytes).into_iter();
        files.extend(forms.map(|(_, dump)| dump.join("\n").into_bytes()));
        files.push(gzip(&bytes));
        files.extend(vec![bytes; 8]);
    }
    select(files)
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn damage_gives_an_error_or_a_well_formed_profile(
        mut bytes in any_file(),
        changes in vec((any::<Index>(), 0..3, any::<u8>()), 0..4),
        length in any::<Option<Index>>(),
        target in select(&[LE32, LE64, BE32][..]),
    ) {
        for (place, reach, byte) in changes {
            let place = place.index(bytes.len().min([64, 400, usize::MAX][reach as usize]));
            bytes[place] = byte;
        }
        bytes.truncate(length.map_or(usize::MAX, |length| length.index(bytes.len())));
        let profile = read_with(&[&bytes], target, SALVAGE).unwrap_or_default();
        for histogram in &profile.histograms {
            prop_assert!(histogram.low <= histogram.high);
            prop_assert!(histogram.bins.is_sorted_by(|a, b| a.index < b.index));
            prop_assert!(histogram.bins.iter().all(|b| b.count > 0 && b.index < histogram.bin_count));
        }
    }
}
