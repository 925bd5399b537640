//! What the command can do, the library can.

mod support;

use rgprof::{ErrorKind, Export, OpenOptions, Pattern, Session, Severity, ViewOptions};
use support::{fixture, rgprof};

fn open(image: &str, profile: &str) -> Result<Session, rgprof::Error> {
    Session::open(fixture(image), [fixture(profile)], &OpenOptions::default())
}

#[test]
fn every_export_has_the_commands_bytes() {
    let session = open("inlined/image", "inlined/gmon.out").unwrap();
    let mut options = ViewOptions::default();
    options.hide.push(Pattern::regex("^isq").unwrap());
    let overview = session.overview(&options).unwrap();
    for format in [
        Export::Json,
        Export::Csv,
        Export::Pprof,
        Export::Callgrind,
        Export::Folded,
        Export::Dot,
        Export::Flamegraph,
    ] {
        let mut bytes = Vec::new();
        overview.export(format, &mut bytes).unwrap();
        let name = format!("{format:?}").to_lowercase();
        let output = rgprof("inlined")
            .args(["image", "--hide=^isq", "--export", &name])
            .output()
            .unwrap();
        assert!(bytes == output.stdout, "{name}");
    }
    let mut page = Vec::new();
    overview.export(Export::Html, &mut page).unwrap();
    assert!(page.to_ascii_lowercase().starts_with(b"<!doctype html>"));
}

#[test]
fn paths_add_up_and_findings_come_with_them() {
    let session = open("cycles/image", "cycles/gmon.out").unwrap();
    let overview = session.overview(&ViewOptions::default()).unwrap();
    let own: f64 = overview.paths().map(|path| path.self_samples).sum();
    assert!((own - overview.total_samples()).abs() < 1e-9);
    assert_eq!(
        (overview.rate(), overview.is_measured()),
        (Some((100.0, &rgprof::Unit::Seconds)), false)
    );
    let hottest = overview
        .paths()
        .max_by(|a, b| a.self_samples.total_cmp(&b.self_samples));
    assert_eq!(hottest.unwrap().names, ["main", "run_line", "hash_text"]);

    let wrong = open("cpp/image", "cycles/gmon.out").unwrap();
    let refusal = wrong.overview(&ViewOptions::default()).err().unwrap();
    assert_eq!(refusal.kind(), ErrorKind::Image);
    let mut options = OpenOptions::default();
    options.force = true;
    let forced =
        Session::open(fixture("cpp/image"), [fixture("cycles/gmon.out")], &options).unwrap();
    let overview = forced.overview(&ViewOptions::default()).unwrap();
    let first = &overview.findings()[0];
    assert_eq!(
        (first.code, first.severity),
        (rgprof::FindingCode::ImageMismatch, Severity::Warning)
    );
}

#[test]
fn a_stripped_image_gets_its_twin_and_a_recording_stands_alone() {
    let session = open("stripped/libs/armeabi-v7a/libfoo.so", "stripped/gmon.out").unwrap();
    assert!(session.notes()[0].contains("is stripped; using the symbols of"));
    let overview = session.overview(&ViewOptions::default()).unwrap();
    assert_eq!(overview.functions().next().unwrap().name, "box_blur");

    let alone = Session::open(
        fixture("recorded/rgprof.pb.gz"),
        [""; 0],
        &OpenOptions::default(),
    )
    .unwrap();
    assert!(
        alone
            .overview(&ViewOptions::default())
            .unwrap()
            .function("crc32")
            .unwrap()
            .self_samples
            > 400.0
    );
}

#[test]
fn errors_have_a_kind() {
    let kind = |image, profile| open(image, profile).err().map(|error| error.kind());
    assert_eq!(
        kind("firmware/absent", "firmware/gmon.out"),
        Some(ErrorKind::NotFound)
    );
    assert_eq!(
        kind("firmware/image", "firmware/absent"),
        Some(ErrorKind::NotFound)
    );
    assert_eq!(
        kind("firmware/main.c", "firmware/gmon.out"),
        Some(ErrorKind::Image)
    );
    assert_eq!(
        kind("firmware/image", "firmware/main.c"),
        Some(ErrorKind::Profile)
    );
    let session = open("firmware/image", "firmware/gmon.out").unwrap();
    let overview = session.overview(&ViewOptions::default()).unwrap();
    assert_eq!(
        overview.function("absent").unwrap_err().kind(),
        ErrorKind::NoSuchFunction
    );
    assert_eq!(Pattern::regex("(").unwrap_err().kind(), ErrorKind::Usage);
}
