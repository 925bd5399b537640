//! The ways in for the fuzzer, whose bytes stand for all that a server or a target can say.

use std::io::{self, Read, Write};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::remote::Wire;
use super::{Settings, record_over};
use crate::Image;
use crate::input::Input;
use crate::program::modules::{Module, Modules};
use crate::unwind::{ShortStacks, Stopped, Unwinder};

/// A server that has its replies ready, one to a line, and hangs up after the last.
struct Script {
    lines: std::vec::IntoIter<Vec<u8>>,
    unread: io::Cursor<Vec<u8>>,
}

impl Wire for Script {
    fn read_within(&mut self, into: &mut [u8], patience: Duration) -> io::Result<Option<usize>> {
        if patience.is_zero() {
            return Ok(None);
        }
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = io::Cursor::new(self.lines.next().map(frame).unwrap_or_default());
        }
        self.unread.read(into).map(Some)
    }
}

impl Write for Script {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A line that starts with `!` goes as it is. The others get the checksum that no fuzzer would find.
fn frame(line: Vec<u8>) -> Vec<u8> {
    if let Some(raw) = line.strip_prefix(b"!") {
        return raw.to_vec();
    }
    let sum = line.iter().fold(0_u8, |sum, byte| sum.wrapping_add(*byte));
    [b"$", &line[..], format!("#{sum:02x}").as_bytes()].concat()
}

fn modules_of(image: &[u8]) -> Option<Modules> {
    let image = Image::parse("image".as_ref(), Input::read(image).ok()?).ok()?;
    let mut modules = Modules::default();
    modules.add(Module::of(image));
    Some(modules)
}

/// Records `image` from a server that sends `replies`, one to a line, and counts the samples.
pub fn client(image: &[u8], replies: &[u8]) -> usize {
    let settings = Settings {
        force: true,
        address: "script",
        duration: None,
        frequency: f64::INFINITY,
        is_cancelled: &AtomicBool::new(false),
        watcher: None,
    };
    let lines: Vec<_> = replies.split(|&it| it == b'\n').map(Vec::from).collect();
    let script = Script {
        lines: lines.into_iter(),
        unread: io::Cursor::default(),
    };
    let record = |mut modules| {
        record_over(
            || Ok(Box::new(script)),
            &settings,
            &mut modules,
            &mut |_, _| {},
        )
        .ok()
    };
    (modules_of(image).and_then(record)).map_or(0, |(recording, _)| recording.samples.len())
}

/// Memory that repeats without end, and whose first words are also the registers.
struct Repeating<'a>(&'a [u8], crate::Target);

impl Stopped for Repeating<'_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        let (word, order) = (self.1.word.bytes(), self.1.order);
        let bytes = self.memory((usize::from(number) + 1) as u64 * word as u64, word)?;
        Some(order.number(bytes))
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let start = address.checked_rem(self.0.len() as u64)? as usize;
        self.0[start..].get(..length)
    }

    fn system_register(&mut self, name: &str) -> Option<u64> {
        self.register(name.len() as u16)
    }
}

/// Unwinds from each of the first words of `memory` as a program counter, and counts the steps.
pub fn unwinder(image: &[u8], memory: &[u8]) -> usize {
    let Some(modules) = modules_of(image) else {
        return 0;
    };
    let Some(image) = modules.main_image() else {
        return 0;
    };
    let target = image.target();
    let mut unwinder = Unwinder::new(image.machine(), target.order);
    let (mut short, mut steps, mut count) = (ShortStacks::default(), Vec::new(), 0);
    for pc in memory.chunks_exact(target.word.bytes()).take(8) {
        let (pc, locate) = (target.order.number(pc), |it| Some(modules.address_of(it)));
        let end = unwinder.unwind(
            pc,
            &mut Repeating(memory, target),
            &modules,
            locate,
            &mut steps,
        );
        short.count(end, &steps, 1.0);
        count += steps.len();
    }
    short.finding(&modules);
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A session with a Cortex-M, whose first halt compares the code.
    const SESSION: &str = "PacketSize=400;qXfer:features:read+\nS05\nm1\nl\n\
        l<target><architecture>arm</architecture></target>\n\nT020d:00ff0020;0e:00000000;0f:90000000;\n\
        E01\nE01\nE01\nE01\nO6869\nT020d:00ff0020;0e:ffffffff;0f:94000000;\n0* \nW00";

    #[test]
    fn no_damage_to_a_session_makes_it_panic() {
        let image = std::fs::read("testdata/recorded/steps/cortex-m").unwrap();
        assert!(client(&image, SESSION.as_bytes()) > 0);
        let mut random = fastrand::Rng::with_seed(13);
        for _ in 0..500 {
            let mut replies = SESSION.as_bytes().to_vec();
            let at = random.usize(..replies.len());
            replies[at] = random.choice(*b"\n!$#%*}:;,0fTmlE<\xff").unwrap();
            client(&image, &replies);
        }
    }
}
