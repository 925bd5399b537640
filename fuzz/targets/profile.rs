//! Any bytes as a profile, for any machine and options. What is read survives being written.

#![no_main]

use rgprof::gmon::{Format, Profile};
use rgprof_fuzz::{FORMATS, read, read_options, targets};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_last() else {
        return;
    };
    let choice = usize::from(choice);
    let options = read_options(FORMATS[choice & 3], choice & 4 != 0);
    let target = targets().cycle().nth(choice >> 5).unwrap();
    let Some(profile) = read(bytes, target, options) else {
        return;
    };
    profile.minus(&profile);

    // A full buffer ends the writing of a count that takes many thousands of records.
    let mut written = std::io::Cursor::new([0; 1 << 16]);
    let format = FORMATS[choice >> 3 & 3];
    if profile.write(target, format, &mut written).is_err() {
        return;
    }
    let written = &written.get_ref()[..written.position() as usize];
    let is_tagged = written.starts_with(b"gmon");
    // Without tags, nonsense that is rich in `0d 0a` cannot be told from a copy in text mode.
    if !is_tagged && written.windows(2).filter(|it| it == b"\r\n").count() >= 3 {
        return;
    }
    let format = if is_tagged { Format::Auto } else { format };
    let again = Profile::parse_each("written", written, target, read_options(format, false));
    assert_eq!(totals(&again.unwrap()[0]), totals(&profile));
});

fn totals(profile: &Profile) -> (u64, u128, u128) {
    let calls = profile.arcs.iter().map(|arc| u128::from(arc.count));
    let runs = profile.blocks.iter().map(|block| u128::from(block.count));
    (profile.total_samples(), calls.sum(), runs.sum())
}
