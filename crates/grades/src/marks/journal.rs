//! `desk/*.jsonl`: what the markers did, a file for each and a record on each line.
//!
//! Lines are only ever added. A record names those that it replaces, which are the ones that its
//! writer had on screen. So the order of lines and files means nothing, a copy of a file is
//! harmless, and what two people wrote without seeing each other stands side by side.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use engine::assignment::DESK_FOLDER;
use model::SubmissionReport;
use model::log::OrLog;

use super::comment::ReadFile;
use super::record::Record;
use super::sheet::SHEET_NAME;

const EXTENSION: &str = ".jsonl";
/// The start of a line. Its space shows that the writer puts an empty line after a line that was
/// cut short. 0.2.0 wrote neither the space nor the empty line.
const LINE_START: &[u8] = b"{ ";
const GIT_CONFLICT_MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"];
/// In place of a student's id, for the records about the rubric.
const RUBRIC: &str = "";

/// The records of all markers that nothing has replaced.
#[derive(Debug, Default)]
pub struct Journal {
    /// By student id, the oldest first.
    records: HashMap<String, Vec<Record>>,
    /// What could not be read, with the fix.
    pub(super) damage: Vec<String>,
}

/// A line that is not a record.
struct DamagedLine {
    number: usize,
    error: serde_json::Error,
}

impl Journal {
    /// The markers' files of the assignment in `root`.
    pub fn files(root: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(root.join(DESK_FOLDER)) {
            Ok(entries) => entries,
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => return Ok(Vec::new()),
                _ => return Err(error),
            },
        };
        let mut files = Vec::new();
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            // Sync tools add words to a copy's name, before or after its extension.
            if name.contains(EXTENSION) && !name.starts_with('.') {
                files.push(entry.path());
            }
        }
        files.sort();
        Ok(files)
    }

    /// Reads all that it can, so that the desk can show it. A damaged journal gives no grades.
    pub fn read(root: &Path) -> Self {
        let mut records = Vec::new();
        let mut damage = Vec::new();
        let files = Self::files(root).unwrap_or_else(|error| {
            let folder = root.join(DESK_FOLDER);
            damage.push(format!("cannot read {}: {error}", folder.display()));
            Vec::new()
        });
        for path in files {
            let file = path.display();
            match fs::read(&path).map(|bytes| parse_into(&mut records, &bytes)) {
                Ok(None) => {}
                Ok(Some(DamagedLine { number, error })) => damage.push(format!(
                    "{file}, line {number} is not a record of the desk's ({error}); restore or delete that line"
                )),
                Err(error) => damage.push(format!(
                    "cannot read {file}: {error}; ask its marker to let you read it"
                )),
            }
        }
        Self {
            records: current_by_student(records),
            damage,
        }
    }

    /// Puts each comment where its line is in the students' present files. No journal is changed.
    pub fn follow_comments(&mut self, students: &[SubmissionReport], read: &ReadFile<'_>) {
        for student in students {
            for record in self.records.get_mut(&student.id).into_iter().flatten() {
                record.follow_line(student, read);
            }
        }
    }

    pub(super) fn ensure_undamaged(&self) -> Result<()> {
        match self.damage.first() {
            Some(damage) => bail!("{damage}"),
            None => Ok(()),
        }
    }

    pub fn of_student(&self, id: &str) -> &[Record] {
        self.records.get(id).map_or(&[], Vec::as_slice)
    }

    pub(super) fn of_rubric(&self) -> &[Record] {
        self.of_student(RUBRIC)
    }

    pub(super) fn student_ids(&self) -> impl Iterator<Item = &str> {
        let ids = self.records.keys().map(String::as_str);
        ids.filter(|&id| id != RUBRIC)
    }

    /// The file of the marker with this stem.
    pub fn path(root: &Path, stem: &str) -> PathBuf {
        root.join(DESK_FOLDER).join(format!("{stem}{EXTENSION}"))
    }

    /// Adds to the file with this stem. The records are on the disk when it returns.
    pub fn append(root: &Path, stem: &str, records: &[Record]) -> Result<()> {
        let path = Self::path(root, stem);
        append(root, &path, records).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Drops the records that are replaced, repeated or without content.
fn current_by_student(mut records: Vec<Record>) -> HashMap<String, Vec<Record>> {
    let replaced = records.iter().flat_map(|record| &record.replaces);
    let mut skipped: HashSet<String> = replaced.cloned().collect();
    records.retain(|record| record.content.is_some() && skipped.insert(record.id.clone()));
    records.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));

    let mut by_student: HashMap<String, Vec<Record>> = HashMap::new();
    for record in records {
        let id = record.student.as_deref().unwrap_or(RUBRIC).to_owned();
        by_student.entry(id).or_default().push(record);
    }
    by_student
}

