//! Servers and targets that fail.

use std::io::{self, Write};

use crate::server::{Habits, Server, listen, packet};
use crate::support::{self, Run};
use crate::target::{Target, hex};
use crate::{BRIEFLY, fails_with, record, with_task};

fn try_address(address: &str) -> Run {
    let folder = support::scratch("recorded", &["image"]);
    let run = support::run(&folder, &format!("image --record {address}"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    run
}

#[test]
fn the_samples_so_far_are_saved() {
    let reset = |news: &str| [packet(format!("O{}", hex(news.as_bytes()))), packet("T02")].concat();
    for (bytes, cause) in [
        (packet("W03"), "exited with status 3"),
        (packet("X0b"), "ended by signal 11"),
        (packet("Fwrite,1,2000,4"), "semihosting"),
        (packet("hello"), "a stop reply without a reason"),
        (packet("*~"), "a bad run length"),
        (
            [&[b'x'; 32][..], &packet("S02")].concat(),
            "text that is not a GDB packet",
        ),
        (reset("[cpu] external reset detected"), "was reset"),
        (reset("Hart unexpectedly reset!"), "was reset"),
        (reset("[esp32.cpu0] Core was reset."), "was reset"),
        (Vec::new(), "closed the connection"),
    ] {
        let mut server = Server::new(Habits::OpenOcd, Target::in_leaf());
        let truth = server.target.folded_stacks();
        server.mishap = Some((20, bytes));
        let recorded = record(server, "--frequency 1000");
        fails_with(&recorded.run, cause);
        assert_eq!(recorded.stacks(""), truth, "{cause}");
        let is_gone = ["exited", "ended", "closed"]
            .iter()
            .any(|it| cause.starts_with(it));
        assert!(is_gone || recorded.log.is_running, "{cause}");
    }
}

#[test]
fn a_target_that_may_be_halted_is_said_to_be() {
    let advice = "may be halted: to resume it";
    let mut server = Server::new(Habits::OpenOcd, Target::in_leaf());
    server.mishap = Some((20, Vec::new()));
    fails_with(&record(server, "").run, advice);

    let halted = Server::new(Habits::OpenOcd, Target::in_leaf()).answering("me000edf0", "03000300");
    fails_with(&record(halted, "--duration 0.2").run, advice);

    let mut server = Server::new(Habits::OpenOcd, Target::in_leaf());
    server.mishap = Some((20, packet("hello")));
    assert!(!record(server, "").run.err.contains(advice));
}

#[test]
fn a_busy_server_finds_a_request_to_resume_when_it_takes_the_connection() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run = try_address(&listener.local_addr().unwrap().to_string());
    fails_with(&run, "did not answer in 5 s");
    fails_with(&run, "may be halted");
    let sent = io::read_to_string(listener.accept().unwrap().0).unwrap();
    assert!(sent.as_bytes().ends_with(&packet("c")), "{sent}");
}

#[test]
fn a_file_that_is_no_serial_port_is_not_written_to() {
    let before = std::fs::read(support::fixture("recorded/image")).unwrap();
    let folder = support::scratch("recorded", &["image"]);
    fails_with(
        &support::run(&folder, "image --record image"),
        "cannot be opened as a serial port",
    );
    assert_eq!(std::fs::read(folder.path().join("image")).unwrap(), before);
    fails_with(&try_address("./absent"), "plug the probe in");
}

#[test]
fn a_breakpoint_ends_the_recording_and_the_target_goes_on() {
    let mut server = Server::new(Habits::Gdbserver, Target::in_leaf());
    server.documents = vec![("auxv", Vec::new())];
    server.mishap = Some((4, [b"%", &packet("Stop:T05thread:64;")[1..]].concat()));
    let recorded = record(server, "");
    fails_with(&recorded.run, "stopped by itself");
    assert!(recorded.log.is_running);
}

#[test]
fn a_kernels_clock_that_goes_back_is_a_reset() {
    let mut server = Server::new(Habits::PyOcd, with_task("radio"));
    let ticks = server.target.address_of("xTickCount");
    server
        .target
        .memory
        .insert(0, (ticks, 1_000_000_u32.to_le_bytes().into()));
    server.change = |target| {
        let ticks = &mut target.memory[0].1;
        *ticks = (u32::from_le_bytes(ticks[..].try_into().unwrap()) - 1)
            .to_le_bytes()
            .into();
    };
    let recorded = record(server, "--duration 60");
    fails_with(&recorded.run, "was reset");
    assert!(recorded.log.is_running);
}

#[test]
fn another_machine_is_refused_and_left_running() {
    let mut server = Server::new(Habits::OpenOcd, Target::in_leaf());
    server.target.image = support::fixture("riscv64/image").display().to_string();
    let recorded = record(server, BRIEFLY);
    fails_with(
        &recorded.run,
        "the target is arm, but the image is for Riscv64",
    );
    assert!(recorded.log.is_running);
}

#[test]
fn a_description_cannot_be_endless() {
    for text in [
        r#"<xi:include href="target.xml"/>"#.to_owned(),
        "<a>".repeat(20_000),
    ] {
        let mut server = Server::new(Habits::OpenOcd, Target::in_leaf());
        server.documents = vec![("features", text.into())];
        fails_with(&record(server, BRIEFLY).run, "sent a target description");
    }
}

#[test]
fn what_is_no_gdb_server_is_named() {
    fails_with(&try_address("3333"), "HOST:PORT");
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr();
    fails_with(
        &try_address(&closed.unwrap().to_string()),
        "could not connect",
    );
    for (greeting, cause) in [
        (b"Open On-Chip Debugger\r\n> ".to_vec(), "not its telnet"),
        (
            [&b"$"[..], &[b'0'; 1 << 21]].concat(),
            "a packet that never ends",
        ),
    ] {
        let (address, _) = listen(move |mut stream| {
            stream.write_all(&greeting)?;
            io::copy(&mut stream, &mut io::sink())
        });
        fails_with(&try_address(&address), cause);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_sends_the_samples_elsewhere() {
    let folder = support::scratch("recorded", &["image"]);
    let (address, _) = Server::new(Habits::Qemu, with_task("radio")).start();
    let mut command = support::rgprof(&folder);
    command.args([
        "image",
        "--record",
        &address,
        "--duration",
        "0.1",
        "--save",
        "/dev/full",
    ]);
    let run: Run = command
        .env("TMPDIR", folder.path())
        .output()
        .unwrap()
        .into();
    fails_with(&run, "has free space");
    let saved = run
        .err
        .split(' ')
        .find(|it| it.ends_with(".pb.gz"))
        .unwrap();
    assert!(support::stdout(&folder, &format!("image {saved} --top")).contains("crc32"));
}
