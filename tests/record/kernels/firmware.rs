//! One build of the firmware, with its snapshots.

use std::collections::BTreeMap;
use std::fs::{self, File};

use flate2::read::GzDecoder;
use serde::Deserialize;

use super::profile::Profile;
use crate::server::{Habits, Server};
use crate::support::fixture;
use crate::target::{Stop, Target};

pub struct Firmware {
    pub name: &'static str,
    pub truth: Truth,
    /// The ELF file, as rgprof gets it.
    pub image: Vec<u8>,
    target: Target,
}

/// What `snapshot.py` writes.
#[derive(Deserialize)]
pub struct Truth {
    moments: BTreeMap<String, Stop>,
    /// By task.
    pub stacks: BTreeMap<String, Stack>,
    /// The bytes of each function's frame, from `-fstack-usage`.
    pub frames: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
pub struct Stack {
    pub bottom: u64,
    pub size: u64,
    /// The bytes from the top to the lowest word that has lost its paint.
    pub marked: Option<u64>,
}

impl Firmware {
    pub fn of(name: &'static str) -> Self {
        let path = format!("recorded/kernels/{name}");
        let snapshots = File::open(fixture(&format!("{path}.json.gz"))).unwrap();
        let snapshots = std::io::read_to_string(GzDecoder::new(snapshots)).unwrap();
        Self {
            name,
            truth: serde_json::from_str(&snapshots).unwrap(),
            image: fs::read(fixture(&path)).unwrap(),
            target: Target::of(&path, 0),
        }
    }

    pub fn without_dwarf(self) -> Self {
        self.without(".debug_")
    }

    /// Hides every symbol and section that has `name` in its own.
    pub fn without(mut self, name: &str) -> Self {
        let windows = self.image.windows(name.len()).enumerate();
        let places = Vec::from_iter(windows.filter(|it| it.1 == name.as_bytes()).map(|it| it.0));
        assert!(!places.is_empty(), "{} has no {name}", self.name);
        places.into_iter().for_each(|at| self.image[at + 1] = b'X');
        self
    }

    /// The kernel's function that calls each task's own.
    pub fn entry(&self) -> Option<&'static str> {
        match self.name.split('-').next() {
            Some("nuttx") => Some("nxtask_start"),
            Some("threadx") => Some("_tx_thread_shell_entry"),
            Some("zephyr") => Some("z_thread_entry"),
            _ => None,
        }
    }

    pub fn at(&self, moment: &str) -> Stop {
        self.truth.moments[moment].clone()
    }

    pub fn address_of(&self, symbol: &str) -> u64 {
        self.target.address_of(symbol)
    }

    pub fn word(&self, stop: &Stop, address: u64) -> u64 {
        let digits = self.target.read(stop, address, 4);
        u32::from_str_radix(&digits, 16)
            .unwrap()
            .swap_bytes()
            .into()
    }

    /// The address of the control block of the task that runs at `moment`.
    pub fn block_at(&self, moment: &str) -> u64 {
        let pointer = match self.entry() {
            Some("nxtask_start") => self.address_of("g_running_tasks"),
            Some("_tx_thread_shell_entry") => self.address_of("_tx_thread_current_ptr"),
            Some("z_thread_entry") => self.address_of("_kernel") + 8,
            _ => self.address_of("pxCurrentTCB"),
        };
        self.word(&self.at(moment), pointer)
    }

    /// Each halt finds the target at the next of `stops`.
    pub fn server(&self, habits: Habits, stops: &[Stop]) -> Server {
        let mut target = self.target.clone();
        target.stops = stops.to_vec();
        Server::new(habits, target)
    }

    /// With `--all-tasks`, from an emulator. A sample is dropped if the host delays it, so each stop
    /// is met several times.
    pub fn record(&self, stops: &[Stop]) -> Profile {
        let server = self.server(Habits::Qemu, stops);
        Profile::record(self, server, 4 * stops.len(), |it| it.all_tasks = true)
    }

    pub fn record_at(&self, moments: &[&str]) -> Profile {
        self.record(&Vec::from_iter(moments.iter().map(|it| self.at(it))))
    }
}
