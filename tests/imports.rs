//! Other tools' files and `--module`, through the command. `src/import/tests/` has the details.

mod support;

use std::fs;

use serde_json::Value;
use support::{fixture, run, scratch, stdout};

fn json(folder: impl AsRef<std::path::Path>, arguments: &str) -> Value {
    serde_json::from_str(&stdout(folder, &format!("{arguments} --export json"))).unwrap()
}

/// A field of the function whose name contains `name`.
fn field<'a>(report: &'a Value, name: &str, field: &str) -> &'a Value {
    let mut functions = report["functions"].as_array().unwrap().iter();
    let found = functions.find(|it| it["name"].as_str().unwrap().contains(name));
    &found.unwrap_or_else(|| panic!("{name}"))[field]
}

#[test]
fn a_perf_recording_has_the_shares_of_perf_report() {
    for name in ["chains", "dwarf"] {
        let report = json("perf", &format!("{name}.data --module ."));
        assert_eq!(report["stacks"], "measured");
        assert_eq!(field(&report, "squash::mix", "module"), "libsquash.so");
        let all = report["total_samples"].as_f64().unwrap();
        let rows = fs::read_to_string(fixture(&format!("perf/{name}.tsv"))).unwrap();
        for function in [
            "squash::mix",
            "squash::pack",
            "checker",
            "descend",
            "in_child",
        ] {
            let row = rows
                .lines()
                .find(|it| it.starts_with(&format!("{function}\t")));
            let shares = row.unwrap().split('\t').skip(1);
            for (key, share) in ["self_samples", "total_samples"].into_iter().zip(shares) {
                let ours = 100.0 * field(&report, function, key).as_f64().unwrap() / all;
                let difference = ours - share.parse::<f64>().unwrap();
                assert!(difference.abs() < 0.01, "{name} {function} {key}: {ours}");
            }
        }
    }
}

#[test]
fn a_recording_with_build_ids_and_one_without_add_up() {
    let mix = |files| {
        let report = json("perf", &format!("{files} --module ."));
        field(&report, "squash::mix", "self_samples")
            .as_f64()
            .unwrap()
    };
    let difference = mix("chains.data dwarf.data") - mix("chains.data") - mix("dwarf.data");
    assert!(difference.abs() < 0.01);
}

#[test]
fn an_unstripped_library_is_found_in_gradles_folders() {
    let project = scratch("perf", &["chains.data"]);
    let folder = project
        .path()
        .join("app/build/intermediates/cxx/Debug/1a/obj/x86_64");
    let missing = run(project.path(), "chains.data --top");
    assert!(missing.err.contains("time-elsewhere") && !missing.out.contains("squash::mix"));
    fs::create_dir_all(&folder).unwrap();
    fs::copy(fixture("perf/libsquash.so"), folder.join("libsquash.so")).unwrap();
    assert!(stdout(project.path(), "chains.data --top").contains("squash.cpp:5"));
}

#[test]
fn a_list_counts_for_the_loadable_module_that_it_falls_in() {
    let folder = scratch("perf", &["driver-thumb.o"]);
    fs::copy(fixture("firmware/image"), folder.path().join("image")).unwrap();
    fs::write(folder.path().join("pcs.txt"), "0x60001003 7\n").unwrap();
    let alone = run(folder.path(), "image pcs.txt --top");
    assert!(
        alone.status == 1 && alone.err.contains("--module"),
        "{}",
        alone.err
    );
    let report = json(
        folder.path(),
        "image pcs.txt --module driver-thumb.o@0x60001000",
    );
    assert_eq!(
        field(&report, "driver_poll", "self_samples").as_f64(),
        Some(7.0)
    );
}

#[test]
fn the_pprof_export_reads_back_with_its_time_and_a_warning() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    stdout(folder.path(), "image --export pprof -o out.pb.gz");
    let (first, again) = (
        json(folder.path(), "image"),
        json(folder.path(), "out.pb.gz"),
    );
    assert_eq!(first["total_samples"], again["total_samples"]);
    assert_eq!(again["stacks"], "estimated");
    let hottest = first["functions"][0]["name"].as_str().unwrap();
    let own = |report| field(report, hottest, "self_samples").as_f64().unwrap();
    assert!(own(&first) > 10.0 && (own(&first) - own(&again)).abs() < 1.0);
    assert!(
        run(folder.path(), "out.pb.gz --call-paths")
            .err
            .contains("doubtful-paths")
    );
}

#[test]
fn the_pprof_export_of_a_recording_keeps_its_threads() {
    let folder = scratch("recorded", &["image", "rgprof.pb.gz"]);
    stdout(
        folder.path(),
        "image rgprof.pb.gz --export pprof -o out.pb.gz",
    );
    let threads = |file| {
        json(folder.path(), file)["threads"]
            .as_array()
            .unwrap()
            .clone()
    };
    let (first, again) = (threads("rgprof.pb.gz"), threads("out.pb.gz"));
    assert_eq!((first.len(), again.len()), (4, 4));
    for (first, again) in first.iter().zip(again) {
        assert_eq!(first["name"], again["name"]);
        for state in ["running", "interrupt", "idle"] {
            assert_eq!(first["states"][state] == 0, again["states"][state] == 0);
        }
        assert!(
            (first["samples"].as_f64().unwrap() - again["samples"].as_f64().unwrap()).abs() < 0.01
        );
    }
}

#[test]
fn a_finding_about_one_of_several_recordings_names_it() {
    let err = run("", "perf/mill perf/chains.data perf/chains.data --top").err;
    assert!(
        err.contains("time-elsewhere: in perf/chains.data, 55% of the samples"),
        "{err}"
    );
}

#[test]
fn only_a_short_table_leaves_the_lines_of_a_cold_library_packed() {
    let (image, folder) = (fixture("riscv64/image"), tempfile::tempdir().unwrap());
    fs::copy(&image, folder.path().join("image")).unwrap();
    fs::copy(&image, folder.path().join("library")).unwrap();
    let report = json("riscv64", "image gmon.out");
    let address = report["functions"][0]["address"].as_str().unwrap();
    let address = u64::from_str_radix(&address[2..], 16).unwrap();
    let lines = |in_library: u32, flags: &str| {
        let list = format!(
            "{address:#x} 5000\n{:#x} {in_library}\n",
            address + (1 << 32)
        );
        fs::write(folder.path().join("list"), list).unwrap();
        let top = stdout(
            &folder,
            &format!("image list --module library@0x100000000 {flags}"),
        );
        top.matches(".c:").count()
    };
    assert_eq!(lines(1, "--top"), 1);
    for (in_library, flags) in [
        (6, "--top"),
        (1, "--top=0"),
        (1, "--by line"),
        (1, "--state all"),
    ] {
        assert_eq!(lines(in_library, flags), 2, "{flags}");
    }
}
