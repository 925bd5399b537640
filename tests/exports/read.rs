//! Small readers of the exported formats. `scripts/check-exports` runs the real ones.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use prost::Message;
use regex::Regex;

/// A number for each name.
pub type Sums = BTreeMap<String, f64>;

fn add(sums: &mut Sums, name: &str, value: f64) {
    *sums.entry(name.to_owned()).or_default() += value;
}

pub fn csv(text: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

pub fn folded(text: &str) -> Vec<(Vec<&str>, f64)> {
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    let stacks = lines.map(|(stack, count)| (stack.split(';'), count.parse::<u32>().unwrap()));
    stacks
        .map(|(stack, count)| (stack.collect(), count.into()))
        .collect()
}

/// A row of a terminal's table.
pub struct Row {
    cells: HashMap<String, String>,
    line: String,
}

impl Row {
    pub fn get(&self, heading: &str) -> Option<&str> {
        self.cells.get(heading).map(String::as_str)
    }

    pub fn share(&self, heading: &str) -> f64 {
        self[heading]
            .trim_matches([' ', '~', '<', '%'])
            .parse()
            .unwrap_or(0.0)
    }

    /// The words that are whole numbers.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.line
            .split(' ')
            .filter_map(|word| word.parse::<u32>().ok())
            .map(f64::from)
    }
}

impl std::ops::Index<&str> for Row {
    type Output = String;

    fn index(&self, heading: &str) -> &String {
        &self.cells[heading]
    }
}

/// The table of a view that was printed with `--full-names`, which puts the names last.
pub fn table(text: &str) -> Vec<Row> {
    let before = if text.starts_with("--force") { 2 } else { 1 };
    let mut lines = text.split("\n\n").nth(before).unwrap().lines();
    let headings = lines.next().unwrap();
    let rows = lines.map(|line| {
        let characters: Vec<_> = line.chars().collect();
        let part =
            |from: usize, to: usize| String::from_iter(characters.iter().take(to).skip(from));
        let cells = ["Self", "Total", "Location", "Function"]
            .into_iter()
            .filter_map(|heading| {
                let start = headings.find(heading)?;
                let cell = match heading {
                    "Function" => part(start, usize::MAX),
                    "Location" => part(start, headings.find("Function")?).trim().to_owned(),
                    _ => part(
                        (start + heading.len()).saturating_sub(7),
                        start + heading.len(),
                    ),
                };
                Some((heading.to_owned(), cell))
            });
        Row {
            cells: cells.collect(),
            line: line.to_owned(),
        }
    });
    rows.collect()
}

/// The values of each `name="NUMBER"`.
pub fn attributes(text: &str, name: &str) -> Vec<f64> {
    let pattern = Regex::new(&format!(r#"{name}="([0-9.]+)""#)).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|found| found[1].parse().unwrap()).collect()
}

#[derive(Default)]
pub struct Costs {
    pub own: Sums,
    pub inclusive: Sums,
    pub calls: Sums,
}

/// Inclusive costs are those of the calls to a function, as `callgrind_annotate` has them.
pub fn callgrind(text: &str) -> Costs {
    let mut costs = Costs::default();
    let mut names = HashMap::new();
    let (mut function, mut callee, mut is_call) = ("", "", false);
    let body = text.lines().skip_while(|line| !line.is_empty());
    for line in body.filter(|line| !line.is_empty() && !line.starts_with("totals: ")) {
        match line.split_once('=') {
            Some((key @ ("fn" | "cfn"), value)) => {
                let (number, name) = value.split_once(' ').unwrap_or((value, ""));
                let name = *names.entry(number).or_insert(name);
                *(if key == "fn" {
                    &mut function
                } else {
                    &mut callee
                }) = name;
            }
            Some(("calls", value)) => {
                let count = value.split_once(' ').unwrap().0;
                add(&mut costs.calls, callee, count.parse().unwrap());
                is_call = true;
            }
            Some((key, _)) => assert!(
                ["ob", "cob", "fl", "fi", "fe", "cfi"].contains(&key),
                "{line}"
            ),
            None => {
                let cost: u32 = line.split_once(' ').unwrap().1.parse().unwrap();
                match std::mem::take(&mut is_call) {
                    true => add(&mut costs.inclusive, callee, cost.into()),
                    false => add(&mut costs.own, function, cost.into()),
                }
            }
        }
    }
    costs
}

#[derive(Message)]
pub struct Pprof {
    #[prost(message, repeated, tag = "1")]
    pub sample_types: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    pub samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Pair>,
    #[prost(string, repeated, tag = "6")]
    pub strings: Vec<String>,
}

/// A type and its unit, a function's id and its name, or a line's function and its number.
#[derive(Message)]
pub struct Pair(
    #[prost(uint64, tag = "1")] u64,
    #[prost(uint64, tag = "2")] u64,
);

#[derive(Message)]
pub struct Sample(
    #[prost(uint64, repeated, tag = "1")] Vec<u64>,
    #[prost(int64, repeated, tag = "2")] Vec<i64>,
);

#[derive(Message)]
struct Location(
    #[prost(uint64, tag = "1")] u64,
    #[prost(message, repeated, tag = "4")] Vec<Pair>,
);

impl Pprof {
    pub fn new(gzip: &[u8]) -> Self {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(gzip)
            .read_to_end(&mut bytes)
            .unwrap();
        Self::decode(&*bytes).unwrap()
    }

    /// Each stack, leaf first and as names with lines, and its value of the type `kind`.
    pub fn stacks(&self, kind: &str) -> Vec<(Vec<(&str, u64)>, f64)> {
        let string = |index: u64| self.strings[index as usize].as_str();
        let column = self
            .sample_types
            .iter()
            .position(|it| string(it.0) == kind)
            .unwrap();
        let names: HashMap<_, _> = self
            .functions
            .iter()
            .map(|it| (it.0, string(it.1)))
            .collect();
        let frames = self.locations.iter().map(|Location(id, lines)| {
            (
                id,
                Vec::from_iter(lines.iter().map(|line| (names[&line.0], line.1))),
            )
        });
        let frames: HashMap<_, _> = frames.collect();
        let stack = |ids: &[u64]| ids.iter().flat_map(|id| frames[id].clone()).collect();
        let samples = self.samples.iter();
        samples
            .map(|it| (stack(&it.0), it.1[column] as f64))
            .collect()
    }

    /// Flat and cumulative values, times `scale`.
    pub fn sums(&self, kind: &str, scale: f64) -> (Sums, Sums) {
        let (mut flat, mut cumulative) = (Sums::new(), Sums::new());
        for (mut stack, value) in self.stacks(kind) {
            add(&mut flat, stack[0].0, value * scale);
            stack.sort_unstable();
            stack.dedup_by_key(|frame| frame.0);
            for (name, _) in stack {
                add(&mut cumulative, name, value * scale);
            }
        }
        (flat, cumulative)
    }
}
