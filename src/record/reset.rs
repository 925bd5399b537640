//! Most servers do not say when their target is reset. But a Cortex-M notes it, and a count of ticks
//! starts again.
//!
//! pyOCD and OpenOCD's `hla` driver often read the core's reset flag first, and do not report it.

use std::ops::Range;

use super::fault::Fault;
use super::remote::{Client, debug_registers};
use super::variables;
use crate::base::target::ByteOrder;
use crate::image::Image;

/// Those of FreeRTOS, NuttX and ST's HAL.
const COUNTS: [&str; 3] = ["xTickCount", "g_system_ticks", "uwTick"];
/// In seconds that the target has run.
const BETWEEN_LOOKS: f64 = 1.0;

pub(super) struct ResetCheck {
    count: Option<Range<u64>>,
    order: ByteOrder,
    /// When the latest look was, and the count that it found.
    latest: Option<(f64, Option<u64>)>,
}

impl ResetCheck {
    pub fn new(image: &Image) -> Self {
        let mut counts = COUNTS
            .iter()
            .filter_map(|it| variables::of_symbol(image, it));
        Self {
            count: counts.find(|it| matches!(it.end - it.start, 2 | 4 | 8)),
            order: image.target().order,
            latest: None,
        }
    }

    /// After the target has run for `time` seconds.
    pub fn look(&mut self, client: &mut Client, time: f64) -> Result<(), Fault> {
        let (then, before) = self.latest.unwrap_or((f64::NEG_INFINITY, None));
        // A kernel's simulator runs as a process, at an address of the host's choosing.
        if time - then < BETWEEN_LOOKS || client.has_process() {
            return Ok(());
        }
        debug_registers::look_for_reset(client)?;
        self.latest = Some((time, None));
        let Some(count) = &self.count else {
            return Ok(());
        };
        let size = (count.end - count.start) as usize;
        let now = variables::read(client, count.start, size, self.order)?;
        self.latest = Some((time, now));
        // Over a long pause, a count of 16 bits may have gone most of the way round.
        let before = before.filter(|_| size > 2 || time - then < 3.0 * BETWEEN_LOOKS);
        let advance = now
            .zip(before)
            .map(|(now, before)| now.wrapping_sub(before));
        match advance.is_some_and(|it| it >> (8 * size - 1) & 1 == 1) {
            true => Err(Fault::Reset),
            false => Ok(()),
        }
    }
}
