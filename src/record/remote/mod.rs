//! A client of the GDB remote protocol. It can stop, read and resume, and nothing else.

mod board;
mod control;
mod cores;
pub(super) mod debug_registers;
mod description;
mod link;
mod memory;
mod process;
mod server;
mod stop;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::fault::Fault;
pub(super) use board::Board;
pub(super) use control::{Control, Halt};
pub(super) use description::{Description, Register};
use link::Connection;
pub(super) use link::{ALERTNESS, PATIENCE};
pub(super) use process::Process;
use server::Server;
pub(super) use stop::{Stop, ThreadId};
pub(super) use wire::{Wire, open};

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
    server: Server,
    /// The core's own debug registers can be read, so the server need not be taken at its word.
    has_debug_registers: bool,
    patience: Duration,
    /// How many requests still lack their replies.
    unanswered: usize,
    /// A read can fail at any time while a target runs, and OpenOCD then gives zeros.
    doubts_zeros: bool,
}

impl Client {
    pub fn greet(wire: Box<dyn Wire>, is_cancelled: Arc<AtomicBool>) -> Result<Self, Fault> {
        let mut client = Self {
            link: Connection::new(wire, is_cancelled),
            features: Vec::new(),
            read_size: 0,
            server: Server::Other,
            has_debug_registers: false,
            patience: PATIENCE,
            unanswered: 0,
            doubts_zeros: false,
        };
        let greeted = client.agree_on_features();
        if matches!(greeted, Err(Fault::Silent | Fault::Cancelled)) {
            // A busy server takes this connection later, and halts its target for it. It then finds this.
            let _ = client.link.send("c");
        }
        greeted.map(|()| client)
    }

    fn agree_on_features(&mut self) -> Result<(), Fault> {
        // OpenOCD waits for this, as GDB sends it.
        self.link.acknowledge()?;
        // Without `xmlRegisters`, gdbserver does not describe an x86.
        let reply = self.ask("qSupported:xmlRegisters=i386")?;
        let reply = String::from_utf8_lossy(&reply);
        self.features = reply.split(';').map(str::to_owned).collect();
        // Two digits to a byte, in whole words, since a probe reads those fastest.
        let packet_size = self.packet_size().unwrap_or(SMALL_PACKET);
        self.read_size = (packet_size / 2).clamp(8, LARGEST_READ) & !7;
        if self.supports("QStartNoAckMode") && self.ask("QStartNoAckMode")? == b"OK" {
            self.link.stop_acknowledging();
        }
        Ok(())
    }

    fn packet_size(&self) -> Option<usize> {
        let stated = (self.features.iter()).find_map(|it| it.strip_prefix("PacketSize="));
        usize::from_str_radix(stated?, 16).ok()
    }

    pub fn supports(&self, feature: &str) -> bool {
        (self.features.iter()).any(|it| it.strip_suffix('+') == Some(feature))
    }

    /// The target is a program under an operating system, and not a whole machine.
    pub fn has_process(&self) -> bool {
        self.supports("qXfer:auxv:read")
    }

    /// Known once its board has been attached to.
    pub fn is_qemu(&self) -> bool {
        self.server == Server::Qemu
    }

    /// Whether the server or the core has said that the target was reset.
    pub fn saw_reset(&self) -> bool {
        self.link.saw_reset
    }

    /// How long this process has been paused while it waited for the server.
    pub fn overslept(&self) -> Duration {
        self.link.overslept
    }

    pub fn read_size(&self) -> usize {
        self.read_size
    }

    /// Before the target is let go. A server that has gone quiet gets only a moment for that.
    pub fn prepare_to_leave(&mut self, after: Option<&Fault>) {
        self.link.renew_grace();
        if matches!(after, Some(Fault::Silent | Fault::WillNotStop)) {
            self.patience = PATIENCE / 10;
        }
    }

    fn ask(&mut self, request: &str) -> Result<Vec<u8>, Fault> {
        self.request(request)?;
        self.reply()
    }

    /// For the requests that are answered with a stop.
    fn ask_for_stop(&mut self, request: &str) -> Result<Vec<u8>, Fault> {
        self.request(request)?;
        self.reply_unless(|_| false)
    }

    fn request(&mut self, request: &str) -> Result<(), Fault> {
        self.unanswered += 1;
        self.link.send(request)
    }

    /// Passes over stops that come unasked, as QEMU's does on connecting.
    fn reply(&mut self) -> Result<Vec<u8>, Fault> {
        self.reply_unless(stop::is_stop)
    }

    fn reply_unless(&mut self, is_stray: fn(&[u8]) -> bool) -> Result<Vec<u8>, Fault> {
        let deadline = Instant::now() + self.patience;
        loop {
            let reply = self.link.reply(deadline)?;
            if !is_stray(&reply) {
                self.unanswered -= 1;
                return Ok(reply);
            }
            if Instant::now() > deadline {
                return Err(Fault::Nonsense("an endless series of stop replies"));
            }
        }
    }

    /// Waits for the replies that were given up on, so that none is taken for a later one's.
    fn catch_up(&mut self) -> Result<(), Fault> {
        while self.unanswered > 0 {
            self.reply_unless(|_| false)?;
        }
        Ok(())
    }

    /// What a command of the server's own prints. `None` if it failed, or the server has none.
    fn monitor(&mut self, command: &str) -> Result<Option<String>, Fault> {
        self.link.output.clear();
        let reply = self.ask(&format!("qRcmd,{}", hex::encode(command)))?;
        let rest = match &reply[..] {
            b"" => None,
            b"OK" => Some(Vec::new()),
            digits => hex::decode(digits).ok(),
        };
        let whole = rest.map(|rest| [&self.link.output[..], &rest].concat());
        Ok(whole.map(|it| String::from_utf8_lossy(&it).into()))
    }

    /// Makes `thread` the one whose registers are read, and tells whether it could.
    pub fn select(&mut self, thread: &ThreadId) -> Result<bool, Fault> {
        Ok(self.ask(&format!("Hg{thread}"))? == b"OK")
    }

    /// In hexadecimal, with `x` for what is unavailable.
    pub fn general_registers(&mut self) -> Result<Vec<u8>, Fault> {
        self.ask("g")
    }

    pub fn register(&mut self, register: &Register) -> Result<Option<Vec<u8>>, Fault> {
        if self.server != Server::PyOcd {
            return Ok(hex::decode(self.ask(&format!("p{:x}", register.number))?).ok());
        }
        // pyOCD answers `p` with nothing, but prints a register as `psp = 0x20001000`.
        let text = self.monitor(&format!("reg {}", register.name))?;
        let value = text.and_then(|text| {
            let digits = text.split_once("= 0x")?.1.split_whitespace().next()?;
            u32::from_str_radix(digits, 16).ok()
        });
        Ok(value.map(|it| it.to_le_bytes().into()))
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
        Err(Fault::Nonsense("a document that never ends"))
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
