use std::fs;
use std::path::Path;

use super::Session;
use crate::model::diff::{Basis, Diff, Ledger};

#[test]
fn a_name_of_two_static_functions_leads_to_the_one_that_changed() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/cycles");
    let listing = fs::read_to_string(fixture.join("image.nm")).unwrap();
    let twins = listing.lines().filter_map(|it| it.strip_suffix(" t reset"));
    let twins: Vec<_> = twins.collect();
    let sessions = [10, 200].map(|samples| {
        let list = tempfile::NamedTempFile::new().unwrap();
        fs::write(
            &list,
            format!("0x{} 1000\n0x{} {samples}\n", twins[0], twins[1]),
        )
        .unwrap();
        Session::open(fixture.join("image"), [&list], &Default::default()).unwrap()
    });
    let [base, new] = (sessions.each_ref()).map(|it| it.overview(&Default::default()).unwrap());
    let mut ledger = Ledger::new(1, Basis::Job);
    ledger.add(&base.model).unwrap();
    ledger.add(&new.model).unwrap();
    let diff = Diff::new(String::new(), &ledger, &new.model);
    let row = diff.functions[0].row.unwrap();
    assert_eq!(new.model.rows[row].self_samples, 200.0);
}
