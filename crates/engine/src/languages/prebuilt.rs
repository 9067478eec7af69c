//! What a language has built once, for many builds.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Hash)]
pub struct Prebuilt {
    pub artifact: Artifact,
    pub usage: PrebuiltUsage,
}

/// What a command makes of one file. Its hash is its key in the cache.
#[derive(Clone, Debug, Hash)]
pub struct Artifact {
    pub file: &'static str,
    pub text: String,
    /// `{sources}` stands for the file.
    pub command: Vec<String>,
    /// The part of the build's folder to keep, or "" for all.
    pub kept_folder: &'static str,
}

/// How a build gets an artifact.
#[derive(Clone, Copy, Debug, Hash)]
pub enum PrebuiltUsage {
    /// Its folder is searched for headers first. A build can do without.
    SearchedHeader,
    /// It is included before each source. Its text includes as many of the `wanted` headers as
    /// pays. A build can do without.
    IncludedHeaders {
        table: &'static [Precompilable],
        wanted: HeaderSet,
    },
    /// Each build waits for `FILE.o`, and takes it in place of the file.
    Object,
    /// Each build waits for a copy of the kept folder.
    CopiedFolder,
}

/// A header that can be precompiled, alone or with others.
#[derive(Debug, Hash)]
pub struct Precompilable {
    pub name: &'static str,
    /// For each build that uses it.
    saves_ms: u32,
}

impl Precompilable {
    pub const fn new(name: &'static str, saves_ms: u32) -> Self {
        Self { name, saves_ms }
    }
}

/// Some of the headers of a table, with a bit for each. A table has at most 64.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub struct HeaderSet(u64);

impl HeaderSet {
    /// Only the table's first header.
    pub const FIRST: Self = Self(1);

    pub fn among(table: &[Precompilable], is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut bits = 0;
        for (index, header) in table.iter().enumerate() {
            if is_wanted(header.name) {
                bits |= 1 << index;
            }
        }
        Self(bits)
    }

    pub fn of(self, table: &[Precompilable]) -> impl Iterator<Item = &Precompilable> {
        let indexed = table.iter().enumerate();
        indexed
            .filter(move |(index, _)| self.0 & (1 << index) != 0)
            .map(|(_, header)| header)
    }

    pub fn saved_ms(self, table: &[Precompilable]) -> u32 {
        self.of(table).map(|header| header.saves_ms).sum()
    }

    pub fn include_lines(self, table: &[Precompilable]) -> String {
        self.of(table)
            .map(|header| format!("#include <{}>\n", header.name))
            .collect()
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn contains(self, other: Self) -> bool {
        self.shared_with(other) == other
    }
}
