//! Work that several threads need and only one should do.

use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

type Slot<V> = Arc<OnceLock<Result<V, String>>>;

/// A failure is remembered too, so a broken installer is tried once.
pub struct OnceMap<K, V>(Mutex<FxHashMap<K, Slot<V>>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> OnceMap<K, V> {
    /// `make` must not use rayon: a thread that waits there may be handed a job that asks for the same key.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let made = slot.get_or_init(|| make().map_err(|error| format!("{error:#}")));
        made.clone().map_err(|message| anyhow!(message))
    }

    pub fn forget(&self, key: &K) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(key);
    }
}
