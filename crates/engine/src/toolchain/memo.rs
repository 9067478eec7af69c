//! Work that many threads need and only one should do.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;

/// Long enough for another thread to copy a value that is already there.
const SHORT_WAIT: Duration = Duration::from_millis(5);

/// An error is kept as its text, which can be cloned.
type Slot<V> = Option<Result<V, String>>;

/// Computes each key's value once. An error is remembered too.
#[derive(Debug)]
pub struct Memo<K, V> {
    slots: Mutex<HashMap<K, Arc<Mutex<Slot<V>>>>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self {
            slots: Mutex::default(),
        }
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Waits while another thread computes the value.
    pub fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        fill(&mut self.slot(key).lock(), compute)
    }

    /// Like [`Self::get`], but gives None while another thread computes the value.
    pub fn get_now(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Option<Result<V>> {
        let slot = self.slot(key);
        let mut slot = slot.try_lock_for(SHORT_WAIT)?;
        Some(fill(&mut slot, compute))
    }

    fn slot(&self, key: K) -> Arc<Mutex<Slot<V>>> {
        Arc::clone(self.slots.lock().entry(key).or_default())
    }
}

fn fill<V: Clone>(slot: &mut Slot<V>, compute: impl FnOnce() -> Result<V>) -> Result<V> {
    let value = slot.get_or_insert_with(|| compute().map_err(|error| format!("{error:#}")));
    value.clone().map_err(|error| anyhow!(error))
}
