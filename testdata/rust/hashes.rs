//! Built twice, as the crates `legacy` and `v0`, each with the name mangling of that name.
#![no_std]

use core::hint::black_box;

pub trait Mix {
    fn mix(&mut self, word: u64);
}

pub struct Fnv(u64);
pub struct Rotate<const BITS: u32>(u64);

impl Mix for Fnv {
    #[inline(never)]
    fn mix(&mut self, word: u64) {
        let mut byte = 0;
        while byte < 4000 {
            self.0 = (self.0 ^ (word >> (byte % 8 * 8))).wrapping_mul(0x100_0000_01b3);
            byte += 1;
        }
    }
}

impl<const BITS: u32> Mix for Rotate<BITS> {
    #[inline(never)]
    fn mix(&mut self, word: u64) {
        while self.0 % 1021 != word % 1021 {
            self.0 = self.0.rotate_left(BITS).wrapping_mul(0x9e37_79b9).wrapping_add(word | 1);
        }
    }
}

impl<A: Mix, B: Mix> Mix for (A, B) {
    #[inline(never)]
    fn mix(&mut self, word: u64) {
        self.0.mix(word);
        self.1.mix(word);
    }
}

mod größe {
    #[inline(never)]
    pub fn repeat(times: u64, step: &mut dyn FnMut(u64)) {
        let mut round = 0;
        while round < times {
            step(round);
            round += 1;
        }
    }
}

#[unsafe(export_name = concat!("run_", module_path!()))]
pub extern "C" fn run(rounds: u64) -> u64 {
    let mut state = (Fnv(1), (Rotate::<5>(2), Rotate::<13>(3)));
    größe::repeat(rounds, black_box(&mut |round| state.mix(round)));
    state.0.0 ^ state.1.0.0 ^ state.1.1.0
}