fn append(root: &Path, path: &Path, records: &[Record]) -> io::Result<()> {
    let folder = root.join(DESK_FOLDER);
    let is_new = !path.exists();
    if is_new {
        create_folder(root, &folder)?;
    }
    // The file is opened each time, as git and sync tools put a new one in its place.
    let mut file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .mode(mode_of_new_file(root))
        .open(path)?;
    // Some network file systems have no locks. One write of whole lines is safe there too.
    file.lock().or_log("lock the journal");

    let mut lines = Vec::new();
    if ends_within_a_line(&file)? {
        // The empty line tells a write that was cut short from a line that was damaged later.
        lines.extend(b"\n\n");
    }
    for record in records {
        let object = serde_json::to_vec(record)?;
        lines.extend(LINE_START);
        lines.extend(&object[1..]);
        lines.push(b'\n');
    }
    file.write_all(&lines)?;
    file.sync_data()?;
    if is_new {
        for folder in [&folder, root] {
            let synced = File::open(folder).and_then(|folder| folder.sync_all());
            synced.or_log("sync the journal's folder");
        }
    }
    Ok(())
}

/// A journal is as private as `marks.csv`.
fn mode_of_new_file(root: &Path) -> u32 {
    match fs::metadata(root.join(SHEET_NAME)) {
        Ok(sheet) => (sheet.permissions().mode() & 0o666) | 0o600,
        Err(_) => 0o666,
    }
}

fn ends_within_a_line(file: &File) -> io::Result<bool> {
    let Some(offset) = file.metadata()?.len().checked_sub(1) else {
        return Ok(false);
    };
    let mut last = [0];
    file.read_exact_at(&mut last, offset)?;
    Ok(last != *b"\n")
}

fn create_folder(root: &Path, folder: &Path) -> io::Result<()> {
    match fs::create_dir(folder) {
        Ok(()) => {
            // Whoever may add to the assignment folder may add a journal of their own.
            let permissions = fs::metadata(root)?.permissions();
            fs::set_permissions(folder, permissions).or_log("share the journals' folder");
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        Err(error) => return Err(error),
    }
    // This makes git merge two versions of a journal by keeping the lines of both.
    File::create_new(folder.join(".gitattributes"))
        .and_then(|mut file| writeln!(file, "*{EXTENSION} merge=union"))
        .or_log("create the journals' .gitattributes");
    Ok(())
}

/// Adds all of a file's records to `records`, and returns its first damaged line.
fn parse_into(records: &mut Vec<Record>, bytes: &[u8]) -> Option<DamagedLine> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let lines: Vec<&[u8]> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    let mut damaged = None;
    for (index, line) in lines.iter().enumerate() {
        let text = without_padding(line);
        let is_git_marker = GIT_CONFLICT_MARKERS.iter().any(|it| text.starts_with(it));
        if text.is_empty() || is_git_marker {
            continue;
        }
        match serde_json::from_slice(text) {
            Ok(record) => records.push(record),
            Err(_) if damaged.is_some() => {}
            Err(error) if error.is_eof() && was_never_saved(line, &lines[index + 1..]) => {}
            Err(error) => {
                let number = index + 1;
                damaged = Some(DamagedLine { number, error });
            }
        }
    }
    damaged
}

/// A power cut can leave zeros in place of the last bytes.
fn without_padding(line: &[u8]) -> &[u8] {
    let mut text = line.trim_ascii();
    while let [rest @ .., 0] = text {
        text = rest;
    }
    text
}

/// Whether an unfinished line is a write that was cut short, which the desk never called saved.
/// Otherwise it is a saved record that was damaged later.
fn was_never_saved(line: &[u8], later_lines: &[&[u8]]) -> bool {
    if !line.ends_with(b"\n") {
        return true;
    }
    let Some(next) = later_lines.first() else {
        return false;
    };
    if next.trim_ascii().is_empty() {
        return true;
    }
    // 0.2.0 went on in the next line. A cut can fall anywhere, so a line that lacks only its last
    // brace is far more likely to be a slip in an editor.
    let text = without_padding(line);
    let lacks_only_brace = serde_json::from_slice::<Record>(&[text, b"}"].concat()).is_ok();
    if !text.starts_with(LINE_START) && !lacks_only_brace {
        return true;
    }
    // The page sends a record again until it is saved, and a record starts with its id.
    let mut fields = text.split_inclusive(|&byte| byte == b',');
    let id = fields.next().unwrap_or(text);
    later_lines.iter().any(|later| later.starts_with(id))
}
