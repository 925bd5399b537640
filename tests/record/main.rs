//! `--record`, against a mock server. `scripts/check-recording` runs real ones.

mod keeping;
mod kernels;
mod mishaps;
mod no_halt;
mod server;
mod servers;
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod target;
mod times;

use std::fs;
use std::thread::JoinHandle;

use server::{Habits, Log, Server};
use support::Run;
use target::Target;

struct Recorded {
    run: Run,
    log: Log,
    image: String,
    folder: tempfile::TempDir,
}

/// Long enough for some dozens of halts on a busy host.
const BRIEFLY: &str = "--duration 1.5 --frequency 200";

fn record(server: Server, flags: &str) -> Recorded {
    let image = server.target.image.clone();
    record_at(server.start(), image, flags)
}

fn record_at(
    (address, serving): (String, JoinHandle<Log>),
    image: String,
    flags: &str,
) -> Recorded {
    let folder = tempfile::tempdir().unwrap();
    let mut command = support::rgprof(&folder);
    command
        .args([&image, "--record", &address])
        .args(flags.split_whitespace());
    let run: Run = command.output().unwrap().into();
    assert!(!run.err.contains("Usage:"), "{}", run.err);
    Recorded {
        run,
        log: serving.join().unwrap(),
        image,
        folder,
    }
}

fn fails_with(run: &Run, cause: &str) {
    assert!(
        run.status == 1 && run.err.contains(cause),
        "no `{cause}` in: {}",
        run.err
    );
}

impl Recorded {
    /// What `flags` show of the saved file.
    fn view(&self, flags: &str) -> String {
        let mut command = support::rgprof(&self.folder);
        command
            .args([&self.image, "rgprof.pb.gz"])
            .args(flags.split_whitespace());
        Run::from(command.output().unwrap()).out
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.view("--export json")).unwrap()
    }

    fn threads(&self) -> Vec<String> {
        let json = self.json();
        let threads = json["threads"].as_array().unwrap().iter();
        let mut names: Vec<_> = threads
            .map(|it| it["name"].as_str().unwrap().to_owned())
            .collect();
        names.sort();
        names
    }

    /// What the samples weigh together.
    fn seconds(&self) -> f64 {
        let json = self.json();
        json["total_samples"].as_f64().unwrap() / json["rate"].as_f64().unwrap()
    }

    fn stacks(&self, flags: &str) -> Vec<String> {
        let folded = self.view(&format!("--export folded {flags}"));
        let stacks = folded.lines().map(|line| line.rsplit_once(' ').unwrap().0);
        let mut stacks: Vec<_> = stacks.map(str::to_owned).collect();
        stacks.sort();
        stacks
    }
}

#[test]
fn each_probe_gives_the_true_stacks_and_is_left_running() {
    for habits in [
        Habits::Qemu,
        Habits::OpenOcd,
        Habits::PyOcd,
        Habits::ProbeRs,
        Habits::StUtil,
        Habits::BlackMagic,
        Habits::JLink,
        Habits::Renode,
        Habits::Nuttx,
    ] {
        let target = Target::in_leaf();
        let truth = target.folded_stacks();
        assert_eq!(truth.len(), 4);
        let recorded = record(Server::new(habits, target), BRIEFLY);
        assert_eq!(recorded.run.status, 0, "{habits:?}: {}", recorded.run.err);
        assert_eq!(recorded.stacks(""), truth, "{habits:?}");
        assert!(recorded.log.is_running, "{habits:?}");
        assert!(recorded.run.out.contains("leaf") && !recorded.run.err.contains("warning"));
        let halts = format!("stopped {} times", recorded.log.halts);
        assert!(recorded.view("--check").contains(&halts), "{habits:?}");
    }
}

#[test]
fn a_halt_takes_one_read_of_the_stack_and_no_registers_that_came_unasked() {
    for (habits, expected) in [(Habits::OpenOcd, "cgm"), (Habits::PyOcd, "cm")] {
        let mut target = Target::in_leaf();
        target.stops.truncate(1);
        let log = record(Server::new(habits, target), BRIEFLY).log;
        // At first the code is compared too, and a stop that is slower than most is checked.
        let is_check = |it: &&String| it.contains("e000edf0");
        let requests = log.requests.iter().filter(|it| !is_check(it));
        let kinds: String = requests.map(|it| &it[..1]).collect();
        let later = &kinds[kinds.match_indices('c').nth(13).unwrap().0..kinds.rfind('c').unwrap()];
        assert!(
            !later.is_empty() && later.replace(expected, "").is_empty(),
            "{kinds}"
        );
    }
}

