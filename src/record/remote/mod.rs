//! A client of the GDB remote protocol. It can stop, read and resume, and nothing else.

mod control;
mod description;
mod link;
mod stop;

use std::time::{Duration, Instant};

use super::fault::Fault;
pub(super) use control::Control;
pub(super) use description::{Description, Register};
use link::Connection;
pub(super) use link::{PATIENCE, Wire};
pub(super) use stop::{Stop, ThreadId};

/// For a server that states no size.
const SMALL_PACKET: usize = 256;
const LARGEST_READ: usize = 4096;
const LARGEST_DOCUMENT: usize = 4 << 20;

pub(super) struct Client {
    link: Connection,
    /// The reply to `qSupported`.
    features: Vec<String>,
    /// The most bytes of memory that fit in a reply.
    read_size: usize,
    patience: Duration,
}

impl Client {
    pub fn greet(wire: Box<dyn Wire>) -> Result<Self, Fault> {
        let mut link = Connection::open(wire)?;
        // Without `xmlRegisters`, gdbserver does not describe an x86.
        link.send("qSupported:xmlRegisters=i386")?;
        let deadline = Instant::now() + PATIENCE;
        let mut reply = link.reply(deadline)?;
        // QEMU says unasked that connecting has stopped its machine.
        if stop::is_stop(&reply) {
            reply = link.reply(deadline)?;
        }
        let reply = String::from_utf8_lossy(&reply);
        let features: Vec<_> = reply.split(';').map(str::to_owned).collect();
        let stated = features
            .iter()
            .find_map(|it| it.strip_prefix("PacketSize="));
        let packet_size = stated.and_then(|size| usize::from_str_radix(size, 16).ok());
        // Two digits to a byte, in whole words, since a probe reads those fastest.
        let read_size = (packet_size.unwrap_or(SMALL_PACKET) / 2).clamp(8, LARGEST_READ) & !7;
        let mut client = Self {
            link,
            features,
            read_size,
            patience: PATIENCE,
        };
        if client.supports("QStartNoAckMode") && client.ask("QStartNoAckMode")? == b"OK" {
            client.link.stop_acknowledging();
        }
        Ok(client)
    }

    pub fn supports(&self, feature: &str) -> bool {
        (self.features.iter()).any(|it| it.strip_suffix('+') == Some(feature))
    }

    /// The target is a program under an operating system, and not a whole machine.
    pub fn has_process(&self) -> bool {
        self.supports("qXfer:auxv:read")
    }

    pub fn is_qemu(&mut self) -> Result<bool, Fault> {
        Ok(!self.has_process() && self.ask("qqemu.sstepbits")?.starts_with(b"ENABLE="))
    }

    pub fn read_size(&self) -> usize {
        self.read_size
    }

    /// A server that has gone quiet gets only a moment to let its target go.
    pub fn lose_patience_after(&mut self, fault: &Fault) {
        if matches!(fault, Fault::Silent | Fault::WillNotStop) {
            self.patience = PATIENCE / 10;
        }
    }

    fn ask(&mut self, request: &str) -> Result<Vec<u8>, Fault> {
        self.link.send(request)?;
        self.link.reply(Instant::now() + self.patience)
    }

    /// As many of `length` bytes as can be read.
    pub fn memory(&mut self, address: u64, length: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        let deadline = Instant::now() + PATIENCE;
        while bytes.len() < length && Instant::now() < deadline {
            let wanted = (length - bytes.len()).min(self.read_size);
            let next = address.wrapping_add(bytes.len() as u64);
            // An error, such as `E01`, is no pairs of digits.
            match hex::decode(self.ask(&format!("m{next:x},{wanted:x}"))?).ok() {
                Some(part) if (1..=wanted).contains(&part.len()) => bytes.extend(part),
                _ => break,
            }
        }
        Ok(bytes)
    }

    /// Makes `thread` the one whose registers are read, and tells whether it could.
    pub fn select(&mut self, thread: &ThreadId) -> Result<bool, Fault> {
        Ok(self.ask(&format!("Hg{thread}"))? == b"OK")
    }

    /// In hexadecimal, with `x` for what is unavailable.
    pub fn general_registers(&mut self) -> Result<Vec<u8>, Fault> {
        self.ask("g")
    }

    pub fn register(&mut self, number: u32) -> Result<Option<Vec<u8>>, Fault> {
        Ok(hex::decode(self.ask(&format!("p{number:x}"))?).ok())
    }

    /// One of the documents of `qXfer`, if the server has it.
    pub fn document(&mut self, kind: &str, name: &str) -> Result<Option<Vec<u8>>, Fault> {
        if !self.supports(&format!("qXfer:{kind}:read")) {
            return Ok(None);
        }
        let mut whole = Vec::new();
        let deadline = Instant::now() + 4 * PATIENCE;
        while whole.len() < LARGEST_DOCUMENT && Instant::now() < deadline {
            let (offset, length) = (whole.len(), self.read_size);
            let reply = self.ask(&format!("qXfer:{kind}:read:{name}:{offset:x},{length:x}"))?;
            match reply.split_first() {
                Some((b'm', part)) if !part.is_empty() => whole.extend(unescape(part)),
                Some((b'l' | b'm', part)) => {
                    whole.extend(unescape(part));
                    return Ok(Some(whole));
                }
                _ => return Ok(None),
            }
        }
        Err(Fault::Nonsense("a document without an end"))
    }

    /// The attributes `names` of each element `tag` in a document.
    pub fn table<const N: usize>(
        &mut self,
        kind: &str,
        tag: &str,
        names: [&str; N],
    ) -> Result<Vec<[String; N]>, Fault> {
        let text = self.document(kind, "")?.unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let Ok(document) = parse_xml(&text) else {
            return Ok(Vec::new());
        };
        let elements = document.descendants().filter(|it| it.has_tag_name(tag));
        let row = |it: roxmltree::Node| names.map(|name| it.attribute(name).unwrap_or("").into());
        Ok(elements.map(row).collect())
    }
}

fn parse_xml(text: &str) -> Result<roxmltree::Document<'_>, roxmltree::Error> {
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..Default::default()
    };
    // The parser recurses into elements, and real documents nest four deep.
    const DEEPEST: usize = 64;
    let mut depth = 0_usize;
    for tag in text.split('<').skip(1) {
        let head = tag.split('>').next().unwrap_or_default();
        let is_quoted = head.matches('"').count() % 2 == 1 || head.matches('\'').count() % 2 == 1;
        match head.bytes().next() {
            Some(b'/') => depth = depth.saturating_sub(1),
            Some(b'!' | b'?') => {}
            _ => depth += usize::from(is_quoted || !head.ends_with('/')),
        }
        if depth > DEEPEST || tag.starts_with("!ENTITY") {
            return Err(roxmltree::Error::NodesLimitReached);
        }
    }
    roxmltree::Document::parse_with_options(text.trim_matches(['\0', '\n', ' ']), options)
}

fn unescape(bytes: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = bytes.iter().copied();
    std::iter::from_fn(move || match bytes.next()? {
        b'}' => Some(bytes.next()? ^ 0x20),
        plain => Some(plain),
    })
}
