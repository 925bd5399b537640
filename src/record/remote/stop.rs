//! The replies that say why a target stopped.

use std::fmt;

use crate::record::fault::Fault;

pub(super) const SIGINT: u8 = 2;

/// A thread or a core, as the server spells it: `1f`, or `p2a.1f` with its process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::record) struct ThreadId {
    pub process: Option<u64>,
    pub number: u64,
}

/// A thread that stands still.
#[derive(Debug, Clone, Default)]
pub(in crate::record) struct Stop {
    pub signal: u8,
    pub thread: Option<ThreadId>,
    pub name: Option<String>,
    /// The registers that came unasked, by the server's numbers.
    pub registers: Vec<(u32, Vec<u8>)>,
    /// All of the process's threads, if the server lists them here.
    pub others: Vec<ThreadId>,
}

impl ThreadId {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |text| u64::from_str_radix(text, 16).ok();
        let (process, thread) = match text.strip_prefix('p') {
            Some(both) => both.split_once('.').map(|it| (number(it.0), it.1))?,
            None => (None, text),
        };
        number(thread).map(|number| Self { process, number })
    }

    pub fn list(text: &str) -> impl Iterator<Item = Self> {
        text.split(',').filter_map(Self::parse)
    }
}

impl fmt::Display for ThreadId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.process {
            Some(process) => write!(out, "p{process:x}.{:x}", self.number),
            None => write!(out, "{:x}", self.number),
        }
    }
}

pub(super) fn is_stop(reply: &[u8]) -> bool {
    matches!(reply, [b'S' | b'T', high, _, ..] if high.is_ascii_hexdigit())
}

impl Stop {
    /// A reply that says that the target has ended is a fault.
    pub fn parse(reply: &[u8]) -> Result<Self, Fault> {
        let text = String::from_utf8_lossy(reply.get(1..).unwrap_or_default());
        let code = |digits: Option<&str>| {
            let code = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
            code.ok_or(Fault::Nonsense("a stop reply without a reason"))
        };
        let signal = match reply.first() {
            Some(b'W') => return Err(Fault::Exited(code(text.split(';').next())?)),
            Some(b'X') => return Err(Fault::Killed(code(text.split(';').next())?)),
            Some(b'F') => return Err(Fault::Semihosting),
            Some(b'S' | b'T') => code(text.get(..2))?,
            _ => code(None)?,
        };
        let mut stop = Self {
            signal,
            ..Self::default()
        };
        let pairs = text.get(2..).unwrap_or_default().split(';');
        for (key, value) in pairs.filter_map(|pair| pair.split_once(':')) {
            let bytes = || hex::decode(value).ok();
            match key {
                "thread" => stop.thread = ThreadId::parse(value),
                "threads" => stop.others = ThreadId::list(value).collect(),
                "name" => stop.name = Some(value.to_owned()),
                "hexname" => stop.name = bytes().map(|it| String::from_utf8_lossy(&it).into()),
                _ => stop
                    .registers
                    .extend(u32::from_str_radix(key, 16).ok().zip(bytes())),
            }
        }
        Ok(stop)
    }

    /// Of a thread that stopped only because another did.
    pub fn of(thread: ThreadId) -> Self {
        Self {
            thread: Some(thread),
            ..Self::default()
        }
    }
}
