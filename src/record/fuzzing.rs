//! The way in for the fuzzer, whose bytes stand for all that a server can say.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use super::remote::Wire;
use super::{Settings, record_over};
use crate::unwind::fuzzing::modules_of;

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

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Halting,
    Watching,
    /// With `--all-tasks` and `--stack-use`.
    Surveying,
}

/// Records `image` from a server that sends `replies`, one to a line, in each way, and counts
/// the samples.
pub fn client(image: &[u8], replies: &[u8]) -> usize {
    let ways = [Way::Halting, Way::Watching, Way::Surveying].into_iter();
    ways.map(|way| count_samples(image, replies, way)).sum()
}

fn count_samples(image: &[u8], replies: &[u8], way: Way) -> usize {
    let settings = Settings {
        force: true,
        address: "script",
        duration: None,
        work: None,
        frequency: Some(f64::INFINITY),
        no_halt: way == Way::Watching,
        all_tasks: way == Way::Surveying,
        stack_use: way == Way::Surveying,
        while_running: &|| (),
        is_cancelled: &Arc::default(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damage_to_a_session_makes_it_panic() {
        let image = std::fs::read("testdata/recorded/steps/cortex-m").unwrap();
        let mut random = fastrand::Rng::with_seed(13);
        for (name, way) in [("halting", Way::Halting), ("watching", Way::Watching)] {
            let session = std::fs::read(format!("testdata/recorded/sessions/{name}.txt")).unwrap();
            assert!(count_samples(&image, &session, way) > 0);
            for _ in 0..300 {
                let mut replies = session.clone();
                let at = random.usize(..replies.len());
                replies[at] = random.choice(*b"\n!$#%*}:;,0fTmlE<\xff").unwrap();
                client(&image, &replies);
            }
        }
    }

    /// The session is of another program, so all that the kernel's reader gets from it is garbage.
    #[test]
    fn a_kernel_is_surveyed_whatever_the_server_replies() {
        let session = std::fs::read("testdata/recorded/sessions/halting.txt").unwrap();
        for kernel in ["freertos", "nuttx", "threadx", "zephyr"] {
            let image = std::fs::read(format!("testdata/recorded/kernels/{kernel}")).unwrap();
            assert!(
                count_samples(&image, &session, Way::Surveying) > 0,
                "{kernel}"
            );
        }
    }
}
