//! Writes a perf.data, after `perf_event_open(2)` and perf's description of its files.

pub(super) const USER: u64 = -512_i64 as u64;
pub(super) const KERNEL: u64 = -128_i64 as u64;
/// A type and a config.
pub(super) const CLOCK: (u32, u64) = (1, 0);
pub(super) const CYCLES: (u32, u64) = (0, 0);
pub(super) const FAULTS: (u32, u64) = (1, 2);
pub(super) const SWITCHES: (u32, u64) = (1, 3);
pub(super) const DUMMY: (u32, u64) = (1, 9);
pub(super) const BPF_OUTPUT: (u32, u64) = (1, 10);
pub(super) const TRACEPOINT: (u32, u64) = (2, 300);
/// The words of an attribute that [`Builder::set`] changes, each with some of its bits.
pub(super) const FORMAT: usize = 3;
pub(super) const READ: u64 = 0x10;
pub(super) const RAW: u64 = 0x400;
pub(super) const BRANCHES: u64 = 0x800;
pub(super) const USER_REGISTERS: u64 = 0x1000;
pub(super) const USER_STACK: u64 = 0x2000;
const CPU: u64 = 0x80;
pub(super) const READ_FORMAT: usize = 4;
pub(super) const FLAGS: usize = 5;
pub(super) const INHERIT: u64 = 1 << 1;
pub(super) const ONLY_KERNEL: u64 = 0b101 << 4;
pub(super) const ONLY_USER: u64 = 0b110 << 4;
pub(super) const NO_USER_CHAINS: u64 = 1 << 22;
pub(super) const SWITCH_RECORDS: u64 = 1 << 26;
pub(super) const BRANCH_FORMAT: usize = 9;
pub(super) const REGISTER_MASK: usize = 10;
/// An event's id is its index. On a second processor it is this much more.
pub(super) const SECOND_ID: u64 = 100;
/// IP, TID, TIME, CALLCHAIN, PERIOD and IDENTIFIER.
const SAMPLE_FORMAT: u64 = 0x1_0127;
const SAMPLE_ID_ALL: u64 = 1 << 18;

#[derive(Clone, Default)]
pub(super) struct Builder {
    attributes: Vec<[u64; 12]>,
    pub records: Vec<u8>,
    pub features: std::collections::BTreeMap<u64, Vec<u8>>,
    /// Of the next record.
    pub time: u64,
    pub event: u64,
    /// Its thread, unless that is the first of its process.
    pub thread: Option<u32>,
    cpu: Option<u64>,
    /// Of the next sample: its counters, its raw data, and the words that follow that.
    pub counters: Vec<u64>,
    pub raw: Vec<u64>,
    pub last_words: Vec<u64>,
    /// Of the next mapping: its device, and its inode's number and generation.
    pub inode: [u64; 3],
}

pub(super) fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(super) fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn padded(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes
}

pub(super) fn record(kind: u32, misc: u16, body: &[u8]) -> Vec<u8> {
    let size = body.len() as u32 + 8;
    [&words(&[pair(kind, u32::from(misc) | size << 16)]), body].concat()
}

impl Builder {
    pub fn new(events: &[(u32, u64)]) -> Self {
        let attribute = |&(kind, config)| {
            let mut attribute = [0; 12];
            attribute[..6].copy_from_slice(&[
                pair(kind, 96),
                config,
                1,
                SAMPLE_FORMAT,
                0,
                SAMPLE_ID_ALL,
            ]);
            attribute
        };
        Self {
            attributes: events.iter().map(attribute).collect(),
            ..Self::default()
        }
    }

    /// Sets bits in one word of an event's attribute.
    pub fn set(&mut self, event: usize, word: usize, bits: u64) -> &mut Self {
        self.attributes[event][word] |= bits;
        self
    }

    /// Names the events, in their order.
    pub fn name(&mut self, names: &[&str]) -> &mut Self {
        let mut section = words(&[pair(names.len() as u32, 0)]);
        for name in names.iter().map(|it| padded(it)) {
            section.extend([words(&[pair(0, name.len() as u32)]), name].concat());
        }
        self.features.insert(12, section);
        self
    }

    pub fn of(&mut self, event: u64) -> &mut Self {
        self.event = event;
        self
    }

    /// The next record comes at this millisecond.
    pub fn at(&mut self, millisecond: u64) -> &mut Self {
        self.time = (1000 + millisecond) * 1_000_000 - 1;
        self
    }

    /// Makes every record carry its processor, so the first call comes before any record.
    pub fn on_cpu(&mut self, cpu: u64) -> &mut Self {
        self.attributes.iter_mut().for_each(|it| it[FORMAT] |= CPU);
        self.cpu = Some(cpu);
        self
    }

    /// The thread that perf was told to sample, or -1 for any.
    pub fn target(&mut self, thread: i64) -> &mut Self {
        self.records
            .extend(record(73, 0, &words(&[1, thread as u64, 0, 0])));
        self
    }

    /// A record that is no sample.
    pub fn other(&mut self, kind: u32, misc: u16, body: &[&[u8]]) -> &mut Self {
        self.other_of(0, kind, misc, body)
    }

    fn other_of(&mut self, task: u64, kind: u32, misc: u16, body: &[&[u8]]) -> &mut Self {
        self.time += 1;
        let stamp = [&[task, self.time], self.cpu.as_slice(), &[self.event]].concat();
        self.records
            .extend(record(kind, misc, &[body.concat(), words(&stamp)].concat()));
        self
    }

    fn task(&self, pid: u32) -> u64 {
        pair(pid, self.thread.unwrap_or(pid))
    }

    pub fn switch_out(&mut self, pid: u32) -> &mut Self {
        self.other_of(self.task(pid), 14, 1 << 13, &[])
    }

