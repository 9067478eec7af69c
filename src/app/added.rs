//! Work that `--add` puts into a class. It is graded from a copy in `added-work/`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use engine::assignment::Assignment;
use engine::intake::{Class, Upload};
use lms::{Lms, Worksheet};
use model::text::{folded, listed, natural_order, shown};
use model::{Added, SubmissionReport};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::history::{ADDED_FOLDER, Addition, Before};
use super::last_report::LastReport;

pub struct WorkAdder<'a> {
    pub class: Class,
    pub assignment: &'a Assignment,
    pub worksheet: Option<&'a Worksheet>,
    pub last: Option<&'a LastReport>,
    /// Reads a copy as a class.
    pub read: &'a dyn Fn(&Path) -> Result<Class>,
    /// By id, what the download itself has for each student with added work.
    pub downloaded: BTreeMap<String, Option<Upload>>,
    /// By id, the digests of their added work.
    pub added: BTreeMap<String, Vec<String>>,
    /// By id, the note on their added work.
    pub notes: BTreeMap<String, String>,
}

impl<'a> WorkAdder<'a> {
    pub fn new(
        class: Class,
        assignment: &'a Assignment,
        worksheet: Option<&'a Worksheet>,
        last: Option<&'a LastReport>,
        read: &'a dyn Fn(&Path) -> Result<Class>,
    ) -> Self {
        Self {
            class,
            assignment,
            worksheet,
            last,
            read,
            downloaded: BTreeMap::new(),
            added: BTreeMap::new(),
            notes: BTreeMap::new(),
        }
    }

    /// Puts its work into the class, unless its copy has been deleted.
    pub fn apply(&mut self, addition: &Addition) -> Result<()> {
        if !addition.copy.exists() {
            return Ok(());
        }
        let place = shown(addition.copy.parent().unwrap_or(&addition.copy));
        let uploads = match (&addition.owner, addition.students.keys().next()) {
            (Some(name), Some(id)) => vec![self.by_hand(&addition.copy, id, name)?],
            _ => self.part_of_download(&addition.copy).with_context(|| {
                format!("{place} is from another LMS than the class, or damaged; delete it")
            })?,
        };
        for mut upload in uploads {
            let Some(before) = addition.students.get(&upload.id) else {
                continue;
            };
            let (id, who) = (upload.id.clone(), known(&upload).who());
            let downloaded = self.downloaded(&id).cloned();
            let is_stored = |digest: &str| before.work.as_deref() == Some(digest);
            let digest = (downloaded.as_ref()).map(|work| work.digest_as_stored(is_stored));
            let added = self.added.entry(id.clone()).or_default();
            let own = upload.digest();
            let has_rival = added
                .iter()
                .any(|it| *it != own && !before.added.contains(it));
            added.push(own);
            let note = if has_rival {
                upload.set_aside(
                    "two people have added different work, so it is not clear which counts",
                );
                format!(
                    "{who} has work in {place}, and other work that was added apart from it; delete one of the folders, or repeat the --add that counts"
                )
            } else if digest == Some(upload.digest()) {
                upload = downloaded.clone().unwrap_or(upload);
                format!(
                    "The download now has the work of {who} that was added; {place} can be deleted"
                )
            } else if digest.is_some() && digest != before.work {
                upload.set_aside("the download has new work, and other work was added before, so it is not clear which counts");
                format!(
                    "{who} has new work in the download and added work in {place}; delete that folder to grade the download's, or repeat the --add"
                )
            } else {
                upload.set_added(match addition.owner {
                    Some(_) => Added::ByHand,
                    None => Added::Download {
                        outdated_time: before.time,
                    },
                });
                format!("The work of {who} was added with --add; to undo that, delete {place}")
            };
            self.notes.insert(id.clone(), note);
            self.class.uploads.retain(|it| it.id != id);
            self.class.uploads.push(upload);
            self.downloaded.insert(id, downloaded);
        }
        Ok(())
    }

