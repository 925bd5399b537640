//! The reply to each request of the protocol. Any that would change the target fails the test.

use std::io;

use super::Habits;
use super::session::Session;
use crate::target::hex;

const DWT_PCSR: u64 = 0xe000_101c;
const ICSR: u64 = 0xe000_ed04;
const DHCSR: u64 = 0xe000_edf0;
const DEMCR: u64 = 0xe000_edfc;

impl Session {
    pub fn answer(&mut self, request: String) -> io::Result<()> {
        use Habits::*;
        let habits = self.server.habits;
        assert!(
            !self.is_watching || matches!(habits, OpenOcd | ProbeRs) || request == "vCont;t",
            "{request} while running"
        );
        let request = match request.strip_prefix("qRcmd,") {
            Some(digits) => format!(
                "monitor {}",
                str::from_utf8(&hex::decode(digits).unwrap()).unwrap()
            ),
            None => request,
        };
        self.log.requests.push(request.clone());
        let mut overrides = self.server.overrides.iter();
        if let Some((_, reply)) = overrides.find(|it| request.starts_with(&it.0)).cloned() {
            return self.send(reply.as_bytes());
        }
        if let Some(command) = request.strip_prefix("monitor ") {
            let reply = self.monitor(command);
            return self.send(reply.as_bytes());
        }
        let number = |digits| u64::from_str_radix(digits, 16).unwrap();
        let words: Vec<_> = request.split([':', ',']).collect();
        let reply: Vec<u8> = match words[..] {
            ["qSupported", ..] => self.features().into(),
            ["QStartNoAckMode"] => {
                self.acknowledges = false;
                b"OK".into()
            }
            ["qXfer", kind, "read", name, offset, length] => {
                let rest = self.document(kind, name).split_off(number(offset) as usize);
                let (part, mark) = match rest.get(..number(length) as usize / 2) {
                    Some(part) => (part, b'm'),
                    None => (&rest[..], b'l'),
                };
                let escaped = part.iter().flat_map(|&byte| match b"#$*}".contains(&byte) {
                    true => vec![b'}', byte ^ 0x20],
                    false => vec![byte],
                });
                [mark].into_iter().chain(escaped).collect()
            }
            ["qqemu.sstepbits"] if habits == Qemu => b"ENABLE=1,NOIRQ=2,NOTIMER=4".into(),
            ["qqemu.sstepbits"] => Vec::new(),
            ["?"] if !self.is_attached => b"W00".into(),
            ["?"] => b"S05".into(),
            ["vAttach;1"] => {
                self.is_attached = self.log.requests.iter().any(|it| it == "monitor swdp_scan");
                if self.is_attached {
                    "T05thread:1;"
                } else {
                    "E01"
                }
                .into()
            }
            ["vCont?"] if matches!(habits, ProbeRs | Renode) => b"vCont;c;C;s".into(),
            ["qfThreadInfo"] if habits == Renode => Vec::new(),
            ["qfThreadInfo"] if habits != OpenOcd => b"m1".into(),
            ["qfThreadInfo" | "qsThreadInfo"] => b"l".into(),
            ["vCont?"] | ["qThreadExtraInfo", _] => Vec::new(),
            ["g"] => {
                let count = self.register_names().len() - usize::from(habits == OpenOcd);
                (0..count)
                    .map(|it| self.register(it))
                    .collect::<String>()
                    .into()
            }
            ["p1a"] if habits != PyOcd => self.register(17).into(),
            [address, length] if address.starts_with('m') => {
                assert!(
                    2 * number(length) <= 0x100 || habits == StUtil,
                    "{request} does not fit in a packet"
                );
                self.memory(number(&address[1..]), number(length)).into()
            }
            ["vCont;t"] => return self.send(b"OK").and_then(|()| self.report_halt()),
            ["c"] | ["F-1", _] | ["vCont;c"] if habits != Gdbserver => {
                let is_bare = request == "c";
                assert!(!is_bare || !matches!(habits, ProbeRs | Renode), "a bare c");
                self.resume();
                self.is_watching = true;
                return if habits == Nuttx {
                    self.send(b"OK")
                } else {
                    Ok(())
                };
            }
            ["D" | "D;1"] => {
                if !matches!(habits, OpenOcd | ProbeRs) {
                    self.resume();
                }
                b"OK".into()
            }
            ["vStopped"] => self.unreported.pop_front().unwrap_or("OK".into()).into(),
            _ if request.starts_with("vCont;") => {
                self.resume();
                self.is_watching = true;
                b"OK".into()
            }
            _ if request.starts_with(['Q', 'H']) => b"OK".into(),
            _ => panic!("{request} neither stops, reads nor resumes"),
        };
        self.send(&reply)
    }

