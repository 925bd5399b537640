//! `-s` keeps every sample and call.

mod support;

use std::fs;

use support::{fixture, run, scratch, stdout, synthetic};

#[test]
fn the_sum_gives_the_report_of_its_parts() {
    let folder = scratch("cycles", &["image", "gmon.out", "gmon-2.out"]);
    assert_eq!(stdout(&folder, "-s image gmon.out gmon-2.out"), "");
    for flags in ["-b", "-b -l", "-b --precise"] {
        let of_parts = stdout(&folder, &format!("{flags} image gmon.out gmon-2.out"));
        assert_eq!(
            stdout(&folder, &format!("{flags} image gmon.sum")),
            of_parts
        );
    }
}

#[test]
fn a_stored_sum_still_opens_whole() {
    let of_parts = stdout("cycles", "-b -l image gmon.out gmon-2.out");
    assert_eq!(stdout("cycles", "-b -l image stored.sum"), of_parts);
}

#[test]
fn the_sum_may_be_among_its_own_inputs() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    stdout(&folder, "-s image gmon.out");
    stdout(&folder, "-s image gmon.sum gmon.out gmon.sum");
    let tripled = stdout(&folder, "-b image gmon.out gmon.out gmon.out");
    assert_eq!(stdout(&folder, "-b image gmon.sum"), tripled);
}

#[test]
fn two_thousand_profiles_overflow_no_counter() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.out"), synthetic::image(2)).unwrap();
    fs::write(
        folder.path().join("p"),
        synthetic::profile(2, [(0, 1, 3_000_000)], [(1, 40)]),
    )
    .unwrap();
    stdout(&folder, &format!("-s a.out{}", " p".repeat(2000)));
    let flat = stdout(&folder, "-b -p a.out gmon.sum");
    assert!(
        flat.contains("100.00    800.00   800.00 6000000000 "),
        "{flat}"
    );
}

#[test]
fn excluded_calls_stay_out_of_the_sum() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    stdout(&folder, "-s -k /spin image");
    assert_eq!(
        stdout(&folder, "-b image gmon.sum"),
        stdout(&folder, "-b -k /spin image")
    );
}

#[test]
fn a_bad_input_leaves_the_old_sum() {
    let folder = scratch("cycles", &["image", "gmon.out", "main.c"]);
    fs::copy(fixture("cycles/stored.sum"), folder.path().join("gmon.sum")).unwrap();
    assert_eq!(run(&folder, "-s image gmon.out main.c").status, 1);
    assert_eq!(
        fs::read(folder.path().join("gmon.sum")).unwrap(),
        fs::read(fixture("cycles/stored.sum")).unwrap()
    );
}

#[test]
fn only_a_profile_is_replaced_by_the_sum() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let (sum, read) = (folder.path().join("gmon.sum"), |name| {
        fs::read(fixture(name)).unwrap()
    });
    for old in [
        read("perf/chains.data"),
        read("firmware/console.log"),
        read("firmware/main.c"),
    ] {
        fs::write(&sum, &old).unwrap();
        for flags in ["-s", "-s --gnu"] {
            assert_eq!(run(&folder, &format!("image {flags}")).status, 1);
            assert!(fs::read(&sum).unwrap() == old);
        }
    }
    fs::write(&sum, read("firmware/console.log")).unwrap();
    assert!(
        run(&folder, "image gmon.sum -s --force")
            .err
            .contains("would overwrite a profile")
    );
    stdout(&folder, "image -s --force");
    stdout(&folder, "image gmon.sum gmon.out -s");
    assert!(stdout(&folder, "image gmon.sum --check").contains("samples   7430,"));
}

#[test]
fn only_a_listing_is_replaced_by_a_listing() {
    let folder = scratch("firmware", &["image", "gmon.out", "sensor.c"]);
    let listing = folder.path().join("sensor.c-ann");
    fs::write(&listing, "my notes").unwrap();
    for flags in ["", "--gnu"] {
        assert_eq!(
            run(&folder, &format!("image -Asensor.c -y {flags}")).status,
            1
        );
        assert_eq!(fs::read(&listing).unwrap(), b"my notes");
    }
    stdout(&folder, "image -Asensor.c -y --force");
    stdout(&folder, "image -Asensor.c -y -t 1");
    assert!(
        fs::read_to_string(&listing)
            .unwrap()
            .contains("Top 1 Lines")
    );
}
