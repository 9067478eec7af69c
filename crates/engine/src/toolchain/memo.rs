//! Work that many workers need and one should do.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;

/// Long enough for another thread to copy a value that is there.
const GLANCE: Duration = Duration::from_millis(5);

type Slot<V> = Option<Result<V, String>>;

/// Computes each key's value once.
#[derive(Debug)]
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<Mutex<Slot<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Waits while another thread computes it.
    pub fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = Arc::clone(self.0.lock().entry(key).or_default());
        filled(&mut slot.lock(), compute)
    }

    /// None while another thread computes it.
    pub fn get_now(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Option<Result<V>> {
        let slot = Arc::clone(self.0.lock().entry(key).or_default());
        Some(filled(&mut *slot.try_lock_for(GLANCE)?, compute))
    }
}

fn filled<V: Clone>(slot: &mut Slot<V>, compute: impl FnOnce() -> Result<V>) -> Result<V> {
    let value = slot.get_or_insert_with(|| compute().map_err(|error| format!("{error:#}")));
    value.clone().map_err(|error| anyhow!(error))
}