    /// In hexadecimal.
    pub fn memory(&mut self, address: u64, length: u64) -> String {
        use Habits::*;
        let has_debug_registers = !matches!(self.server.habits, Qemu | Renode | Nuttx);
        let word = |value: u32| hex(&value.to_le_bytes());
        match (address, self.log.is_running) {
            _ if self.is_deaf() && self.server.habits == OpenOcd => "00".repeat(length as usize),
            _ if self.is_deaf() => "E01".into(),
            (0xe000_0000.., _) if !has_debug_registers => word(0),
            (DHCSR, true) => word(0x0101_0001 | self.server.target.status),
            (DHCSR, false) => word(0x0003_0003),
            (DEMCR, _) => word(1 << 24),
            (ICSR, _) => word(0),
            (DWT_PCSR, false) => word(u32::MAX),
            (DWT_PCSR, true) => {
                self.move_on();
                self.register(15)
            }
            _ => self.server.target.read(self.stop(), address, length),
        }
    }

    fn features(&self) -> String {
        let own = match self.server.habits {
            Habits::Bare => return String::new(),
            Habits::StUtil => return "PacketSize=3fff;qXfer:features:read+".into(),
            Habits::Qemu | Habits::Renode | Habits::Nuttx => "",
            Habits::OpenOcd | Habits::ProbeRs | Habits::BlackMagic | Habits::JLink => {
                ";QStartNoAckMode+"
            }
            Habits::PyOcd => ";QStartNoAckMode+;QNonStop+",
            Habits::Gdbserver => ";QStartNoAckMode+;QNonStop+;QProgramSignals+",
        };
        let kinds = self.server.documents.iter();
        let documents: String = kinds.map(|it| format!(";qXfer:{}:read+", it.0)).collect();
        format!("PacketSize=100;qXfer:features:read+{documents}{own}")
    }

    fn document(&self, kind: &str, name: &str) -> Vec<u8> {
        if let Some((_, text)) = self.server.documents.iter().find(|it| it.0 == kind) {
            return text.clone();
        }
        let registers = self.register_names().into_iter().map(|name| {
            let number = if name == "xpsr" {
                r#" regnum="25""#
            } else {
                ""
            };
            let is_capital = self.server.habits == Habits::ProbeRs;
            let name = if is_capital {
                name.to_uppercase()
            } else {
                name
            };
            format!(r#"<reg name="{name}" bitsize="32"{number}/>"#)
        });
        let feature = format!("<feature>{}</feature>", registers.collect::<String>());
        let body = match (self.server.habits, name) {
            (Habits::Qemu, "target.xml") => r#"<xi:include href="core.xml"/>"#.to_owned(),
            (Habits::Qemu, _) => return feature.into(),
            _ => feature,
        };
        let head = r#"<?xml version="1.0"?><!DOCTYPE target SYSTEM "gdb-target.dtd">"#;
        let machine = match self.server.target.is_riscv {
            true => "riscv:rv32",
            false => "arm",
        };
        format!("{head}<target><architecture>{machine}</architecture>{body}</target>").into()
    }
}
