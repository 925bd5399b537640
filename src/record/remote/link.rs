//! Packets: their framing, checksums, acknowledgements and run lengths.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Wire;
use crate::record::fault::Fault;

/// How long a server may take over a reply.
pub(in crate::record) const PATIENCE: Duration = Duration::from_secs(5);
/// How soon a Ctrl-C, or news from the running target, is noticed.
pub(in crate::record) const ALERTNESS: Duration = Duration::from_millis(20);
/// After a Ctrl-C, the server has so long for the last sample, and as long again to resume.
const GRACE: Duration = Duration::from_secs(1);

const INTERRUPT: u8 = 3;
const LARGEST_PACKET: usize = 1 << 20;
/// Of bytes outside any packet, and of packets that are damaged or refused, with no good one between.
const MOST_JUNK: usize = 16;

/// What OpenOCD prints when it finds that an Arm, RISC-V or Xtensa core was reset.
const NEWS_OF_RESET: [&str; 3] = [
    "external reset detected",
    "Hart unexpectedly reset",
    "Core was reset",
];

pub(in crate::record) struct Connection {
    wire: Box<dyn Wire>,
    acknowledges: bool,
    unread: Vec<u8>,
    last_sent: String,
    junk: usize,
    is_cancelled: Arc<AtomicBool>,
    /// When waiting ends, once the user has asked for that.
    end_of_grace: Option<Instant>,
    /// The server leaves Nagle's algorithm on. Its reply then waits until TCP has confirmed the `+`
    /// before it, which takes 40 ms or more unless we send something.
    pub needs_nudges: bool,
    /// A stop that the server announced between replies. It sends no other until this is answered.
    pub notice: Option<Vec<u8>>,
    /// What the server or the target has printed, as far as it fits in a packet.
    pub output: Vec<u8>,
    pub saw_reset: bool,
    /// By how much our waits have overrun in all, as they do when this process is paused.
    pub overslept: Duration,
}

impl Connection {
    pub fn new(wire: Box<dyn Wire>, is_cancelled: Arc<AtomicBool>) -> Self {
        Self {
            wire,
            acknowledges: true,
            unread: Vec::new(),
            last_sent: String::new(),
            junk: 0,
            is_cancelled,
            end_of_grace: None,
            needs_nudges: false,
            notice: None,
            output: Vec::new(),
            saw_reset: false,
            overslept: Duration::ZERO,
        }
    }

    pub fn acknowledge(&mut self) -> Result<(), Fault> {
        Ok(self.wire.write_all(b"+")?)
    }

    pub fn acknowledges(&self) -> bool {
        self.acknowledges
    }

    pub fn renew_grace(&mut self) {
        self.end_of_grace = None;
    }

    pub fn stop_acknowledging(&mut self) {
        self.acknowledges = false;
    }

    /// Drops all that comes by `deadline`, to start afresh after nonsense.
    pub fn skip_until(&mut self, deadline: Instant) -> Result<(), Fault> {
        (self.unread, self.junk) = (Vec::new(), 0);
        while let Some(patience) = deadline.checked_duration_since(Instant::now())
            && let Some(1..) = self.wire.read_within(&mut [0; 8192], patience)?
        {}
        Ok(())
    }

    pub fn send(&mut self, request: &str) -> Result<(), Fault> {
        self.send_with(request, &[])
    }

    /// The server finds the interrupt waiting when it has dealt with the request.
    pub fn send_and_interrupt(&mut self, request: &str) -> Result<(), Fault> {
        self.send_with(request, &[INTERRUPT])
    }

    fn send_with(&mut self, request: &str, after: &[u8]) -> Result<(), Fault> {
        self.last_sent = format!("${request}#{:02x}", checksum(request.as_bytes()));
        let bytes = [self.last_sent.as_bytes(), after].concat();
        Ok(self.wire.write_all(&bytes)?)
    }

    pub fn interrupt(&mut self) -> Result<(), Fault> {
        Ok(self.wire.write_all(&[INTERRUPT])?)
    }

    pub fn reply(&mut self, deadline: Instant) -> Result<Vec<u8>, Fault> {
        let reply = self.receive(deadline, |_| false)?;
        reply.ok_or(Fault::Silent)
    }

