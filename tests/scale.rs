//! Call graphs far deeper than any stack.

mod support;

use std::fs;

use support::{stdout, synthetic};

const FUNCTIONS: u64 = 200_000;

fn chain(closed: bool) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let links = (1..FUNCTIONS).map(|callee| (callee - 1, callee, 1));
    let back = closed.then_some((FUNCTIONS - 1, 1, 1));
    let profile = synthetic::profile(FUNCTIONS, links.chain(back), [(FUNCTIONS - 1, 700)]);
    fs::write(folder.path().join("a.out"), synthetic::image(FUNCTIONS)).unwrap();
    fs::write(folder.path().join("gmon.out"), profile).unwrap();
    folder
}

fn root_has_all_the_time(report: &str) -> bool {
    let root = format!(
        "100.0    0.00    7.00                 {} [",
        synthetic::name(0)
    );
    report.contains(&root)
}

#[test]
fn time_climbs_a_chain_of_200_000_calls() {
    assert!(root_has_all_the_time(&stdout(chain(false).path(), "-b -q")));
}

#[test]
fn a_cycle_of_200_000_functions_is_one_cycle() {
    let report = stdout(chain(true).path(), "-b -q -r --precise");
    assert!(report.contains("7.00    0.00       1+199999  <cycle 1 as a whole>"));
    assert!(root_has_all_the_time(&report));
}
