//! Makes `pulled/` like the LMS.
//!
//! New files gather in `.incoming/`, where an interrupted pull finds them again. Only whole
//! attempts move into place, and the manifest cannot be read while they do. Files that the LMS no
//! longer has move to `.earlier/`, as it may be their only copy.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use model::log::OrLog;
use model::storage::{Durability, folder_of};
use model::text::shown;

use super::class::{Attempt, Due, Work};
use super::folder::{write_file, write_json};
use super::http::unless_outage;
use super::names::safe_paths;
use super::{Connection, PulledFolder, in_parallel};
use crate::pulled::{MANIFEST, PulledAttempt, PulledClass, PulledSubmission};

const INCOMING: &str = ".incoming";
const EARLIER: &str = ".earlier";
/// Takes the manifest's place. Whoever reads it fails, and quotes these words.
const UNFINISHED: &str = "The last pull did not finish. Run `autograde pull` again.";
const HAS_LEFT: &str = "No longer in the LMS's class, and graded as last pulled";

/// A pull that knows what to fetch.
pub struct Pull<'a> {
    connection: &'a Connection,
    folder: PulledFolder,
    works: Vec<Work>,
}

/// What a pull has done.
#[derive(Default)]
pub struct Pulled {
    pub title: String,
    pub folder: PathBuf,
    /// The number of students or groups, and of those with work.
    pub total: usize,
    pub with_work: usize,
    /// Whose work was fetched.
    pub fetched: Vec<String>,
    /// Who has left, or has taken work back.
    pub notes: Vec<String>,
    /// Whose work could not be fetched, and why.
    pub failures: Vec<String>,
}

impl Connection {
    /// The class in the order of the names, after a check of what becomes a folder's name.
    pub(super) fn class(&self) -> Result<Vec<Work>> {
        let mut works = self.client.class()?;
        works.sort_by(|a, b| (&a.name, &a.id).cmp(&(&b.name, &b.id)));
        let mut ids = HashSet::new();
        for work in &works {
            let in_order = work.attempts.is_sorted_by(|a, b| a.number < b.number);
            ensure!(
                ids.insert(&work.id) && in_order,
                "the LMS listed the work of {} twice, as the class changed meanwhile; try again",
                work.who()
            );
        }
        ensure!(
            !works.is_empty(),
            "the LMS shows no students in this assignment; use the token of somebody who may grade all of it"
        );
        Ok(works)
    }
}

impl<'a> Pull<'a> {
    /// `root` is the assignment folder.
    pub fn begin(connection: &'a Connection, root: &Path) -> Result<Self> {
        let works = connection.class()?;
        let folder = PulledFolder::open(root, connection)?;
        let manifest = folder.path.join(MANIFEST);
        if !manifest.exists() {
            write_json(&manifest, &UNFINISHED)?;
        }
        Ok(Self {
            connection,
            folder,
            works,
        })
    }

    /// How many students or groups have files to fetch.
    pub fn size(&self) -> usize {
        let works = self.works.iter();
        works.filter(|work| !self.lacking(work).is_empty()).count()
    }

    /// Calls `advance` for each of [`Self::size`].
    pub fn finish(mut self, advance: &(dyn Fn() + Sync)) -> Result<Pulled> {
        let fetched = in_parallel(&self.works, |work| {
            let lacking = self.lacking(work);
            let fetched = lacking.iter().try_for_each(|it| self.fetch(work, it));
            if !lacking.is_empty() {
                advance();
            }
            unless_outage(fetched)
        })?;

        let manifest = self.folder.path.join(MANIFEST);
        write_json(&manifest, &UNFINISHED)?;
        let due = self.connection.assignment.due;
        let mut pulled = Pulled {
            title: self.connection.assignment.title.clone(),
            folder: self.folder.path.clone(),
            total: self.works.len(),
            ..Pulled::default()
        };
        let mut submissions = Vec::new();
        let mut stamps = BTreeMap::new();
        for (mut work, fetched) in std::mem::take(&mut self.works).into_iter().zip(fetched) {
            pulled.with_work += usize::from(!work.attempts.is_empty());
            stamps.insert(work.id.clone(), work.stamp(due));
            match fetched {
                Ok(()) => self.move_into_place(&work, &mut pulled)?,
                Err(why) => {
                    pulled.failures.push(format!("{}: {why}", work.who()));
                    self.leave_for_review(&mut work)?;
                }
            }
            submissions.push(manifest_entry(&work, due));
        }

        let state = &mut self.folder.state;
        let earlier = std::mem::take(&mut state.class.submissions);
        keep_those_who_left(earlier, &mut submissions, &mut pulled.notes);
        state.class = PulledClass { due, submissions };
        state.works = stamps;
        self.folder.save_state()?;
        write_json(&manifest, &self.folder.state.class)?;
        let incoming = self.folder.path.join(INCOMING);
        if pulled.failures.is_empty() && incoming.exists() {
            fs::remove_dir_all(incoming).or_log("remove what was not needed");
        }
        Ok(pulled)
    }

    fn place(&self, work: &Work, number: u32) -> PathBuf {
        self.folder.path.join(&work.id).join(number.to_string())
    }

    fn incoming(&self, work: &Work, attempt: &Attempt) -> PathBuf {
        let name = format!("{}-{}-{}", work.id, attempt.number, attempt.files_stamp());
        self.folder.path.join(INCOMING).join(name)
    }