    pub fn switch_in(&mut self, pid: u32) -> &mut Self {
        self.other_of(self.task(pid), 14, 0, &[])
    }

    /// The kernel stops the counter of a thread, or starts it again.
    pub fn throttle(&mut self, pid: u32, is_stopped: bool) -> &mut Self {
        let body = words(&[self.time + 1, self.event, pid.into()]);
        self.other_of(self.task(pid), if is_stopped { 5 } else { 6 }, 0, &[&body])
    }

    pub fn exit(&mut self, pid: u32) -> &mut Self {
        self.other(
            4,
            0,
            &[&words(&[pair(pid, 0), pair(pid, 0), self.time + 1])],
        )
    }

    pub fn spawn(&mut self, pid: u32, thread: u32) -> &mut Self {
        self.other(7, 0, &[&words(&[pair(pid, pid), pair(thread, pid), 0])])
    }

    pub fn end_round(&mut self) -> &mut Self {
        self.records.extend(record(68, 0, &[]));
        self
    }

    pub fn exec(&mut self, pid: u32, name: &str) -> &mut Self {
        self.other(3, 1 << 13, &[&words(&[pair(pid, pid)]), &padded(name)])
    }

    pub fn fork(&mut self, parent: u32, child: u32) -> &mut Self {
        self.other(
            7,
            0,
            &[&words(&[pair(child, parent), pair(child, parent), 0])],
        )
    }

    /// `place` is the start, the length and the offset in the file.
    pub fn map_as(&mut self, pid: u32, place: [u64; 3], path: &str, protection: u32) -> &mut Self {
        let rest = [words(&self.inode), words(&[pair(protection, 0)])].concat();
        self.other(
            10,
            2,
            &[
                &words(&[pair(pid, pid)]),
                &words(&place),
                &rest,
                &padded(path),
            ],
        )
    }

    pub fn map(&mut self, pid: u32, start: u64, path: &str) -> &mut Self {
        self.map_as(pid, [start, 0x2000, 0], path, 5)
    }

    pub fn map_kernel(&mut self, landmark: &str, start: u64) -> &mut Self {
        let place = words(&[u32::MAX.into(), start, 1 << 24, start]);
        self.other(
            1,
            1,
            &[&place, &padded(&format!("[kernel.kallsyms]{landmark}"))],
        )
    }

    /// The chain starts with its context.
    pub fn sample(&mut self, pid: u32, period: u64, chain: &[u64]) -> &mut Self {
        self.sample_at(pid, period, [chain[0], chain[1]], chain)
    }

    /// For a chain that does not start with the sample's own context and address.
    pub fn sample_at(
        &mut self,
        pid: u32,
        period: u64,
        [context, pc]: [u64; 2],
        chain: &[u64],
    ) -> &mut Self {
        self.time += 1;
        let counters = std::mem::take(&mut self.counters);
        let mut body = words(
            &[
                &[self.event, pc, self.task(pid), self.time],
                self.cpu.as_slice(),
                &[period],
                &counters,
                &[chain.len() as u64],
                chain,
            ]
            .concat(),
        );
        if !self.raw.is_empty() {
            let raw = words(&std::mem::take(&mut self.raw));
            body.extend([&(raw.len() as u32 + 4).to_le_bytes()[..], &raw, &[0; 4]].concat());
        }
        body.extend(words(&std::mem::take(&mut self.last_words)));
        let misc = if context == KERNEL { 1 } else { 2 };
        self.records.extend(record(9, misc, &body));
        self
    }

    pub fn build_id(&mut self, path: &str, id: &[u8]) -> &mut Self {
        let mut body = [&[0; 4], id].concat();
        body.resize(28, 0);
        body.extend(padded(path));
        self.features
            .entry(2)
            .or_default()
            .extend(record(0, 2, &body));
        self
    }

    /// A feature that is one text, such as the host's name (3) or its machine (6).
    pub fn state(&mut self, feature: u64, text: &str) -> &mut Self {
        let text = padded(text);
        let section = [&(text.len() as u32).to_le_bytes(), &text[..]].concat();
        self.features.insert(feature, section);
        self
    }

    pub fn file(&self) -> Vec<u8> {
        let count = self.attributes.len() as u64;
        let (ids_at, entries_at, records_at) = (104, 104 + 16 * count, 104 + 128 * count);
        let size = self.records.len() as u64;
        let mut bits = [0; 4];
        (self.features.keys()).for_each(|bit| bits[*bit as usize / 64] |= 1 << (bit % 64));
        let mut file = b"PERFILE2".to_vec();
        file.extend(words(&[
            104,
            112,
            entries_at,
            112 * count,
            records_at,
            size,
            0,
            0,
        ]));
        file.extend(words(&bits));
        file.extend((0..count).flat_map(|id| words(&[id, id + SECOND_ID])));
        for (attribute, index) in self.attributes.iter().zip(0..) {
            file.extend([words(attribute), words(&[ids_at + 16 * index, 16])].concat());
        }
        file.extend(&self.records);
        let mut next = (file.len() + 16 * self.features.len()) as u64;
        for section in self.features.values() {
            file.extend(words(&[next, section.len() as u64]));
            next += section.len() as u64;
        }
        file.extend(self.features.values().flatten());
        file
    }

    pub fn pipe(&self) -> Vec<u8> {
        let mut stream = [&b"PERFILE2"[..], &words(&[16])].concat();
        for (attribute, id) in self.attributes.iter().zip(0..) {
            stream.extend(record(
                64,
                0,
                &[words(attribute), words(&[id, id + SECOND_ID])].concat(),
            ));
        }
        for (&feature, section) in &self.features {
            stream.extend(record(80, 0, &[&words(&[feature]), &section[..]].concat()));
        }
        [stream, self.records.clone()].concat()
    }
}
