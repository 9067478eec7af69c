//! The stage that decides which paths are the staff's.

use std::path::PathBuf;

use anyhow::Result;

use super::inventory::Inventory;
use super::layout::{GRADESCOPE_SETUP, SETTINGS_FILE};
use super::paths::{outermost, resolve_path, with_contents};
use super::programs::StaffPrograms;
use super::request::Request;

/// The staff's by their names alone.
const NAMED_BY_LAYOUT: [&str; 3] = [
    SETTINGS_FILE,
    GRADESCOPE_SETUP,
    "submissions/submissions.yaml",
];

/// Both lists are sorted, and no path lies below another of its list.
pub(super) struct StaffPaths {
    /// What no submission may read. It includes the course's records of its students.
    pub private: Vec<PathBuf>,
    /// What a handout may copy. It includes the starter, and nothing of a student's.
    pub named: Vec<PathBuf>,
}

impl StaffPaths {
    pub fn collect(
        request: &Request,
        inventory: &Inventory,
        programs: &StaffPrograms,
    ) -> Result<Self> {
        let Request { root, reports, .. } = request;
        let mut named = inventory.private.clone();
        named.extend(with_contents(programs.paths())?);
        let mut named = outermost(named);

        let mut private = named.clone();
        private.extend_from_slice(&root.private);
        // Reports that share a folder with the assignment are made private one by one, from their
        // own list of files.
        if !root.path.starts_with(reports) && !inventory.testcases.starts_with(reports) {
            private.push(reports.clone());
        }

        for name in NAMED_BY_LAYOUT {
            named.push(resolve_path(&root.path.join(name))?);
        }
        named.extend(request.starter.clone());
        Ok(Self {
            private: outermost(private),
            named: outermost(named),
        })
    }
}