#[test]
fn a_server_without_a_description_on_a_noisy_line_gives_what_it_can() {
    let target = Target::in_leaf();
    let mut truth = target.folded_stacks();
    truth.retain(|stack| !stack.contains("<exception>"));
    truth.insert(0, "<unfinished stack>;handler;handle;leaf".to_owned());
    let recorded = record(Server::new(Habits::Bare, target), BRIEFLY);
    assert_eq!(recorded.stacks(""), truth);
    assert!(
        recorded
            .run
            .err
            .contains("does not report the register psp"),
        "{}",
        recorded.run.err
    );
}

#[test]
fn only_qemus_stops_at_a_vector_are_put_off() {
    for (habits, count) in [(Habits::Qemu, 1), (Habits::OpenOcd, 2)] {
        let target = Target::at(&["handler", "one_dear"]);
        let stacks = record(Server::new(habits, target), BRIEFLY).stacks("");
        assert!(
            stacks.len() == count && stacks[0].ends_with("one_dear"),
            "{stacks:?}"
        );
    }
}

#[test]
fn other_code_on_the_target_is_a_mismatch() {
    let mut target = Target::in_leaf();
    target
        .memory
        .insert(0, (target.address_of("one_dear"), vec![0x70, 0x47]));
    let recorded = record(Server::new(Habits::Qemu, target), BRIEFLY);
    let check = recorded.view("--check");
    assert!(
        check.contains("image-mismatch") && check.contains("one_dear"),
        "{check}"
    );
    // Two bytes may be a breakpoint or a patch.
    assert_eq!(recorded.run.status, 0);
}

#[test]
fn another_build_on_the_target_ends_the_recording_and_gets_no_table() {
    let rebuilt = || {
        let mut target = Target::in_leaf();
        let code = (target.address_of("one_dear"), vec![0x5a; 200]);
        target.memory.insert(0, code);
        Server::new(Habits::Qemu, target)
    };
    let recorded = record(rebuilt(), "--duration 600");
    assert_eq!((recorded.run.status, &*recorded.run.out), (1, ""));
    let folder = recorded.folder.path();
    assert!(recorded.log.is_running && folder.read_dir().unwrap().count() == 0);

    // Earlier recordings keep their names.
    let good = fs::read(support::fixture("recorded/rgprof.pb.gz")).unwrap();
    let paths = ["rgprof.pb.gz", "rgprof.pb.gz.old"].map(|it| folder.join(it));
    paths.iter().for_each(|it| fs::write(it, &good).unwrap());
    for (flag, status) in [("", 1), ("--check", 2)] {
        let flags = format!("--duration 600 --save {} {flag}", paths[0].display());
        let run = record(rebuilt(), &flags).run;
        assert!(
            run.status == status && run.err.contains("nothing was saved"),
            "{}",
            run.err
        );
        assert_eq!(folder.read_dir().unwrap().count(), 2);
        assert!(paths.iter().all(|it| fs::read(it).unwrap() == good));
    }

    let forced = record(rebuilt(), "--duration 0.2 --force");
    assert!(forced.run.status == 0 && forced.view("--top").is_empty());
    assert!(forced.view("--top --force").starts_with("--force overrode"));
}

/// `testdata/recorded/image` in `crc32`, with the control block of a task at a fixed place.
fn with_task(name: &str) -> Target {
    const BLOCK: u32 = 0x2000_f000;
    let mut target = Target::of("recorded/image", 0);
    let (pointer, pc) = (
        target.address_of("pxCurrentTCB"),
        target.address_of("crc32"),
    );
    let memory = [
        (u64::from(BLOCK) + 8, name.into()),
        (pointer, BLOCK.to_le_bytes().into()),
    ];
    target.memory.splice(..0, memory);
    target.stop_at(pc)
}

#[test]
fn a_task_is_named_from_the_targets_memory() {
    let recorded = record(Server::new(Habits::OpenOcd, with_task("uplink")), BRIEFLY);
    assert!(recorded.view("--by thread").contains("uplink"));
    assert_eq!(
        recorded.stacks("--thread uplink"),
        ["<unfinished stack>;crc32"]
    );
}

