//! Writes pprof's format, a gzipped protocol buffer, for recordings and for the export.
//!
//! Protocol buffers that follow each other add up to one. So samples and tables may be written in
//! any order and in any number of pieces, and nothing that has been written needs to be kept.

mod tables;

use std::io::{self, Write};
use std::mem;

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::proto;
pub(crate) use tables::{PprofFunction, PprofTables};

/// The compressor is slow when it is given one sample at a time.
const SAMPLES_AT_ONCE: usize = 4096;

/// Writes one gzip member. The tables are held apart, since a journal's outlast each of its members.
pub(crate) struct PprofWriter<W: Write> {
    gzip: GzEncoder<W>,
    /// The samples that have yet to go to `gzip`.
    batch: proto::Profile,
}

impl<W: Write> PprofWriter<W> {
    /// `level` is gzip's, from 1 for the fastest to 9 for the smallest.
    pub fn new(out: W, level: u32) -> Self {
        Self {
            gzip: GzEncoder::new(out, Compression::new(level)),
            batch: proto::Profile::default(),
        }
    }

    /// `stack` holds locations, innermost first, and `values` has one for each sample type.
    pub fn write_sample(
        &mut self,
        stack: Vec<u64>,
        values: Vec<i64>,
        labels: Vec<proto::Label>,
    ) -> io::Result<()> {
        self.batch.sample.push(proto::Sample {
            location_id: stack,
            value: values,
            label: labels,
        });
        match self.batch.sample.len() {
            ..SAMPLES_AT_ONCE => Ok(()),
            _ => self.write_batch(),
        }
    }

    /// Writes what has been added to `tables` since they were last written.
    pub fn write_tables<K>(&mut self, tables: &mut PprofTables<K>) -> io::Result<()> {
        self.write_fields(&tables.take_unwritten().encode_to_vec())
    }

    /// Writes fields that are encoded already. pprof passes over those that it does not know.
    pub fn write_fields(&mut self, encoded: &[u8]) -> io::Result<()> {
        self.write_batch()?;
        self.gzip.write_all(encoded)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_batch()?;
        self.gzip.finish()?.flush()
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let batch = mem::take(&mut self.batch);
        self.gzip.write_all(&batch.encode_to_vec())
    }
}