    /// The next reply, unless `deadline` or a notice comes first.
    pub fn event(&mut self, deadline: Instant) -> Result<Option<Vec<u8>>, Fault> {
        self.receive(deadline, |link| link.notice.is_some())
    }

    fn receive(
        &mut self,
        deadline: Instant,
        is_done: fn(&Self) -> bool,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let mut is_late = false;
        loop {
            let reply = self.take_reply()?;
            if reply.is_some() || is_late || is_done(self) {
                return Ok(reply);
            }
            let patience = deadline.saturating_duration_since(Instant::now());
            is_late = patience.is_zero();
            self.read_within(patience.min(ALERTNESS))?;
            if self.needs_nudges && !is_late && self.unread == b"+" {
                self.acknowledge()?;
            }
        }
    }

    fn read_within(&mut self, patience: Duration) -> Result<(), Fault> {
        let start = Instant::now();
        if self.is_cancelled.load(Ordering::Relaxed)
            && start > *self.end_of_grace.get_or_insert(start + GRACE)
        {
            return Err(Fault::Cancelled);
        }
        let mut bytes = [0; 8192];
        match self.wire.read_within(&mut bytes, patience)? {
            Some(0) => return Err(Fault::Closed),
            Some(count) => self.unread.extend(&bytes[..count]),
            None => {}
        }
        self.overslept += start.elapsed().saturating_sub(patience + ALERTNESS);
        Ok(())
    }

    /// Deals with all that has come, up to the first reply.
    fn take_reply(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        while let Some(&first) = self.unread.first() {
            if !matches!(first, b'$' | b'%') {
                self.unread.remove(0);
                self.take_stray(first)?;
                continue;
            }
            let Some(end) =
                memchr::memchr(b'#', &self.unread).filter(|end| end + 3 <= self.unread.len())
            else {
                return match self.unread.len() > LARGEST_PACKET {
                    true => Err(Fault::Nonsense("a packet that never ends")),
                    false => Ok(None),
                };
            };
            let packet: Vec<u8> = self.unread.drain(..end + 3).collect();
            let body = &packet[1..end];
            if first == b'$' && self.acknowledges {
                let is_whole = hex::decode(&packet[end + 1..]) == Ok(vec![checksum(body)]);
                self.wire.write_all(if is_whole { b"+" } else { b"-" })?;
                if !is_whole {
                    self.count_junk("packets with wrong checksums")?;
                    continue;
                }
            }
            self.junk = 0;
            let body = expand(body).ok_or(Fault::Nonsense("a packet with a bad run length"))?;
            match (first, &body[..]) {
                (b'%', _) => self.notice = body.strip_prefix(b"Stop:").map(Vec::from),
                (_, [b'O', text @ ..]) if text != b"K" => self.take_output(text),
                _ => return Ok(Some(body)),
            }
        }
        Ok(None)
    }

    fn take_stray(&mut self, byte: u8) -> Result<(), Fault> {
        match byte {
            b'+' => Ok(()),
            b'-' if self.acknowledges => {
                self.count_junk("a rejection of every packet")?;
                Ok(self.wire.write_all(self.last_sent.as_bytes())?)
            }
            _ => self.count_junk("text that is not a GDB packet"),
        }
    }

    fn take_output(&mut self, digits: &[u8]) {
        let text = hex::decode(digits).unwrap_or_default();
        let has = |news: &&str| memchr::memmem::find(&text, news.as_bytes()).is_some();
        self.saw_reset |= NEWS_OF_RESET.iter().any(has);
        if self.output.len() < LARGEST_PACKET {
            self.output.extend(text);
        }
    }

    fn count_junk(&mut self, what: &'static str) -> Result<(), Fault> {
        self.junk += 1;
        match self.junk > MOST_JUNK {
            true => Err(Fault::Nonsense(what)),
            false => Ok(()),
        }
    }
}

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

/// `*` repeats the byte before it, 29 times fewer than the byte after it says.
fn expand(body: &[u8]) -> Option<Vec<u8>> {
    let mut expanded = Vec::with_capacity(body.len());
    let mut bytes = body.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            _ if expanded.len() > LARGEST_PACKET => return None,
            b'*' => {
                let count = bytes.next()?.checked_sub(29)?;
                expanded.extend(std::iter::repeat_n(*expanded.last()?, count.into()));
            }
            _ => expanded.push(byte),
        }
    }
    Some(expanded)
}
