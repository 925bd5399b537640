//! A GDB server for a 32-bit ARM, with the habits that real servers' sources show.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use crate::target::{Stop, Target, hex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habits {
    /// Acknowledgements, a stop that nobody asked for, and a description in two files.
    Qemu,
    /// Console output, `psp` only on request, and a target that stays halted when it is left.
    OpenOcd,
    /// Registers in the stop reply, and a wait for the target to stop.
    PyOcd,
    /// Names in capitals, run lengths, and stop replies without a thread.
    ProbeRs,
    /// No description, and a line that damages every seventh packet.
    Bare,
    /// Two threads of a process, in non-stop mode. The second gets a signal at the third halt.
    Gdbserver,
}

#[derive(Clone)]
pub struct Server {
    pub habits: Habits,
    pub target: Target,
    /// Answers to `qXfer`, by their kind.
    pub documents: Vec<(&'static str, Vec<u8>)>,
    /// Instead of the halt with this number, these bytes are sent.
    pub mishap: Option<(usize, Vec<u8>)>,
    /// Is called at each halt.
    pub change: fn(&mut Target),
}

/// What the client did.
#[derive(Default)]
pub struct Log {
    pub requests: Vec<String>,
    pub halts: usize,
    pub is_running: bool,
}

struct Session {
    server: Server,
    stream: TcpStream,
    acknowledges: bool,
    last_sent: Vec<u8>,
    sent: usize,
    unreported: VecDeque<String>,
    log: Log,
}

pub fn packet(body: impl AsRef<[u8]>) -> Vec<u8> {
    let sum = (body.as_ref().iter()).fold(0_u8, |sum, byte| sum.wrapping_add(*byte));
    [b"$", body.as_ref(), format!("#{sum:02x}").as_bytes()].concat()
}

/// Gives the address to connect to.
pub fn listen<T: Send + 'static>(
    serve: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (
        address,
        thread::spawn(move || serve(listener.accept().unwrap().0)),
    )
}

impl Server {
    pub fn new(habits: Habits, target: Target) -> Self {
        Self {
            habits,
            target,
            documents: Vec::new(),
            mishap: None,
            change: |_| (),
        }
    }

    pub fn start(self) -> (String, JoinHandle<Log>) {
        listen(|stream| {
            stream.set_nodelay(true).unwrap();
            let mut session = Session {
                server: self,
                stream,
                acknowledges: true,
                last_sent: Vec::new(),
                sent: 0,
                unreported: VecDeque::new(),
                log: Log::default(),
            };
            // It ends when the client hangs up.
            let _ = session.serve();
            session.log
        })
    }
}

impl Session {
    fn serve(&mut self) -> io::Result<()> {
        let mut input = BufReader::new(self.stream.try_clone()?);
        if self.server.habits == Habits::Qemu {
            self.send(b"T02thread:01;")?;
        }
        loop {
            let mut first = [0];
            input.read_exact(&mut first)?;
            match first[0] {
                3 if self.log.is_running => self.halt()?,
                b'-' => self.stream.write_all(&self.last_sent)?,
                b'$' => {
                    let (mut body, mut sum) = (Vec::new(), [0; 2]);
                    input.read_until(b'#', &mut body)?;
                    input.read_exact(&mut sum)?;
                    body.pop();
                    assert!(packet(&body).ends_with(&sum));
                    if self.acknowledges {
                        self.stream.write_all(b"+")?;
                    }
                    self.answer(String::from_utf8(body).unwrap())?;
                }
                _ => {}
            }
        }
    }

    fn send(&mut self, body: &[u8]) -> io::Result<()> {
        self.last_sent = match (self.server.habits, str::from_utf8(body)) {
            (Habits::ProbeRs, Ok(text)) => packet(text.replace("000000", "0*\"")),
            _ => packet(body),
        };
        self.sent += 1;
        match self.server.habits == Habits::Bare && self.sent.is_multiple_of(7) {
            true => self.stream.write_all(b"$damaged#00"),
            false => self.stream.write_all(&self.last_sent),
        }
    }

