//! What a language has built once, for many builds.

use serde::{Deserialize, Serialize};

/// It is made from one file.
#[derive(Clone, Debug, Hash)]
pub struct Prebuilt {
    pub file: &'static str,
    pub text: String,
    pub command: Vec<String>,
    pub usage: PrebuiltUsage,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum PrebuiltUsage {
    /// Its folder is searched for headers first. A build can do without.
    Searched,
    /// Each build waits for `FILE.o`, and takes it in place of the file.
    Object,
    /// It includes as many of these headers of the table as pays, and is itself included before
    /// each source. A build can do without.
    Included(&'static [Part], Parts),
    /// Each build waits for a copy of this folder.
    Copied(&'static str),
}

/// Something that can be prepared, alone or with others.
#[derive(Debug, Hash)]
pub struct Part {
    pub name: &'static str,
    /// For each build that uses it.
    pub saves_ms: u32,
}

impl Part {
    pub const fn new(name: &'static str, saves_ms: u32) -> Self {
        Self { name, saves_ms }
    }
}

/// Some of a table's parts, of which there are at most 64.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub struct Parts(u64);

impl Parts {
    pub const FIRST: Self = Self(1);

    pub fn among(table: &[Part], is_wanted: impl Fn(&str) -> bool) -> Self {
        let bits = table.iter().rev().map(|it| u64::from(is_wanted(it.name)));
        Self(bits.fold(0, |all, bit| all << 1 | bit))
    }

    pub fn of(self, table: &[Part]) -> impl Iterator<Item = &Part> {
        (table.iter().enumerate()).filter_map(move |(at, it)| (self.0 >> at & 1 == 1).then_some(it))
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn contains(self, other: Self) -> bool {
        self.shared_with(other) == other
    }
}
