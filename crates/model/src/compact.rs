//! The standard library links a whole sort for each key and for each `collect` into a B-tree, and a whole rebalancing
//! for each B-tree that loses entries. The page's first download has no room for them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

pub trait Gather: Iterator + Sized {
    /// As `collect`.
    fn gather<C: Default + Extend<Self::Item>>(self) -> C {
        let mut all = C::default();
        all.extend(self);
        all
    }
}

impl<I: Iterator> Gather for I {}

pub trait Prune<K, V> {
    /// As `retain`.
    fn prune(&mut self, keep: impl FnMut(&K, &V) -> bool);
}

impl<K: Ord, V> Prune<K, V> for BTreeMap<K, V> {
    fn prune(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        *self = std::mem::take(self).into_iter().filter(|(key, value)| keep(key, value)).gather();
    }
}

pub trait Arrange<T> {
    /// As `sort_by`.
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// As `sort_by_cached_key`.
    fn arrange_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = swaps(self.len(), &|a, b| compare(&self[a], &self[b]));
        swaps.into_iter().enumerate().for_each(|(at, with)| self.swap(at, with));
    }

    fn arrange_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let swaps = swaps(self.len(), &|a, b| keys[a].cmp(&keys[b]));
        swaps.into_iter().enumerate().for_each(|(at, with)| self.swap(at, with));
    }
}

/// For each position in turn, the one to swap it with for a stable order.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    for at in 0..count {
        // What stood at an earlier position has been swapped away.
        while order[at] < at {
            order[at] = order[order[at]];
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::Arrange;

    #[test]
    fn the_order_is_that_of_a_stable_sort() {
        for keys in 0..4u32.pow(6) {
            let mut ours: Vec<_> = (0..6).map(|at| ((keys >> (2 * at)) & 3, at)).collect();
            let mut theirs = ours.clone();
            ours.arrange_by_key(|it| it.0);
            theirs.sort_by_key(|it| it.0);
            assert_eq!(ours, theirs);
        }
    }
}
