//! Results by the hash of what produced them, within a byte budget.

use lru::LruCache;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

const BUDGET_BYTES: usize = 48 << 20;
/// About what the map itself spends on an entry.
const ENTRY_BYTES: usize = 96;

pub(crate) fn key(name: &str, input: &[u8]) -> u128 {
    xxh3_128_with_seed(input, xxh3_64(name.as_bytes()))
}

pub(crate) struct Cache {
    entries: LruCache<u128, Vec<u8>>,
    bytes: usize,
}

impl Cache {
    pub fn new() -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0 }
    }

    pub fn get(&mut self, key: u128) -> Option<&[u8]> {
        self.entries.get(&key).map(Vec::as_slice)
    }

    pub fn insert(&mut self, key: u128, mut output: Vec<u8>) {
        output.shrink_to_fit();
        self.bytes += output.len() + ENTRY_BYTES;
        self.bytes -= self.entries.put(key, output).map_or(0, |old| old.len() + ENTRY_BYTES);
        while self.bytes > BUDGET_BYTES
            && let Some((_, oldest)) = self.entries.pop_lru()
        {
            self.bytes -= oldest.len() + ENTRY_BYTES;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_entry_makes_room() {
        let mut cache = Cache::new();
        let large = || vec![0; BUDGET_BYTES * 2 / 5];
        cache.insert(1, large());
        cache.insert(2, large());
        cache.get(1);
        cache.insert(3, large());
        assert_eq!([1, 2, 3].map(|key| cache.get(key).is_some()), [true, false, true]);
    }
}