    /// Copies `path` below `home`, and says whose work it is: that of `owner`, of the students in
    /// a part of a download (just those of `only`), or of whom it is named after. Gives nothing
    /// where the class has that very work. The copy goes with its folder, unless that is kept.
    pub fn copy(
        &self,
        path: &Path,
        owner: Option<&str>,
        only: &[String],
        home: &Path,
    ) -> Result<Option<(Addition, TempDir)>> {
        let named_after = Upload::from_path(path)?.id;
        let (copy, folder) = copy_into(path, &home.join(ADDED_FOLDER), self.assignment)?;
        let part = owner.is_none().then(|| self.part_of_download(&copy));
        // Only names tell a part of a plain class from one student's folder.
        let is_known = |name: &str| {
            !matches!(
                find_student(
                    name,
                    &self.class.uploads,
                    &lms::PLAIN_FOLDER,
                    self.worksheet
                ),
                Ok(None)
            )
        };
        let part = part.flatten().filter(|part| {
            !self.class.lms.is_plain_folder()
                || !is_known(&named_after) && part.iter().any(|it| is_known(&it.id))
        });
        let (mut uploads, name) = match part {
            Some(mut part) => {
                let ids = only
                    .iter()
                    .map(|it| find_student(it, &part, self.class.lms, self.worksheet));
                let ids = Vec::from_iter(ids.collect::<Result<Vec<_>>>()?.into_iter().flatten());
                part.retain(|it| only.is_empty() || ids.iter().any(|(id, _)| *id == it.id));
                (part, None)
            }
            None => {
                let (id, name) = self.owner(owner.unwrap_or(&named_after), owner.is_some())?;
                (vec![self.by_hand(&copy, &id, &name)?], Some(name))
            }
        };
        uploads.retain(|new| self.present(&new.id).map(Upload::digest) != Some(new.digest()));
        let students = uploads.iter().map(|it| (it.id.clone(), self.before(it)));
        let addition = Addition {
            copy,
            owner: name,
            students: students.collect(),
        };
        Ok((!uploads.is_empty()).then_some((addition, folder)))
    }

    pub fn into_class(mut self) -> Class {
        let uploads = &mut self.class.uploads;
        if !self.notes.is_empty() {
            uploads
                .sort_by(|a, b| natural_order(&a.name, &b.name).then(natural_order(&a.id, &b.id)));
        }
        self.class.notes.extend(self.notes.into_values());
        self.class
    }

    fn present(&self, id: &str) -> Option<&Upload> {
        self.class.uploads.iter().find(|it| it.id == id)
    }

    fn downloaded(&self, id: &str) -> Option<&Upload> {
        (self.downloaded.get(id)).map_or_else(|| self.present(id), Option::as_ref)
    }

    fn before(&self, new: &Upload) -> Before {
        let row = self.last.and_then(|it| it.row(&new.id));
        let row = row.filter(|it| {
            it.upload_digest
                .as_ref()
                .is_some_and(|it| *it != new.digest())
        });
        let time = row.and_then(|it| it.mark.as_ref()?.submitted_at);
        let deadline = self.assignment.deadline.as_ref();
        let still_outdated = match self.present(&new.id).and_then(|it| it.origin.added) {
            Some(Added::Download { outdated_time }) => outdated_time,
            _ => None,
        };
        Before {
            work: self.downloaded(&new.id).map(Upload::digest),
            time: (time.zip(deadline))
                .map(|(time, deadline)| deadline.time_zone.to_datetime(time))
                .or(still_outdated),
            added: self.added.get(&new.id).cloned().unwrap_or_default(),
        }
    }

    /// The students of a download from the class's LMS, or of one entry of such a download.
    fn part_of_download(&self, copy: &Path) -> Option<Vec<Upload>> {
        let lms = self.class.lms;
        let around = copy.parent().filter(|_| !lms.is_plain_folder());
        let mut parts = (around.into_iter().chain([copy])).flat_map(self.read);
        let mut uploads = parts.find(|it| it.lms == lms)?.uploads;
        // A part alone may not show which number is the student's.
        if let Some(id_in_class) = lms.download.id_in_class {
            let class = self.class.uploads.iter();
            let class: Vec<_> = class.map(|other| (&*other.id, &other.origin)).collect();
            for upload in &mut uploads {
                if let Some(id) = id_in_class(&upload.origin, &class) {
                    upload.id = id;
                }
            }
        }
        Some(uploads)
    }

    fn by_hand(&self, copy: &Path, id: &str, name: &str) -> Result<Upload> {
        let mut upload = Upload::from_path(copy)?;
        (upload.id, upload.name) = (id.to_owned(), name.to_owned());
        if let Some(present) = self.present(id) {
            upload.name.clone_from(&present.name);
            upload.origin.clone_from(&present.origin);
        }
        (upload.origin.submitted_at, upload.origin.flagged_late) = (None, false);
        Ok(upload)
    }

