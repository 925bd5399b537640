//! What the mock server's target holds.

use std::collections::BTreeMap;
use std::fs::{self, File};

use flate2::read::GzDecoder;
use object::{Architecture, Object, ObjectSegment, ObjectSymbol, SymbolKind};

use crate::support::fixture;

/// A thread at one instruction, as `testdata/recorded/steps` has it.
#[derive(Clone, Default, serde::Deserialize)]
pub struct Stop {
    pub registers: BTreeMap<String, u64>,
    /// In hexadecimal, by address.
    pub memory: Vec<(u64, String)>,
    /// The program counter, then return addresses. `None` stands before an interrupted address.
    pub stack: Vec<Option<u64>>,
}

#[derive(Clone)]
pub struct Target {
    pub image: String,
    /// By address. The first block that has a byte gives it.
    pub memory: Vec<(u64, Vec<u8>)>,
    /// Each halt finds the target at the next of these.
    pub stops: Vec<Stop>,
    /// Further bits of DHCSR while it runs.
    pub status: u32,
    pub is_riscv: bool,
}

impl Stop {
    /// Takes the place of whatever was there.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.memory.insert(0, (address, hex(bytes)));
    }

    pub fn write_word(&mut self, address: u64, value: u64) {
        self.write(address, &(value as u32).to_le_bytes());
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Target {
    /// An image, loaded `bias` above where it was linked.
    pub fn of(image: &str, bias: u64) -> Self {
        let bytes = fs::read(fixture(image)).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let segments = file.segments();
        let loaded = segments.map(|it| (it.address() + bias, it.data().unwrap().to_vec()));
        Self {
            image: fixture(image).display().to_string(),
            memory: loaded.collect(),
            stops: Vec::new(),
            status: 0,
            is_riscv: file.architecture() == Architecture::Riscv32,
        }
    }

    /// A Cortex-M that is found in `leaf`, under each of its callers in turn. Exceptions are taken
    /// from the process stack.
    pub fn in_leaf() -> Self {
        Self::at(&["leaf"])
    }

    /// The same, at the first instructions of `functions`.
    pub fn at(functions: &[&str]) -> Self {
        let mut target = Self::of("recorded/steps/cortex-m-psp", 0);
        let stops = File::open(format!("{}.json.gz", target.image)).unwrap();
        let stops = std::io::read_to_string(GzDecoder::new(stops)).unwrap();
        let starts: Vec<_> = functions
            .iter()
            .map(|it| Some(target.address_of(it)))
            .collect();
        target.stops = serde_json::from_str(&stops).unwrap();
        target.stops.retain(|stop| starts.contains(&stop.stack[0]));
        target
    }

    /// At the first instruction of a function that nothing called.
    pub fn stop_at(mut self, pc: u64) -> Self {
        self.stops.push(Stop {
            registers: [("pc".to_owned(), pc)].into(),
            ..Stop::default()
        });
        self
    }

    pub fn address_of(&self, name: &str) -> u64 {
        let bytes = fs::read(&self.image).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        file.symbol_by_name(name).unwrap().address() & !1
    }

    /// The true stacks, as `--export folded` spells them.
    pub fn folded_stacks(&self) -> Vec<String> {
        let bytes = fs::read(&self.image).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let name = |address: u64| {
            let functions = file.symbols().filter(|it| it.kind() == SymbolKind::Text);
            let before = functions.filter(|it| it.address() & !1 <= address);
            before
                .max_by_key(ObjectSymbol::address)
                .unwrap()
                .name()
                .unwrap()
        };
        let fold = |stop: &Stop| {
            let steps = stop.stack.iter().enumerate().rev();
            let names = steps.map(|(depth, at)| match at {
                Some(at) => name(at - u64::from(depth > 0)),
                None => "<exception>",
            });
            names.collect::<Vec<_>>().join(";")
        };
        let mut stacks: Vec<_> = self.stops.iter().map(fold).collect();
        stacks.sort();
        stacks.dedup();
        stacks
    }

    /// In hexadecimal. What nothing was put in is zero.
    pub fn read(&self, stop: &Stop, address: u64, length: u64) -> String {
        let byte = |at: u64| {
            let offset = |start: u64| Some(at.checked_sub(start)? as usize);
            let mut stack = stop.memory.iter();
            let mut others = self.memory.iter();
            (stack.find_map(|it| Some(it.1.get(2 * offset(it.0)?..)?.get(..2)?.to_owned())))
                .or_else(|| others.find_map(|it| Some(hex(&[*it.1.get(offset(it.0)?)?]))))
                .unwrap_or("00".to_owned())
        };
        (address..address + length).map(byte).collect()
    }
}
