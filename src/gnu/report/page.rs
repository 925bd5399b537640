//! The reports' way out: text that is passed on in large pieces.

use std::io::{self, Write};
use std::ops::{Deref, DerefMut};

use rayon::prelude::*;

use super::text::Text;

const BUFFER_BYTES: usize = 64 << 10;
const ITEMS_PER_BATCH: usize = 36;
const ITEMS_PER_ROUND: usize = 16 * ITEMS_PER_BATCH;

pub(super) struct Printer<'w> {
    buffer: Text,
    out: &'w mut dyn Write,
    holds_a_report: bool,
}

impl<'w> Printer<'w> {
    pub fn new(out: &'w mut dyn Write) -> Self {
        Self {
            buffer: Text::default(),
            out,
            holds_a_report: false,
        }
    }

    /// A form feed parts each report from the one before.
    pub fn start_report(&mut self) {
        if self.holds_a_report {
            self.text("\x0c\n");
        }
        self.count_as_a_report();
    }

    pub fn count_as_a_report(&mut self) {
        self.holds_a_report = true;
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        if self.text("\n").0.len() >= BUFFER_BYTES {
            self.pass_on()
        } else {
            Ok(())
        }
    }

    pub fn write_each<Item: Sync>(
        &mut self,
        items: &[Item],
        write: impl Fn(&Item, &mut Text) + Sync,
    ) -> io::Result<()> {
        self.write_batches(items, |batch, text| {
            batch.iter().for_each(|item| write(item, text))
        })
    }

    /// Has `write` set out `items`, on several threads. Only a round's text is held at a time.
    pub fn write_batches<Item: Sync>(
        &mut self,
        items: &[Item],
        write: impl Fn(&[Item], &mut Text) + Sync,
    ) -> io::Result<()> {
        self.pass_on()?;
        for round in items.chunks(ITEMS_PER_ROUND) {
            let texts = round.par_chunks(ITEMS_PER_BATCH).map(|batch| {
                let mut text = Text(Vec::with_capacity(BUFFER_BYTES));
                write(batch, &mut text);
                text
            });
            for text in texts.collect::<Vec<_>>() {
                self.out.write_all(&text.0)?;
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.out.flush()
    }

    fn pass_on(&mut self) -> io::Result<()> {
        let written = self.out.write_all(&self.buffer.0);
        self.buffer.0.clear();
        written
    }
}

impl Deref for Printer<'_> {
    type Target = Text;

    fn deref(&self) -> &Text {
        &self.buffer
    }
}

impl DerefMut for Printer<'_> {
    fn deref_mut(&mut self) -> &mut Text {
        &mut self.buffer
    }
}
