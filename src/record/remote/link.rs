//! Packets: their framing, checksums, acknowledgements and run lengths.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::record::fault::Fault;

/// How long a server may take over a reply.
pub(in crate::record) const PATIENCE: Duration = Duration::from_secs(5);

const LARGEST_PACKET: usize = 1 << 20;
/// Of bytes outside any packet, and of packets that are damaged or refused, with no good one between.
const MOST_JUNK: usize = 16;

/// A connection to a server.
pub(in crate::record) trait Wire: Write {
    /// Waits at most `patience`, which may be zero, and gives `None` if nothing came.
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>>;
}

impl Wire for TcpStream {
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        let read = if patience.is_zero() {
            self.set_nonblocking(true)?;
            let read = self.read(into);
            self.set_nonblocking(false)?;
            read
        } else {
            self.set_read_timeout(Some(patience))?;
            self.read(into)
        };
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        match read {
            Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(None),
            read => read.map(Some),
        }
    }
}

pub(in crate::record) struct Connection {
    wire: Box<dyn Wire>,
    acknowledges: bool,
    unread: Vec<u8>,
    last_sent: String,
    junk: usize,
    /// A stop that the server announced between replies. It sends no other until this is answered.
    pub notice: Option<Vec<u8>>,
    /// OpenOCD has said that the target was reset.
    pub saw_reset: bool,
}

impl Connection {
    pub fn open(mut wire: Box<dyn Wire>) -> Result<Self, Fault> {
        // OpenOCD waits for this, as GDB sends it.
        wire.write_all(b"+")?;
        Ok(Self {
            wire,
            acknowledges: true,
            unread: Vec::new(),
            last_sent: String::new(),
            junk: 0,
            notice: None,
            saw_reset: false,
        })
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
        self.last_sent = format!("${request}#{:02x}", checksum(request.as_bytes()));
        Ok(self.wire.write_all(self.last_sent.as_bytes())?)
    }

    pub fn interrupt(&mut self) -> Result<(), Fault> {
        Ok(self.wire.write_all(&[3])?)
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
            let mut bytes = [0; 8192];
            match self.wire.read_within(&mut bytes, patience)? {
                Some(0) => return Err(Fault::Closed),
                Some(count) => self.unread.extend(&bytes[..count]),
                None => {}
            }
        }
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
                    true => Err(Fault::Nonsense("a packet without an end")),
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
                self.count_junk("a refusal of every packet")?;
                Ok(self.wire.write_all(self.last_sent.as_bytes())?)
            }
            _ => self.count_junk("text that is no packet"),
        }
    }

    /// What the server or the target prints is dropped.
    fn take_output(&mut self, digits: &[u8]) {
        let text = hex::decode(digits).unwrap_or_default();
        self.saw_reset |= memchr::memmem::find(&text, b"external reset detected").is_some();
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
