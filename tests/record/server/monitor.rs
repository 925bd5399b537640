//! Each server's own commands.

use super::Habits;
use super::session::Session;
use crate::target::hex;

impl Session {
    pub fn monitor(&mut self, command: &str) -> String {
        use Habits::*;
        let text = |text: &str| hex(text.as_bytes());
        let words: Vec<_> = command.split(' ').collect();
        match (self.server.habits, &words[..]) {
            (OpenOcd, ["version"]) => text("Open On-Chip Debugger 0.12.0\n"),
            (PyOcd, ["version"]) => text("Error: unrecognized command 'version'\n"),
            (BlackMagic, ["version"]) => text("Black Magic Probe v1.8.2\n"),
            (ProbeRs, _) => text("Supported Commands:\n\n info - print session information\n"),
            (OpenOcd, [.., "-coreid"]) => text("0\n"),
            (PyOcd, ["core"]) => text("Core 0 (None) is selected\n"),
            (BlackMagic, ["swdp_scan"]) => "OK".into(),
            (OpenOcd | PyOcd | StUtil, ["halt"]) if self.is_deaf() => "E00".into(),
            (OpenOcd | PyOcd | StUtil, ["halt"]) => {
                self.halt();
                "OK".into()
            }
            (PyOcd, ["continue"]) | (StUtil, ["resume"]) | (JLink, ["go"]) => {
                self.resume();
                "OK".into()
            }
            (PyOcd, ["reg", name]) => {
                let number = self
                    .register_names()
                    .iter()
                    .position(|it| it == name)
                    .unwrap();
                text(&format!(
                    "{name} = 0x{}\n",
                    as_number(&self.register(number))
                ))
            }
            (PyOcd, ["read32", ..]) if self.is_deaf() => text("Transfer failed: No ACK\n"),
            (PyOcd, ["read32", ..]) => {
                let line = |command: &str| {
                    let digits = command.strip_prefix("read32 0x").unwrap();
                    let word = self.memory(u64::from_str_radix(digits, 16).unwrap(), 4);
                    format!("{digits}:  {}    |....|\n", as_number(&word))
                };
                text(&command.split(';').map(line).collect::<String>())
            }
            (_, ["version" | "go" | "swd_scan" | "jtag_scan"]) => String::new(),
            _ => panic!("monitor {command} neither stops, reads nor resumes"),
        }
    }
}

fn as_number(little_endian: &str) -> String {
    format!(
        "{:08x}",
        u32::from_str_radix(little_endian, 16).unwrap().swap_bytes()
    )
}