    /// The attempts whose files are not in their place.
    fn lacking<'w>(&self, work: &'w Work) -> Vec<&'w Attempt> {
        let stamps = self.folder.state.files.get(&work.id);
        let is_there = |attempt: &Attempt| {
            let place = self.place(work, attempt.number);
            stamps.and_then(|stamps| stamps.get(&attempt.number)) == Some(&attempt.files_stamp())
                && place.is_dir()
                && paths_of(attempt).iter().all(|it| place.join(it).is_file())
        };
        work.attempts.iter().filter(|it| !is_there(it)).collect()
    }

    fn fetch(&self, work: &Work, attempt: &Attempt) -> Result<()> {
        let folder = self.incoming(work, attempt);
        make_folder(&folder)?;
        for (file, path) in attempt.files.iter().zip(paths_of(attempt)) {
            let target = folder.join(&path);
            if fs::metadata(&target).is_ok_and(|found| found.len() == file.size) {
                continue;
            }
            let content = self.connection.client.download(file);
            let content = content.with_context(|| format!("cannot fetch {}", path.display()))?;
            // A temporary name within the attempt would be graded after a crash.
            let whole = folder.with_extension("whole");
            write_file(&whole, &content, Durability::PowerCut)?;
            rename(&whole, &target)?;
        }
        Ok(())
    }

    fn move_into_place(&mut self, work: &Work, pulled: &mut Pulled) -> Result<()> {
        let lacking = self.lacking(work);
        for attempt in &lacking {
            self.retire(work, attempt.number)?;
            let place = self.place(work, attempt.number);
            rename(&self.incoming(work, attempt), &place)?;
        }
        if !lacking.is_empty() {
            pulled.fetched.push(work.who());
        }

        let attempts = work.attempts.iter();
        let stamps: BTreeMap<_, _> = attempts.map(|it| (it.number, it.files_stamp())).collect();
        let files = &mut self.folder.state.files;
        let old = files.insert(work.id.clone(), stamps.clone());
        for number in old.unwrap_or_default().into_keys() {
            if !stamps.contains_key(&number)
                && let Some(kept) = self.retire(work, number)?
            {
                pulled.notes.push(format!(
                    "Attempt {number} of {} no longer counts in the LMS; its files are in {}",
                    work.who(),
                    shown(&kept)
                ));
            }
        }
        Ok(())
    }

    /// Leaves it one attempt with no files, so that no other attempt is graded in its place.
    fn leave_for_review(&mut self, work: &mut Work) -> Result<()> {
        let old = self.folder.state.files.remove(&work.id).unwrap_or_default();
        let numbers = work.attempts.iter().map(|attempt| attempt.number);
        for number in numbers.chain(old.into_keys()) {
            self.retire(work, number)?;
        }
        work.attempts = Vec::from_iter(work.attempts.pop().map(|last| Attempt {
            files: Vec::new(),
            typed: vec!["work that `pull` could not fetch".to_owned()],
            ..last
        }));
        Ok(())
    }

    /// Moves an attempt's folder, if there is one, to `.earlier/`, and returns its new path.
    fn retire(&self, work: &Work, number: u32) -> Result<Option<PathBuf>> {
        let place = self.place(work, number);
        if !place.exists() {
            return Ok(None);
        }
        let earlier = self.folder.path.join(EARLIER).join(&work.id);
        let mut names = (1_u32..).map(|version| earlier.join(format!("{number}.{version}")));
        let kept = names.find(|path| !path.exists()).unwrap_or_default();
        rename(&place, &kept)?;
        Ok(Some(kept))
    }
}

fn paths_of(attempt: &Attempt) -> Vec<PathBuf> {
    safe_paths(attempt.files.iter().map(|file| file.path.as_str()))
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make {}", shown(path)))
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    make_folder(folder_of(to))?;
    fs::rename(from, to).with_context(|| format!("cannot write {}", shown(to)))
}

fn manifest_entry(work: &Work, class_due: Option<jiff::Timestamp>) -> PulledSubmission {
    let mut remarks = work.remarks.clone();
    let dues = work.students.iter().map(|student| student.due);
    let dues: Vec<_> = dues.filter(|&due| due != Due::Unknown).collect();
    if dues.iter().any(|&due| due != dues[0]) {
        remarks.push("The members have different due dates, and the latest counts".to_owned());
    }
    let attempts = work.attempts.iter().map(|attempt| PulledAttempt {
        number: attempt.number,
        at: attempt.at,
        typed: attempt.typed.clone(),
    });
    let students = work.students.iter();
    PulledSubmission {
        id: work.id.clone(),
        name: work.name.clone(),
        members: students.filter_map(|it| it.member.clone()).collect(),
        attempts: attempts.collect(),
        own_due: work.own_due(class_due),
        remarks,
    }
}

/// Their work and their marks stay in the class, and `push` passes over them.
fn keep_those_who_left(
    earlier: Vec<PulledSubmission>,
    submissions: &mut Vec<PulledSubmission>,
    notes: &mut Vec<String>,
) {
    let present: HashSet<_> = submissions.iter().map(|it| it.id.clone()).collect();
    for mut old in earlier {
        if present.contains(&old.id) || old.attempts.is_empty() {
            continue;
        }
        if !old.remarks.iter().any(|remark| remark == HAS_LEFT) {
            notes.push(format!(
                "{} ({}) is no longer in the LMS's class; their work stays here",
                old.name, old.id
            ));
            old.remarks.push(HAS_LEFT.to_owned());
        }
        submissions.push(old);
    }
}
