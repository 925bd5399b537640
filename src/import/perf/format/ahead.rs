//! Splits, unpacks and sorts records on a thread of their own, while the earlier ones are used.

use std::sync::mpsc;
use std::thread;

use super::records::Record;
use crate::import::fault::Fault;

const BYTES_IN_A_BATCH: usize = 256 << 10;
const BATCHES_AHEAD: usize = 2;

pub(crate) fn play(
    records: impl Iterator<Item = Result<Record, Fault>> + Send,
    play: impl FnMut(Result<Record, Fault>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    thread::scope(|scope| {
        let (send, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        scope.spawn(move || {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            for record in records {
                bytes += record.as_ref().map_or(0, Record::size);
                batch.push(record);
                if bytes >= BYTES_IN_A_BATCH {
                    let next = Vec::with_capacity(batch.len());
                    send.send(std::mem::replace(&mut batch, next))?;
                    bytes = 0;
                }
            }
            send.send(batch)
        });
        batches.into_iter().flatten().try_for_each(play)
    })
}
