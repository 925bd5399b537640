//! One client's connection, and the target that runs and stops for it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use super::{Habits, Log, Server, packet};
use crate::target::{Stop, hex};

const POLL_OF_ST_UTIL: Duration = Duration::from_millis(100);
const ARM_REGISTERS: &str = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc xpsr psp";
const RISCV_REGISTERS: &str = "zero ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 \
                               s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 pc";

pub struct Session {
    pub server: Server,
    pub log: Log,
    pub acknowledges: bool,
    pub unreported: VecDeque<String>,
    /// The server has resumed the target in the protocol's way, and owes a stop reply.
    pub is_watching: bool,
    pub is_attached: bool,
    /// Which of the target's stops it is at.
    pub position: usize,
    output: Box<dyn Write>,
    resumed: Instant,
    last_sent: Vec<u8>,
    sent: usize,
}

impl Session {
    /// Ends when the client hangs up.
    pub fn serve(server: Server, input: impl Read, output: impl Write + 'static) -> Log {
        let mut session = Self {
            is_attached: server.habits != Habits::BlackMagic,
            server,
            log: Log::default(),
            acknowledges: true,
            unreported: VecDeque::new(),
            is_watching: false,
            position: 0,
            output: Box::new(output),
            resumed: Instant::now(),
            last_sent: Vec::new(),
            sent: 0,
        };
        let _ = session.read(BufReader::new(input));
        session.log
    }

    fn read(&mut self, mut input: BufReader<impl Read>) -> io::Result<()> {
        if self.server.habits == Habits::Qemu {
            self.send(b"T02thread:01;")?;
        }
        loop {
            let (mut first, is_waiting) = ([0], !input.buffer().is_empty());
            input.read_exact(&mut first)?;
            match first[0] {
                3 if self.is_watching => {
                    if self.server.habits == Habits::StUtil && !is_waiting {
                        thread::sleep(POLL_OF_ST_UTIL.saturating_sub(self.resumed.elapsed()));
                    }
                    self.report_halt()?;
                }
                b'-' => self.output.write_all(&self.last_sent)?,
                b'$' => {
                    let waiting = 1 + input.buffer().iter().filter(|&&it| it == b'$').count();
                    self.log.in_flight = self.log.in_flight.max(waiting);
                    let (mut body, mut sum) = (Vec::new(), [0; 2]);
                    input.read_until(b'#', &mut body)?;
                    input.read_exact(&mut sum)?;
                    body.pop();
                    assert!(packet(&body).ends_with(&sum));
                    if self.acknowledges {
                        self.output.write_all(b"+")?;
                    }
                    self.answer(String::from_utf8(body).unwrap())?;
                }
                _ => {}
            }
        }
    }

    pub fn send(&mut self, body: &[u8]) -> io::Result<()> {
        if let Some((_, delay)) = self.server.slowness.filter(|it| it.0 <= self.log.halts) {
            thread::sleep(delay);
        }
        self.last_sent = match (self.server.habits, str::from_utf8(body)) {
            (Habits::ProbeRs, Ok(text)) => packet(text.replace("000000", "0*\"")),
            _ => packet(body),
        };
        self.sent += 1;
        match self.server.habits == Habits::Bare && self.sent.is_multiple_of(7) {
            true => self.output.write_all(b"$damaged#00"),
            false => self.output.write_all(&self.last_sent),
        }
    }

    pub fn is_deaf(&self) -> bool {
        self.log.is_running && self.server.deaf.contains(&self.log.requests.len())
    }

    pub fn resume(&mut self) {
        if !std::mem::replace(&mut self.log.is_running, true) {
            self.resumed = Instant::now();
        }
    }

    pub fn halt(&mut self) {
        if std::mem::take(&mut self.log.is_running) {
            self.log.ran += self.resumed.elapsed();
            self.log.halts += 1;
            self.move_on();
        }
        if let Some((_, flag)) = self.server.alarm.take_if(|it| it.0 == self.log.halts) {
            flag.store(true, Ordering::SeqCst);
        }
    }

    pub fn move_on(&mut self) {
        self.position += 1;
        (self.server.change)(&mut self.server.target);
    }

    pub fn report_halt(&mut self) -> io::Result<()> {
        self.is_watching = false;
        if let Some((_, bytes)) = self.server.mishap.take_if(|it| it.0 == self.log.halts) {
            self.log.is_running = false;
            self.output.write_all(&bytes)?;
            return bytes.first().map(drop).ok_or(io::ErrorKind::Other.into());
        }
        if self.is_deaf() {
            let is_open_ocd = self.server.habits == Habits::OpenOcd;
            return self.send(if is_open_ocd { b"T00" } else { b"S02" });
        }
        self.halt();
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
                self.output.write_all(&[b"%", &notice[1..]].concat())
            }
            _ => self.send(b"S02"),
        }
    }

    pub fn stop(&self) -> &Stop {
        let stops = &self.server.target.stops;
        &stops[self.position % stops.len()]
    }

    pub fn register(&self, number: usize) -> String {
        let value = self.stop().registers.get(&self.register_names()[number]);
        hex(&(value.copied().unwrap_or(0) as u32).to_le_bytes())
    }

    pub fn register_names(&self) -> Vec<String> {
        let names = match self.server.target.is_riscv {
            true => RISCV_REGISTERS,
            false => ARM_REGISTERS,
        };
        names.split_whitespace().map(str::to_owned).collect()
    }
}
