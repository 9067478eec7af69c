//! `desk/*.jsonl`: what the markers did, a file for each and a record on each line.
//!
//! Lines are only ever added. A record names those that it replaces, which are the ones that its
//! writer had on screen. So the order of lines and files means nothing, a copy of a file is
//! harmless, and what two people wrote without seeing each other stands side by side.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use engine::assignment::DESK_FOLDER;
use jiff::Timestamp;
use model::{Cause, Comment, Points};
use serde::{Deserialize, Serialize};

use super::sheet::SHEET_NAME;

const ENDING: &str = ".jsonl";
/// How a line starts whose writer would have left an empty line after cutting it. 0.2.0 wrote
/// neither this space nor that line.
const OPENING: &[u8] = b"{ ";
const GIT_MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub id: String,
    #[serde(default)]
    pub by: String,
    #[serde(default)]
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
    /// The student's id, unless it is about the rubric.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub student: Option<String>,
    /// The digest of the upload that the marker saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<String>,
    /// Null only takes back what it replaces.
    #[serde(deserialize_with = "Option::deserialize")]
    pub says: Option<Says>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Says {
    Item(Item),
    Part(PartMarks),
    Comment(Comment),
    Review(Settlement),
}

/// A rubric item that was made or changed at the desk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub key: String,
    /// The name of its `[[manual]]`.
    pub part: String,
    pub text: String,
    pub points: Points,
    /// What `autograde.toml` gave it then. Points that are typed there later win.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points_in_settings: Option<Points>,
}

/// All that one student has in one `[[manual]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartMarks {
    pub part: String,
    /// The items' keys.
    pub items: Vec<String>,
    pub adjust: Points,
    /// What the part was worth when its mark was typed, which `adjust` is counted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed_out_of: Option<Points>,
    pub done: bool,
    /// The mark in `marks.csv` that the marker saw and decided against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrules: Option<Points>,
}

/// Ends a review, as proposed unless it has a score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub cause: Cause,
    /// The further causes that it settles. Records of 0.2.0 lack the list, and settle the whole
    /// review that begins with `cause`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub also: Option<Vec<Cause>>,
    pub score: Option<Points>,
    pub reason: Option<String>,
    /// For new work: the records and typed values that the marker saw, and kept for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirms: Vec<String>,
}

impl Settlement {
    /// Which of a review's `causes` it settles. A marker's own score settles all.
    pub(super) fn settled_of(&self, causes: &[Cause]) -> Vec<Cause> {
        match &self.also {
            _ if self.score.is_some() => causes.to_vec(),
            Some(also) => [&[self.cause], &also[..]].concat(),
            None if causes.first() == Some(&self.cause) => causes.to_vec(),
            None => vec![self.cause],
        }
    }
}

/// The records that nothing has replaced, oldest first.
#[derive(Debug, Default)]
pub struct Journal {
    /// Under their student's id, and the rubric's under the empty one.
    standing: HashMap<String, Vec<Record>>,
    /// What could not be read, with the fix.
    pub damage: Vec<String>,
}

