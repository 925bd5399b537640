//! Most servers do not say when their target is reset, but its count of ticks starts again.

use std::ops::Range;

use super::fault::Fault;
use super::remote::Client;
use super::variables;
use crate::base::target::ByteOrder;
use crate::image::Image;

/// Those of FreeRTOS, NuttX and ST's HAL.
const COUNTS: [&str; 3] = ["xTickCount", "g_system_ticks", "uwTick"];
/// In seconds that the target has run.
const BETWEEN_READINGS: f64 = 1.0;

pub(super) struct TickCount {
    addresses: Range<u64>,
    order: ByteOrder,
    /// Its latest value, and when that was read.
    latest: Option<(u64, f64)>,
}

impl TickCount {
    pub fn of(image: &Image) -> Option<Self> {
        let mut counts = COUNTS
            .iter()
            .filter_map(|it| variables::of_symbol(image, it));
        Some(Self {
            addresses: counts.find(|it| matches!(it.end - it.start, 2 | 4 | 8))?,
            order: image.target().order,
            latest: None,
        })
    }

    /// After the target has run for `time` seconds.
    pub fn check(&mut self, client: &mut Client, time: f64) -> Result<(), Fault> {
        if (self.latest).is_some_and(|(_, then)| time - then < BETWEEN_READINGS) {
            return Ok(());
        }
        let size = (self.addresses.end - self.addresses.start) as usize;
        let Some(now) = variables::read(client, self.addresses.start, size, self.order)? else {
            return Ok(());
        };
        // Over a long pause, a count of 16 bits may have gone most of the way round.
        let before = self.latest.replace((now, time));
        let before = before.filter(|(_, then)| size > 2 || time - then < 3.0 * BETWEEN_READINGS);
        match before.is_some_and(|(before, _)| now.wrapping_sub(before) >> (8 * size - 1) & 1 == 1)
        {
            true => Err(Fault::Reset),
            false => Ok(()),
        }
    }
}
