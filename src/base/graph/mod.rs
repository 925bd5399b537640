//! Algorithms on directed graphs whose vertices are small numbers.

pub(crate) mod cycles;
pub(crate) mod dominators;

/// Items grouped by a small number, the last first.
pub(crate) struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// Every key is below `count`.
    pub fn new(count: usize, keyed: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        keyed.clone().for_each(|(key, _)| starts[key] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![T::default(); total as usize];
        for (key, item) in keyed {
            starts[key] -= 1;
            items[starts[key] as usize] = item;
        }
        Self { starts, items }
    }

    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