#[test]
fn a_library_is_followed_into_a_process_whose_threads_keep_their_signals() {
    const BIAS: u64 = 0x7d24_0000;
    let target = Target::of("android/image", BIAS);
    let pc = BIAS + target.address_of("add_noise.isra.0");
    let mut server = Server::new(Habits::Gdbserver, target.stop_at(pc));
    // The program's segments, and the dynamic linker. Two of the bytes need escapes.
    let vector = [3_u32, 0x2a23_0034, 7, 0x7f00_0000, 0, 0].map(u32::to_le_bytes);
    let library = format!(r#"<library name="/data/app/libfoo.so" l_addr="{BIAS:#x}"/>"#);
    let threads = r#"<threads><thread id="64" name="ui"/><thread id="65" name="mixer"/></threads>"#;
    server.documents = vec![
        ("auxv", vector.concat()),
        ("libraries-svr4", format!("<list>{library}</list>").into()),
        ("threads", threads.into()),
    ];
    let recorded = record(server, BRIEFLY);
    assert_eq!(recorded.run.status, 0, "{}", recorded.run.err);
    for thread in ["ui", "mixer"] {
        let stacks = recorded.stacks(&format!("--thread {thread}"));
        assert!(
            matches!(&stacks[..], [only] if only.starts_with("<unfinished stack>;add_noise")),
            "{stacks:?}"
        );
    }
    let with_signals = recorded.log.requests.iter().filter(|it| it.contains(";C"));
    assert!(with_signals.eq(["vCont;C1e:65;c"]));
    assert_eq!(recorded.log.requests.last().unwrap(), "D");
}

#[test]
fn a_library_that_the_process_lacks_is_a_mismatch() {
    let mut server = Server::new(
        Habits::Gdbserver,
        Target::of("android/image", 0x7d24_0000).stop_at(0x2a23_1000),
    );
    let vector = [3_u32, 0x2a23_0034, 7, 0x7f00_0000, 0, 0].map(u32::to_le_bytes);
    let threads = r#"<threads><thread id="64"/><thread id="65"/></threads>"#;
    server.documents = vec![("auxv", vector.concat()), ("threads", threads.into())];
    let err = record(server, "--duration 0.2").run.err;
    assert!(
        err.contains("image-mismatch") && err.contains("no library of that name"),
        "{err}"
    );
}

#[test]
fn a_rom_may_be_named_after_the_recording() {
    let target = Target::of("firmware/image", 0);
    let pc = 0x1000_0000 + target.address_of("crc32") + 16;
    let recorded = record(
        Server::new(Habits::OpenOcd, target.stop_at(pc)),
        "--duration 0.2",
    );
    assert!(
        recorded.run.out.contains("<unknown>"),
        "{}",
        recorded.run.out
    );
    let rom = format!("--top --module {}@0x10000000", recorded.image);
    assert!(recorded.view(&rom).contains("crc32"));
}

#[test]
fn the_last_recording_is_kept_and_no_other_file_is_touched() {
    let folder = support::scratch("recorded", &["image", "rgprof.pb.gz", "main.c"]);
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    let (earlier, source) = (read("rgprof.pb.gz"), read("main.c"));
    let (address, _) = Server::new(Habits::Qemu, with_task("radio")).start();
    let run = |flags| support::run(&folder, &format!("image --record {address} {flags}"));
    // The server takes one client, so none of these has connected.
    for (flags, cause) in [
        ("--save main.c", "main.c: is not an rgprof recording"),
        ("--save image", "image: is not an rgprof recording"),
        ("--save .", "is a directory"),
        ("--save absent/x.pb.gz", "could not be written"),
        (
            "--diff ./rgprof.pb.gz",
            "the new recording would be saved to this file",
        ),
        (
            "--save new.pb.gz --export pprof -o new.pb.gz",
            "the new recording would be saved to this file",
        ),
        ("--diff absent.pb.gz", "absent.pb.gz: no such file"),
    ] {
        let run = run(flags);
        assert!(run.status == 1 && run.err.contains(cause), "{}", run.err);
    }
    assert_eq!(run("--duration 0.1").status, 0);
    assert_eq!(
        (read("rgprof.pb.gz.old"), read("main.c")),
        (earlier.clone(), source)
    );
    assert_ne!(read("rgprof.pb.gz"), earlier);
}

#[test]
fn the_library_records_and_saves_as_the_command_does() {
    use rgprof::{OpenOptions, RecordOptions, Session, ViewOptions};
    let (target, folder) = (Target::in_leaf(), tempfile::tempdir().unwrap());
    let (image, truth) = (target.image.clone(), target.folded_stacks());
    let (address, serving) = Server::new(Habits::Qemu, target).start();
    let mut options = RecordOptions::new(address);
    options.duration = Some(std::time::Duration::from_millis(1500));
    options.frequency = 200.0;
    options.save = folder.path().join("saved.pb.gz");
    let session = Session::record(&image, &OpenOptions::default(), &options).unwrap();
    serving.join().unwrap();
    assert_eq!(session.interruption(), None);
    assert!(session.notes()[0].starts_with("saved "));

    let saved = Session::open(&image, [&options.save], &OpenOptions::default()).unwrap();
    for session in [session, saved] {
        let overview = session.overview(&ViewOptions::default()).unwrap();
        let sampled = overview.paths().filter(|it| it.self_samples > 0.0);
        let mut stacks: Vec<_> = sampled.map(|it| it.names.join(";")).collect();
        stacks.sort();
        assert_eq!(stacks, truth);
    }
}
