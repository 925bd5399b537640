//! Holds the reports against what GNU gprof printed for the same command lines, as raw bytes.

mod support;

use std::fs;

use support::{fixture, rgprof, stdout};

/// The fixtures in which GNU gives much of the time or the calls to the wrong function.
const MISPLACED_BY_GNU: [&str; 5] = ["android", "cycles", "mingw32", "mingw64", "rust"];

/// With `--gnu` every run is GNU's. So is the default, but where it says what it corrected.
fn matches_gnu(name: &str) {
    let golden = fixture(name).join("golden");
    let runs = fs::read_to_string(golden.join("runs.tsv")).unwrap();
    assert!(!runs.is_empty());
    let (mut differences, mut corrected) = (Vec::new(), 0);
    for run in runs.lines() {
        let [file, status, arguments] = run.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{name}: malformed run {run:?}");
        };
        // Windows separates the folders of `-I` with semicolons.
        let arguments = &match cfg!(windows) && arguments.contains("-I ") {
            true => arguments.replace(':', ";"),
            false => arguments.to_owned(),
        };
        let expected = fs::read(golden.join(file)).unwrap();
        for arguments in [&format!("--gnu {arguments}"), arguments] {
            let output = rgprof(name).args(arguments.split(' ')).output().unwrap();
            let err = String::from_utf8_lossy(&output.stderr);
            if output.status.code() != status.parse().ok() {
                differences.push(format!("{arguments}: {}, not {status}", output.status));
            } else if !arguments.starts_with("--gnu") && err.contains("rgprof corrected this") {
                corrected += 1;
            } else if output.stdout != expected {
                let same = expected
                    .iter()
                    .zip(&output.stdout)
                    .take_while(|(a, b)| a == b);
                let line = same.filter(|&(&byte, _)| byte == b'\n').count() + 1;
                differences.push(format!("{arguments}: differs from {file} at line {line}"));
            }
        }
    }
    assert!(
        differences.is_empty(),
        "{name}:\n{}",
        differences.join("\n")
    );
    assert_eq!(corrected > 0, MISPLACED_BY_GNU.contains(&name), "{name}");
}

#[test]
fn hiding_the_profiler_is_a_pair_of_flags_for_each_of_its_functions() {
    let text = stdout("firmware", "--gnu -b --hide-profiler image gmon.out");
    // -Pmcount_internal -Qmcount_internal -P__gnu_mcount_nc -Q__gnu_mcount_nc
    let gnu = fs::read_to_string(fixture("firmware/golden/041.txt")).unwrap();
    assert_eq!(text, gnu);
}

macro_rules! fixtures {
    ($($name:ident)*) => {
        $(
            #[test]
            fn $name() {
                matches_gnu(stringify!($name));
            }
        )*

        #[test]
        fn every_fixture_with_golden_files_is_tested() {
            for entry in fs::read_dir(fixture("")).unwrap().map(Result::unwrap) {
                let name = entry.file_name().into_string().unwrap();
                let is_tested = [$(stringify!($name)),*].contains(&name.as_str());
                assert_eq!(entry.path().join("golden/runs.tsv").exists(), is_tested, "{name}");
            }
        }
    };
}

fixtures!(aarch64 android blocks cpp cycles firmware i686 mingw32 mingw64 overlaps powerpc riscv64 rust undescribed);
