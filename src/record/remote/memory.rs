//! Reads a target's memory.

use std::time::Instant;

use super::{Client, PATIENCE, Server, debug_registers};
use crate::record::fault::Fault;

/// Four bytes as they lie in memory, if they could be read.
type Word = Option<[u8; 4]>;

impl Client {
    /// As many of `length` bytes as can be read.
    pub fn memory(&mut self, address: u64, length: usize) -> Result<Vec<u8>, Fault> {
        let bytes = self.memory_as_given(address, length)?;
        if !self.doubts_zeros || bytes.iter().any(|&byte| byte != 0) {
            return Ok(bytes);
        }
        match debug_registers::status(self)? {
            Some(_) => self.memory_as_given(address, length),
            None => Ok(Vec::new()),
        }
    }

    fn memory_as_given(&mut self, address: u64, length: usize) -> Result<Vec<u8>, Fault> {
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

    /// The word at each address, read in order and as quickly as the server can.
    pub fn words(&mut self, addresses: &[u64]) -> Result<Vec<Word>, Fault> {
        if self.server == Server::PyOcd
            && let Some(words) = self.words_by_command(addresses)?
        {
            return Ok(words);
        }
        let in_flight = match self.server.answers_while_running() && !self.link.acknowledges() {
            true => addresses.len().max(1),
            false => 1,
        };
        let mut words = Vec::new();
        for group in addresses.chunks(in_flight) {
            for address in group {
                self.request(&format!("m{address:x},4"))?;
            }
            for _ in group {
                words.push(hex::FromHex::from_hex(self.reply()?).ok());
            }
        }
        Ok(words)
    }

    /// For each `m`, pyOCD first asks whether the core is halted. Its own command does not, and so
    /// takes half the time. It prints a line such as `e000101c:  000000ba`.
    fn words_by_command(&mut self, addresses: &[u64]) -> Result<Option<Vec<Word>>, Fault> {
        let commands: Vec<_> = addresses
            .iter()
            .map(|it| format!("read32 {it:#x}"))
            .collect();
        let text = self.monitor(&commands.join(";"))?.unwrap_or_default();
        let values = text
            .lines()
            .map_while(|line| line.split_whitespace().nth(1));
        let values = values.map_while(|digits| u32::from_str_radix(digits, 16).ok());
        let words: Vec<_> = values.map(|it| Some(it.to_le_bytes())).collect();
        Ok((words.len() == addresses.len()).then_some(words))
    }
}
