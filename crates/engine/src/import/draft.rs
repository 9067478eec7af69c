//! The settings that an importer is putting together.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use model::text::pattern;

use super::settings_text::{SettingsText, take_shared};
use crate::compare::{ForeignChecker, Loose};

const MAX_NAME_BYTES: usize = 100;

pub struct Imported {
    pub settings: String,
    /// None where only a run of the grader shows them.
    pub cases: Option<usize>,
    /// The tests that have no case here, each with the reason.
    pub left_out: Vec<String>,
    /// What else differs from the other tool.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Draft {
    pub settings: SettingsText,
    names: HashSet<String>,
    left_out: Vec<String>,
    notes: Vec<String>,
}

impl Draft {
    /// Other tools allow any title, or none, and the same one twice.
    pub fn name(&mut self, title: &str) -> String {
        let title = pattern!(r"[\s/\x00-\x1f\x7f-\x9f]+").replace_all(title, " ");
        let title = title[..title.floor_char_boundary(MAX_NAME_BYTES)].trim();
        let mut name = title.to_owned();
        let mut number = self.names.len();
        while name.trim_matches('.').is_empty() || !self.names.insert(name.clone()) {
            number += 1;
            name = format!("{title} {number}").trim().to_owned();
        }
        name
    }

    pub(crate) fn leave_out(&mut self, name: &str, reason: &str) {
        self.left_out.push(format!("{name:?}: {reason}"));
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn finish(mut self) -> Result<Imported> {
        let tables = &mut self.settings.tables;
        let cases = tables.iter().filter(|(kind, _)| *kind != "group").count();
        let of_cases = tables.iter_mut().filter(|(kind, _)| *kind == "case");
        let shared = take_shared(of_cases.map(|(_, keys)| keys).collect(), |key| {
            ["checker", "command", "main", "sources", "time_limit"].contains(&key)
        });
        self.settings.top.extend(shared);
        ensure!(
            cases > 0,
            "none of its tests carries over; set the assignment up with `autograde init`\n{}",
            self.left_out.join("\n")
        );
        let left_out = self.left_out.iter().map(|test| format!("Left out: {test}"));
        let remarks: Vec<_> = left_out.chain(self.notes.iter().cloned()).collect();
        Ok(Imported {
            settings: self.settings.text(&remarks),
            cases: Some(cases),
            left_out: self.left_out,
            notes: self.notes,
        })
    }
}

/// Why no output could be compared with `expected`.
pub fn usable(how: ForeignChecker, expected: &str) -> Result<(), String> {
    let fault = Loose::ForeignChecker(how).fault_of_expected(&expected.as_bytes());
    match fault {
        Ok(None) => Ok(()),
        Ok(Some(fault)) => Err(fault),
        Err(error) => Err(error.to_string()),
    }
}
