//! `-r` and `-R` on a recording go by time.

use std::fs;

use super::support::{scratch, stdout};
use super::{Case, list};

const RECORDING: &str = "image rgprof.pb.gz";

#[test]
fn functions_come_in_the_order_of_their_time() {
    let json = Case::new("fast_memory", "rgprof.pb.gz").json();
    let sampled = list(&json, "functions").iter();
    let sampled = sampled.filter(|it| it["self_samples"] != 0);
    let expected: Vec<_> = sampled.map(|it| it["symbol"].as_str().unwrap()).collect();
    let printed = stdout("fast_memory", &format!("{RECORDING} -r"));
    let printed: Vec<_> = printed.lines().collect();
    let (hot, cold) = printed.split_at(expected.len());
    assert_eq!(hot, expected);
    assert!(cold.contains(&"reset"), "{cold:?}");
}

#[test]
fn object_files_come_in_the_order_of_their_time() {
    let folder = scratch("fast_memory", &["image", "rgprof.pb.gz"]);
    let map = "a.o:0 T reset\nb.o:0 T encode\nc.o:0 T memcpy\nd.o:0 T shapes\nd.o:0 T filter\n";
    fs::write(folder.path().join("map"), map).unwrap();
    let printed = stdout(&folder, &format!("{RECORDING} -R map"));
    assert_eq!(printed, "d.o\nb.o\nc.o\na.o\n");
}
