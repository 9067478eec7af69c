//! Telling equal values apart from others cheaply.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A key for stored things that covers every field of `value`.
pub fn digest_of(value: impl Hash) -> blake3::Hash {
    struct Digesting(blake3::Hasher);

    impl Hasher for Digesting {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            0
        }
    }

    let mut hasher = Digesting(blake3::Hasher::new());
    value.hash(&mut hasher);
    hasher.0.finalize()
}

/// The copy of `value` that `pool` holds, so that equal values take one allocation.
pub fn shared<T: Eq + Hash>(pool: &mut HashSet<Arc<T>>, value: Arc<T>) -> Arc<T> {
    pool.get(&value).cloned().unwrap_or_else(|| {
        pool.insert(Arc::clone(&value));
        value
    })
}
