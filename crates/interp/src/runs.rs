//! A map from every 64-bit offset to a value, which stores a run of equal values once.

use std::collections::BTreeMap;
use std::ops::Range;

/// Each entry holds from its key up to the next key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Runs<T> {
    first: T,
    starts: BTreeMap<u64, T>,
}

impl<T: Copy + PartialEq> Runs<T> {
    pub fn new(everywhere: T) -> Self {
        Runs { first: everywhere, starts: BTreeMap::new() }
    }

    /// How many runs are stored.
    pub fn weight(&self) -> u64 {
        self.starts.len() as u64 + 1
    }

    pub fn get(&self, offset: u64) -> T {
        self.starts.range(..=offset).next_back().map_or(self.first, |entry| *entry.1)
    }

    pub fn fill(&mut self, range: Range<u64>, value: T) {
        if range.is_empty() {
            return;
        }
        self.split_at(range.end);
        while let Some((&inside, _)) = self.starts.range(range.start + 1..range.end).next() {
            self.starts.remove(&inside);
        }
        self.starts.insert(range.start, value);
    }

    pub fn write(&mut self, start: u64, values: &[T]) {
        let end = start.saturating_add(values.len() as u64);
        self.split_at(end);
        self.starts.extend((start..end).zip(values.iter().copied()));
    }

    /// The runs that cover `range`, cut to it.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = (Range<u64>, T)> {
        let mut current = (!range.is_empty()).then(|| (range.start, self.get(range.start)));
        let end = range.end.max(range.start);
        let mut later = self.starts.range(range.start.saturating_add(1).min(end)..end);
        std::iter::from_fn(move || {
            let (start, value) = current?;
            current = later.next().map(|(start, value)| (*start, *value));
            Some((start..current.map_or(end, |next| next.0), value))
        })
    }

    /// The pieces of `0..end` on which both maps are constant.
    pub fn zip<'a>(
        &'a self,
        other: &'a Self,
        end: u64,
    ) -> impl Iterator<Item = (Range<u64>, T, T)> {
        self.within(0..end).flat_map(move |(range, mine)| {
            other.within(range).map(move |(piece, theirs)| (piece, mine, theirs))
        })
    }

    fn split_at(&mut self, offset: u64) {
        let value = self.get(offset);
        self.starts.insert(offset, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_writes_keep_their_surroundings() {
        let mut runs = Runs::new(0);
        runs.fill(2..1 << 60, 1);
        runs.write(4, &[7, 8, 9]);
        runs.fill(5..6, 2);
        let start: Vec<_> = (0..8).map(|offset| runs.get(offset)).collect();
        assert_eq!(start, [0, 0, 1, 1, 7, 2, 9, 1]);
        assert_eq!(
            runs.within(6..1 << 61).collect::<Vec<_>>(),
            [(6..7, 9), (7..1 << 60, 1), (1 << 60..1 << 61, 0)]
        );
        assert_eq!(runs.within(3..3).count(), 0);
    }
}