    /// An id and a name. A file's name, unlike what the TA `is_stated`, makes no new student in
    /// an LMS's class.
    fn owner(&self, typed: &str, is_stated: bool) -> Result<(String, String)> {
        let Class { lms, uploads, .. } = &self.class;
        let is_plain = lms.is_plain_folder();
        match find_student(typed, uploads, lms, self.worksheet)? {
            Some(found) if !is_plain || self.present(&found.0).is_some() => Ok(found),
            Some(_) => Ok((typed.to_owned(), typed.to_owned())),
            None if self.worksheet.is_none() && (is_stated || is_plain) && !typed.is_empty() => {
                Ok((typed.to_owned(), typed.to_owned()))
            }
            None if is_stated => {
                bail!(
                    "{typed:?} is neither in the class nor on the worksheet; give --as an id or a name from there"
                )
            }
            None => bail!("no student is called {typed:?}; say whose work it is with --as STUDENT"),
        }
    }
}

fn known(upload: &Upload) -> SubmissionReport {
    SubmissionReport {
        id: upload.id.clone(),
        name: upload.name.clone(),
        origin: upload.origin.clone(),
        ..SubmissionReport::default()
    }
}

/// The id and name of whom the TA means: somebody with an upload, or else on the worksheet.
pub fn find_student(
    typed: &str,
    uploads: &[Upload],
    lms: &Lms,
    worksheet: Option<&Worksheet>,
) -> Result<Option<(String, String)>> {
    let students = Vec::from_iter(uploads.iter().map(known));
    let key = folded(typed);
    let fits = |it: &&SubmissionReport| match key.strip_prefix("id:") {
        Some(id) => folded(&it.id) == id,
        None => {
            ([&it.id, &it.name].into_iter().chain(&it.origin.aliases)).any(|it| folded(it) == key)
        }
    };
    let mut found = Vec::from_iter(students.iter().filter(fits).cloned());
    // A namesake who has handed in nothing may be the one who is meant.
    for listed in worksheet.map_or(Vec::new(), |it| it.find(typed, lms, &students)) {
        if found.iter().all(|it| it.id != listed.id) {
            found.push(listed);
        }
    }
    ensure!(
        found.len() <= 1,
        "{typed:?} fits several students: {}; name one as id:ID",
        listed(found.iter().map(SubmissionReport::who))
    );
    Ok(found.pop().map(|it| (it.id, it.name)))
}

/// Gives the copy, and the new folder below `parent` that holds it. Links stay links.
fn copy_into(path: &Path, parent: &Path, assignment: &Assignment) -> Result<(PathBuf, TempDir)> {
    let source = path.canonicalize()?;
    ensure!(
        !parent.starts_with(&source) && !assignment.root.starts_with(&source),
        "it holds the assignment; name the student's own file or folder"
    );
    let name = path.file_name().or(source.file_name()).unwrap_or_default();
    let name = name.to_string_lossy();
    let words = name.split(|c: char| !c.is_alphanumeric()).take(2);
    let prefix = String::from_iter(Vec::from_iter(words).join("-").chars().take(40)) + "-";
    let copy_all = || -> Result<_> {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new()
            .prefix(&prefix)
            .tempdir_in(parent)?;
        let copy = folder.path().join(&*name);
        // Late work is often kept in `submissions/`, which is private itself.
        let is_own = |path: &Path| assignment.is_private(&source) || !assignment.is_private(path);
        let entries = WalkDir::new(&source).into_iter();
        for entry in entries.filter_entry(|it| is_own(it.path()) && !it.path().ends_with(".git")) {
            let entry = entry?;
            let target = PathBuf::from_iter(copy.iter().chain(entry.path().strip_prefix(&source)?));
            if entry.file_type().is_dir() {
                fs::create_dir(target)?;
            } else if entry.file_type().is_symlink() {
                symlink(fs::read_link(entry.path())?, target)?;
            } else if entry.file_type().is_file() {
                fs::copy(entry.path(), &target)?;
                File::open(target)?.sync_all()?;
            }
        }
        Ok((copy, folder))
    };
    copy_all().with_context(|| format!("cannot copy it into {}", shown(parent)))
}