impl Journal {
    pub fn files(root: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(root.join(DESK_FOLDER)) {
            Err(it) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&it.kind()) => {
                return Ok(Vec::new());
            }
            entries => entries?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            // Sync tools add words to a copy's name, before or after its ending.
            if name.contains(ENDING) && !name.starts_with('.') {
                files.push(entry.path());
            }
        }
        files.sort();
        Ok(files)
    }

    pub fn read(root: &Path) -> Self {
        let (mut records, mut damage) = (Vec::new(), Vec::new());
        let files = Self::files(root).unwrap_or_else(|error| {
            let folder = root.join(DESK_FOLDER);
            damage.push(format!("cannot read {}: {error}", folder.display()));
            Vec::new()
        });
        for path in files {
            let shown = path.display();
            match fs::read(&path) {
                Ok(bytes) => damage.extend(parse(&bytes, &mut records).map(|(line, error)| {
                    format!("{shown}, line {line} is not a record of the desk's ({error}); restore or delete that line")
                })),
                Err(error) => damage.push(format!(
                    "cannot read {shown}: {error}; ask its marker to let you read it"
                )),
            }
        }
        let replaced = records.iter().flat_map(|it| it.replaces.iter().cloned());
        let mut gone: HashSet<String> = replaced.collect();
        records.retain(|it| it.says.is_some() && gone.insert(it.id.clone()));
        records.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        let mut standing = HashMap::<_, Vec<_>>::new();
        for record in records {
            let student = record.student.clone().unwrap_or_default();
            standing.entry(student).or_default().push(record);
        }
        Self { standing, damage }
    }

    /// Fails rather than give grades without some of the marks.
    pub fn check(&self) -> Result<()> {
        match self.damage.first() {
            Some(damage) => bail!("{damage}"),
            None => Ok(()),
        }
    }

    pub fn of_student(&self, id: &str) -> &[Record] {
        self.standing.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn of_rubric(&self) -> &[Record] {
        self.of_student("")
    }

    pub(super) fn by_student(&self) -> BTreeMap<&str, &[Record]> {
        let all = self.standing.iter().filter(|it| !it.0.is_empty());
        all.map(|(id, records)| (id.as_str(), &records[..]))
            .collect()
    }

    pub fn path(root: &Path, stem: &str) -> PathBuf {
        root.join(DESK_FOLDER).join(format!("{stem}{ENDING}"))
    }

    /// Adds to the file with this stem. The records are on the disk when it returns.
    pub fn append(root: &Path, stem: &str, records: &[Record]) -> Result<()> {
        let folder = root.join(DESK_FOLDER);
        let path = Self::path(root, stem);
        let append = || -> io::Result<()> {
            let is_new = !path.exists();
            if is_new {
                start_folder(root, &folder)?;
            }
            let sheet = fs::metadata(root.join(SHEET_NAME));
            let mode = sheet.map_or(0o666, |it| it.permissions().mode() & 0o666 | 0o600);
            // Opened each time, as git and sync tools put a new file in its place.
            let mut options = File::options();
            options.read(true).append(true).create(true).mode(mode);
            let mut file = options.open(&path)?;
            // Some network file systems have no locks. One write of whole lines is safe there too.
            let _ = file.lock();
            let mut last = *b"\n";
            if let Some(end) = file.metadata()?.len().checked_sub(1) {
                file.read_exact_at(&mut last, end)?;
            }
            let mut lines = Vec::new();
            if last != *b"\n" {
                // The empty line tells a write that was cut short from a line that was damaged later.
                lines.extend(b"\n\n");
            }
            for record in records {
                let object = serde_json::to_vec(record)?;
                lines.extend(OPENING);
                lines.extend(&object[1..]);
                lines.push(b'\n');
            }
            file.write_all(&lines)?;
            file.sync_data()?;
            for folder in [&folder, root].into_iter().filter(|_| is_new) {
                let _ = File::open(folder).and_then(|it| it.sync_all());
            }
            Ok(())
        };
        append().with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Whoever may add to the assignment folder may add a file of their own to this one.
fn start_folder(root: &Path, folder: &Path) -> io::Result<()> {
    match fs::create_dir(folder) {
        Ok(()) => drop(fs::set_permissions(
            folder,
            fs::metadata(root)?.permissions(),
        )),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        Err(error) => return Err(error),
    }
    // With it, git joins two versions of one file by keeping the lines of both.
    let _ = File::create_new(folder.join(".gitattributes"))
        .and_then(|mut it| writeln!(it, "*{ENDING} merge=union"));
    Ok(())
}

/// Returns the first line that is damaged.
fn parse(bytes: &[u8], records: &mut Vec<Record>) -> Option<(usize, serde_json::Error)> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let lines = Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n'));
    let mut damage = None;
    for (index, line) in lines.iter().enumerate() {
        // A power cut can leave zeros in place of the last bytes.
        let mut text = line.trim_ascii();
        while let [rest @ .., 0] = text {
            text = rest;
        }
        if text.is_empty() || GIT_MARKERS.iter().any(|marker| text.starts_with(marker)) {
            continue;
        }
        match serde_json::from_slice(text) {
            Ok(record) => records.push(record),
            Err(error)
                if damage.is_some() || error.is_eof() && is_cut_write(text, &lines[index..]) => {}
            Err(error) => damage = Some((index + 1, error)),
        }
    }
    damage
}

/// Whether an unfinished record, on the first of `lines`, is one that the desk never called saved.
fn is_cut_write(text: &[u8], lines: &[&[u8]]) -> bool {
    let is_at_the_end = !lines[0].ends_with(b"\n");
    let is_closed = lines
        .get(1)
        .is_some_and(|next| next.trim_ascii().is_empty());
    // The id comes first, and the page sends a record until it is saved.
    let id = text
        .split_inclusive(|&byte| byte == b',')
        .next()
        .unwrap_or(text);
    if is_at_the_end || is_closed {
        return true;
    }
    // 0.2.0 went on in the next line. A cut can fall anywhere, so one just before the last brace is
    // far likelier a slip in an editor.
    let lacks_only_brace = serde_json::from_slice::<Record>(&[text, b"}"].concat()).is_ok();
    let is_old_cut = !text.starts_with(OPENING) && lines.len() > 1 && !lacks_only_brace;
    is_old_cut || lines[1..].iter().any(|later| later.starts_with(id))
}
