//! Which students the other markers have open.
//!
//! Each desk keeps a small file in the assignment folder, and reads those of the others. So it
//! works wherever markers share that folder. Nothing depends on it, and no failure stops the marking.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use engine::assignment::PRESENCE_FOLDER;
use jiff::Timestamp;
use model::log::OrLog;
use model::storage::{Durability, Privacy, folder_of, write_atomically};
use model::text::head_of;
use serde::{Deserialize, Serialize};

use crate::app::Marker;

/// A browser lets a tab in the background call only once a minute.
const EXPIRY_SECONDS: i64 = 100;
const RENEWAL_SECONDS: i64 = 20;
const MAX_FILE_BYTES: u64 = 64 << 10;

pub struct Presence {
    marker: String,
    own_file: PathBuf,
    /// By the id of each of this desk's tabs.
    tabs: HashMap<String, Visit>,
}

#[derive(Serialize, Deserialize)]
struct Visit {
    marker: String,
    student: String,
    at: Timestamp,
}

impl Visit {
    /// Another machine's clock may be ahead.
    fn age_in_seconds(&self) -> i64 {
        (Timestamp::now().as_second() - self.at.as_second()).abs()
    }
}

impl Presence {
    pub fn new(root: &Path, marker: &Marker) -> Self {
        Self {
            marker: marker.name.clone(),
            own_file: root
                .join(PRESENCE_FOLDER)
                .join(format!("{}.json", marker.file_stem)),
            tabs: HashMap::new(),
        }
    }

    /// Tells the others that one of this desk's tabs shows the student.
    pub fn announce(&mut self, tab: String, student: String) {
        if let Some(last) = self.tabs.get(&tab)
            && last.student == student
            && last.age_in_seconds() < RENEWAL_SECONDS
        {
            return;
        }
        let visit = Visit {
            marker: self.marker.clone(),
            student,
            at: Timestamp::now(),
        };
        self.tabs.insert(tab, visit);
        self.tabs
            .retain(|_, visit| visit.age_in_seconds() < EXPIRY_SECONDS);
        self.write().or_log("tell the other markers who is open");
    }

    /// Pairs of a student's id and the name of another marker who has them open.
    pub fn others(&self) -> BTreeSet<(String, String)> {
        let mut pairs = BTreeSet::new();
        let entries = fs::read_dir(folder_of(&self.own_file))
            .into_iter()
            .flatten();
        for path in entries.flatten().map(|entry| entry.path()) {
            let is_json = path.extension().is_some_and(|ending| ending == "json");
            if !is_json || path == self.own_file || !path.is_file() {
                continue;
            }
            for visit in read(&path).or_log("read who is open").unwrap_or_default() {
                if visit.age_in_seconds() < EXPIRY_SECONDS {
                    pairs.insert((visit.student, visit.marker));
                }
            }
        }
        pairs
    }

    fn write(&self) -> io::Result<()> {
        let folder = folder_of(&self.own_file);
        if !folder.exists() {
            fs::create_dir(folder)?;
            // Whoever may add to the assignment folder may add a file of their own.
            let permissions = fs::metadata(folder_of(folder))?.permissions();
            fs::set_permissions(folder, permissions).or_log("share the markers' folder");
            File::create_new(folder.join(".gitignore"))?.write_all(b"*\n")?;
        }
        let visits = serde_json::to_vec(&Vec::from_iter(self.tabs.values()))?;
        write_atomically(&self.own_file, &visits, Privacy::Usual, Durability::Crash)
    }
}

fn read(path: &Path) -> io::Result<Vec<Visit>> {
    Ok(serde_json::from_slice(&head_of(path, MAX_FILE_BYTES)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_present_visits_of_others_count() {
        let root = tempfile::tempdir().unwrap();
        let [mut kim, mut lee] = ["kim", "lee"]
            .map(|name| Presence::new(root.path(), &Marker::new(Some(name)).unwrap()));
        kim.announce("tab".into(), "dee".into());
        for (tab, student) in [("one", "ada"), ("two", "bob"), ("one", "cy")] {
            lee.announce(tab.into(), student.into());
        }
        let old = r#"[{"marker":"max","student":"ada","at":"2020-01-01T00:00:00Z"}]"#;
        for (name, text) in [("max.json", old), ("damaged.json", "[{")] {
            fs::write(root.path().join(PRESENCE_FOLDER).join(name), text).unwrap();
        }
        let by_lee = ["bob", "cy"].map(|student| (student.to_owned(), "lee".to_owned()));
        assert_eq!(kim.others(), by_lee.into());
    }
}
