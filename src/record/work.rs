//! The counter of `--work`, by which the target says how much it got done.

use std::ops::Range;

use super::fault::Fault;
use super::map::Map;
use super::remote::Client;
use super::variables;
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::target::ByteOrder;
use crate::image::Image;
use crate::modules::ModuleId;
use crate::recording::Work;

/// The counter is read again after the target has run for so many seconds. That follows it when it
/// wraps around, and leaves a count if the recording is cut short.
const BETWEEN_READINGS: f64 = 0.5;
/// A counter of fewer bytes can wrap sooner, and is read with every sample.
const WIDE: u64 = 4;

/// An integer variable of the main image.
pub(super) struct Counter {
    symbol: String,
    addresses: Range<u64>,
    order: ByteOrder,
}

pub(super) struct WorkMeter {
    counter: Counter,
    /// The counter's latest value, and how long the target had run by then.
    latest: Option<(u64, f64)>,
    count: u64,
    seconds: f64,
}

impl Counter {
    pub fn find(image: &Image, symbol: &str) -> Result<Self, Error> {
        let refusal = |cause: String| {
            let cure = "give --work a global integer that increases by one for each unit of work";
            Err(Error::new(
                ErrorKind::Usage,
                format!("--work {symbol}"),
                cause,
                cure,
            ))
        };
        let path = image.path().display();
        match &variables::named(image, symbol)[..] {
            [] => refusal(format!("{path} has no variable of this name")),
            [only] => match only.end - only.start {
                1 | 2 | 4 | 8 => Ok(Self {
                    symbol: symbol.to_owned(),
                    addresses: only.clone(),
                    order: image.target().order,
                }),
                size => refusal(format!(
                    "this variable has {size} bytes, so it is not an integer"
                )),
            },
            all => refusal(format!("{path} has {} variables of this name", all.len())),
        }
    }

    fn size(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    /// `None` if it cannot be read, as when its library has not been met yet.
    fn value(&self, client: &mut Client, map: &Map) -> Result<Option<u64>, Fault> {
        let Some(bias) = map.bias_of(ModuleId::MAIN) else {
            return Ok(None);
        };
        let address = self.addresses.start.wrapping_add(bias);
        variables::read(client, address, self.size() as usize, self.order)
    }
}

impl WorkMeter {
    pub fn new(counter: Counter) -> Self {
        Self {
            counter,
            latest: None,
            count: 0,
            seconds: 0.0,
        }
    }

    /// After the target has run for `time` seconds.
    pub fn read(
        &mut self,
        client: &mut Client,
        map: &Map,
        time: f64,
        is_last: bool,
    ) -> Result<(), Fault> {
        let size = self.counter.size();
        let is_due = self
            .latest
            .is_none_or(|(_, then)| time - then >= BETWEEN_READINGS);
        if !(is_due || is_last || size < WIDE) {
            return Ok(());
        }
        let Some(now) = self.counter.value(client, map)? else {
            return Ok(());
        };
        if let Some((before, then)) = self.latest.replace((now, time)) {
            let all_ones = u64::MAX >> (64 - 8 * size);
            let advance = now.wrapping_sub(before) & all_ones;
            if advance > all_ones / 2 {
                return Err(Fault::WorkWentBack);
            }
            self.count = self.count.saturating_add(advance);
            self.seconds += time - then;
        }
        Ok(())
    }

    pub fn work(&self) -> Work {
        Work {
            symbol: self.counter.symbol.clone(),
            count: self.count,
            seconds: self.seconds,
        }
    }

    pub fn finding(&self) -> Option<Finding> {
        let message = format!(
            "{} did not advance, so --diff cannot compare time per unit of work. Give --work a \
             counter that the target increments for each unit of work, or record for longer",
            self.counter.symbol
        );
        (self.count == 0).then(|| Severity::Warning.of(FindingCode::NoWork, message))
    }
}
