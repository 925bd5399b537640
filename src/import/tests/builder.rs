//! Writes a perf.data, after `perf_event_open(2)` and perf's description of its files.

pub(super) const USER: u64 = -512_i64 as u64;
pub(super) const KERNEL: u64 = -128_i64 as u64;
/// A type and a config.
pub(super) const CLOCK: (u32, u64) = (1, 0);
pub(super) const CYCLES: (u32, u64) = (0, 0);
pub(super) const FAULTS: (u32, u64) = (1, 2);
/// IP, TID, TIME, CALLCHAIN, PERIOD and IDENTIFIER.
const SAMPLE_FORMAT: u64 = 0x1_0127;
const SAMPLE_ID_ALL: u64 = 1 << 18;

#[derive(Clone, Default)]
pub(super) struct Builder {
    attributes: Vec<Vec<u8>>,
    pub records: Vec<u8>,
    pub features: std::collections::BTreeMap<u64, Vec<u8>>,
    /// Of the next record.
    pub time: u64,
    pub event: u64,
    /// Of the next mapping: its device, and its inode's number and generation.
    pub inode: [u64; 3],
}

pub(super) fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn pair(low: u32, high: u32) -> u64 {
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
            words(&[
                pair(kind, 64),
                config,
                1,
                SAMPLE_FORMAT,
                0,
                SAMPLE_ID_ALL,
                0,
                0,
            ])
        };
        Self {
            attributes: events.iter().map(attribute).collect(),
            ..Self::default()
        }
    }

    /// A record that is no sample.
    pub fn other(&mut self, kind: u32, misc: u16, body: &[&[u8]]) -> &mut Self {
        self.time += 1;
        let body = [body.concat(), words(&[0, self.time, self.event])].concat();
        self.records.extend(record(kind, misc, &body));
        self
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
        self.time += 1;
        let length = chain.len() as u64;
        let fields = [
            self.event,
            chain[1],
            pair(pid, pid),
            self.time,
            period,
            length,
        ];
        let misc = if chain[0] == KERNEL { 1 } else { 2 };
        self.records
            .extend(record(9, misc, &[words(&fields), words(chain)].concat()));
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
        let (ids_at, entries_at, records_at) = (104, 104 + 8 * count, 104 + 88 * count);
        let size = self.records.len() as u64;
        let mut bits = [0; 4];
        (self.features.keys()).for_each(|bit| bits[*bit as usize / 64] |= 1 << (bit % 64));
        let mut file = b"PERFILE2".to_vec();
        file.extend(words(&[
            104,
            80,
            entries_at,
            80 * count,
            records_at,
            size,
            0,
            0,
        ]));
        file.extend(words(&bits));
        file.extend(words(&Vec::from_iter(0..count)));
        for (attribute, index) in self.attributes.iter().zip(0..) {
            file.extend([attribute.clone(), words(&[ids_at + 8 * index, 8])].concat());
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
            stream.extend(record(64, 0, &[attribute.clone(), words(&[id])].concat()));
        }
        [stream, self.records.clone()].concat()
    }
}
