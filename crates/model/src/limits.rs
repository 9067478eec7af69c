//! What a run may use, and what it used.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Bytes;

/// The limits of one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Limits {
    #[serde(rename = "time_ms", with = "milliseconds")]
    pub time: Duration,
    #[serde(rename = "memory_bytes")]
    pub memory: Bytes,
    #[serde(rename = "output_bytes")]
    pub output: Bytes,
}

impl Limits {
    /// Time spent waiting for a core does not count towards this.
    pub fn wall_cap(&self) -> Duration {
        self.time * 2 + Duration::from_secs(1)
    }
}

/// What a whole process tree used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    pub wall: Duration,
    pub memory: Bytes,
}

mod milliseconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(time.as_millis() as u64)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        u64::deserialize(deserializer).map(Duration::from_millis)
    }
}
