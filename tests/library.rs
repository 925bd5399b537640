//! What the command can do, the library can.

mod support;

use rgprof::{
    CompareOptions, Comparison, Error, ErrorKind, Export, FailOn, FindingCode, Gate, OpenOptions,
    Pattern, Rate, RecordOptions, Session, Severity, Unit, ViewOptions,
};
use support::{fixture, rgprof, run, stdout};

fn open(image: &str, profile: &str) -> Result<Session, Error> {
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
        (Some((100.0, &Unit::Seconds)), false)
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
        (FindingCode::ImageMismatch, Severity::Warning)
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

#[test]
fn a_report_has_the_commands_bytes_and_its_refusal() {
    let report = |image: &str, profile: &str| {
        let (options, mut text) = (OpenOptions::default(), Vec::new());
        let report = Session::report(fixture(image), [fixture(profile)], &options, &mut text);
        (report, String::from_utf8(text).unwrap())
    };
    for (image, profile) in [
        ("android/image", "android/gmon.out"),
        ("firmware/image", "firmware/console.log"),
        ("stripped/libs/armeabi-v7a/libfoo.so", "stripped/gmon.out"),
    ] {
        assert_eq!(
            report(image, profile).1,
            stdout("", &format!("{image} {profile}"))
        );
    }
    let (corrected, text) = report("android/image", "android/gmon.out");
    assert_ne!(text, stdout("android", "--gnu image"));
    let mut codes = corrected.unwrap().findings.into_iter().map(|it| it.code);
    assert!(codes.any(|it| it == FindingCode::HiddenFunctions));

    let (refused, text) = report("cpp/image", "cycles/gmon.out");
    assert_eq!(
        (refused.unwrap_err().kind(), &*text),
        (ErrorKind::Image, "")
    );
}

fn compare(image: &str, profile: &str, against: &CompareOptions) -> Result<Comparison, Error> {
    let (options, view) = (OpenOptions::default(), ViewOptions::default());
    Session::compare(fixture(image), [fixture(profile)], &options, against, &view)
}

#[test]
fn the_gate_objects_and_refuses_as_the_commands_does() {
    let mut against = CompareOptions::new(fixture("gate/base.1"));
    against.gate = Some(Gate::new(5.0));
    assert_eq!(
        compare("gate/base", "gate/base.1", &against)
            .unwrap()
            .regressions,
        [""; 0]
    );
    let wrong_image = compare("gate/hashed", "gate/hashed.1", &against).unwrap_err();
    let command = run("gate", "--diff base.1 --fail-above 5 hashed hashed.1");
    let (_, cause) = command.err.split_once("base.1: ").unwrap();
    assert!(
        wrong_image.to_string().ends_with(cause.trim_end()),
        "{wrong_image}"
    );

    against.base_image = Some(fixture("gate/base"));
    against.gate.as_mut().unwrap().fail_on = vec![FailOn::Calls];
    let slower = compare("gate/copied", "gate/copied.1", &against).unwrap();
    let flags = "--diff base.1 --diff-image base --fail-above 5 --fail-on calls";
    let command = run("gate", &format!("{flags} copied copied.1"));
    let told = command
        .err
        .lines()
        .filter_map(|it| it.strip_prefix("rgprof: --fail-above 5: "));
    assert_eq!(
        (command.status, Vec::from_iter(told.map(String::from))),
        (2, slower.regressions)
    );
}

#[test]
fn numbers_that_no_flag_takes_are_refused() {
    let mut against = CompareOptions::new(fixture("gate/base.1"));
    against.gate = Some(Gate::new(f64::NAN));
    let mut options = OpenOptions::default();
    options.rate = Some(Rate::Hertz(0.0));
    let mut target = RecordOptions::new("localhost:0");
    target.frequency = -1.0;
    let (image, mut view) = (fixture("gate/base"), ViewOptions::default());
    view.min_percent = Some(-1.0);
    for error in [
        open("gate/base", "gate/base.1")
            .unwrap()
            .overview(&view)
            .err(),
        compare("gate/base", "gate/base.2", &against).err(),
        Session::open(&image, [fixture("gate/base.1")], &options).err(),
        Session::record(&image, &OpenOptions::default(), &target).err(),
    ] {
        assert_eq!(error.map(|it| it.kind()), Some(ErrorKind::Usage));
    }
}

#[test]
fn cumulative_dumps_are_not_added_up_for_a_report() {
    let mut options = OpenOptions::default();
    options.cumulative = true;
    let (image, log) = (fixture("firmware/image"), fixture("firmware/console.log"));
    let report = Session::report(image, [log], &options, &mut Vec::new());
    assert_eq!(report.unwrap_err().kind(), ErrorKind::Usage);
}