    fn halt(&mut self) -> io::Result<()> {
        if let Some((_, bytes)) = self.server.mishap.take_if(|it| it.0 == self.log.halts) {
            self.log.is_running = false;
            self.stream.write_all(&bytes)?;
            return bytes.first().map(drop).ok_or(io::ErrorKind::Other.into());
        }
        (self.log.is_running, self.log.halts) = (false, self.log.halts + 1);
        (self.server.change)(&mut self.server.target);
        match self.server.habits {
            Habits::OpenOcd => {
                self.send(format!("O{}", hex(b"halted due to debug-request\n")).as_bytes())?;
                self.send(b"T02")
            }
            Habits::PyOcd => {
                let pairs = [7, 13, 14, 15].map(|it| format!("{it:02x}:{};", self.register(it)));
                self.send(format!("T02{}thread:1;", pairs.concat()).as_bytes())
            }
            Habits::Gdbserver => {
                let signal = if self.log.halts == 3 { "1e" } else { "00" };
                self.unreported.push_back(format!("T{signal}thread:65;"));
                let notice = packet("Stop:T00thread:64;");
                self.stream.write_all(&[b"%", &notice[1..]].concat())
            }
            _ => self.send(b"S02"),
        }
    }

    fn stop(&self) -> &Stop {
        let stops = &self.server.target.stops;
        &stops[self.log.halts % stops.len()]
    }

    fn register(&self, number: usize) -> String {
        let value = self.stop().registers.get(&register_names()[number]);
        hex(&(value.copied().unwrap_or(0) as u32).to_le_bytes())
    }

    fn answer(&mut self, request: String) -> io::Result<()> {
        use Habits::*;
        let habits = self.server.habits;
        assert!(
            !self.log.is_running || request == "vCont;t",
            "{request} while running"
        );
        self.log.requests.push(request.clone());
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
            ["?"] => b"S05".into(),
            ["qfThreadInfo"] if habits != OpenOcd => b"m1".into(),
            ["qfThreadInfo" | "qsThreadInfo"] => b"l".into(),
            ["g"] => {
                let count = if habits == OpenOcd { 17 } else { 18 };
                (0..count)
                    .map(|it| self.register(it))
                    .collect::<String>()
                    .into()
            }
            ["p1a"] => self.register(17).into(),
            [address, length] if address.starts_with('m') => {
                assert!(
                    2 * number(length) <= 0x100,
                    "{request} does not fit in a packet"
                );
                let target = &self.server.target;
                target
                    .read(self.stop(), number(&address[1..]), number(length))
                    .into()
            }
            ["c"] | ["F-1", _] => {
                self.log.is_running = true;
                return Ok(());
            }
            ["D"] => {
                self.log.is_running = !matches!(habits, OpenOcd | ProbeRs);
                b"OK".into()
            }
            ["vCont;t"] => return self.send(b"OK").and_then(|()| self.halt()),
            ["vStopped"] => self.unreported.pop_front().unwrap_or("OK".into()).into(),
            _ if request.starts_with("vCont;") => {
                self.log.is_running = true;
                b"OK".into()
            }
            _ if request.starts_with(['Q', 'H']) => b"OK".into(),
            _ => panic!("{request} neither stops, reads nor resumes"),
        };
        self.send(&reply)
    }

    fn features(&self) -> String {
        let own = match self.server.habits {
            Habits::Bare => return String::new(),
            Habits::Qemu => "",
            Habits::OpenOcd | Habits::ProbeRs => ";QStartNoAckMode+",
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
        let registers = register_names().into_iter().map(|name| {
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
        format!("{head}<target><architecture>arm</architecture>{body}</target>").into()
    }
}

fn register_names() -> Vec<String> {
    let others = ["sp", "lr", "pc", "xpsr", "psp"].map(str::to_owned);
    (0..13).map(|it| format!("r{it}")).chain(others).collect()
}
