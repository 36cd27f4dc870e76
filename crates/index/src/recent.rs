//! A map that forgets what has not been used lately.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Two generations: when the young one is full it becomes the old one, and a value that is used
/// again moves back. It holds at most twice `capacity`, by the callers' weights.
pub struct Recent<Key, Value> {
    young: FxHashMap<Key, (Value, usize)>,
    old: FxHashMap<Key, (Value, usize)>,
    young_weight: usize,
    capacity: usize,
}

impl<Key: Hash + Eq, Value: Clone> Recent<Key, Value> {
    pub fn new(capacity: usize) -> Self {
        Self { young: FxHashMap::default(), old: FxHashMap::default(), young_weight: 0, capacity }
    }

    pub fn get(&mut self, key: &Key) -> Option<Value> {
        if let Some((key, (value, weight))) = self.old.remove_entry(key) {
            self.insert(key, value, weight);
        }
        self.young.get(key).map(|(value, _)| value.clone())
    }

    pub fn insert(&mut self, key: Key, value: Value, weight: usize) {
        // Even an empty file takes room.
        let weight = weight.max(self.capacity / 1024);
        if self.young_weight + weight > self.capacity {
            self.old = std::mem::take(&mut self.young);
            self.young_weight = 0;
        }
        self.young_weight += weight;
        self.young.insert(key, (value, weight));
    }
}

#[cfg(test)]
mod tests {
    use super::Recent;

    #[test]
    fn what_is_used_stays_and_the_rest_goes() {
        let mut recent = Recent::new(4);
        for key in 0..20 {
            recent.insert(key, key, 1);
            assert_eq!(recent.get(&0), Some(0));
        }
        assert_eq!((recent.get(&1), recent.get(&19)), (None, Some(19)));
    }
}
