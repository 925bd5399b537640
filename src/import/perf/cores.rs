//! Whether a recording is of whole cores, whatever they ran, and of which.

use super::format::cursor::Cursor;
use crate::recording::Recording;

pub(super) struct Cores {
    /// `None` until the file says, which those of an old perf never do.
    pub is_system_wide: Option<bool>,
    has_idle_samples: bool,
    count: u16,
}

impl Cores {
    pub fn new(is_system_wide: Option<bool>) -> Self {
        Self {
            is_system_wide,
            has_idle_samples: false,
            count: 0,
        }
    }

    /// For perf's list of the threads that it was told to sample. With `-a` or `-C` that is -1 alone.
    pub fn read_threads(&mut self, mut record: Cursor<'_>) {
        let is_any = record.u64() == Some(1) && record.u64().is_some_and(|it| it as i32 == -1);
        self.is_system_wide.get_or_insert(is_any);
    }

    /// Counts a sample's processor, and gives the core to note in it.
    pub fn of(&mut self, cpu: Option<u32>, tid: i32) -> u16 {
        let core = cpu.and_then(|it| u16::try_from(it).ok());
        let Some(core) = core.filter(|&it| it < u16::MAX && self.is_system_wide != Some(false))
        else {
            return 0;
        };
        self.has_idle_samples |= tid == 0;
        self.count = self.count.max(core + 1);
        core
    }

    pub fn finish(&self, recording: &mut Recording) {
        // Only a recording of whole cores can catch the idle task.
        if self.is_system_wide.unwrap_or(self.has_idle_samples) {
            recording.cores = self.count;
        } else if self.count > 0 {
            recording.samples.iter_mut().for_each(|it| it.core = 0);
        }
    }
}
