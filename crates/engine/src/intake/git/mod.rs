//! A student's git repository as a series of attempts.
//!
//! Only its objects and references are read, by a library that knows nothing of settings, hooks or
//! filters, and writes nothing.

mod commits;
mod repository;
mod snapshots;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use model::text::listed;
use model::{AttemptKind, Cause, ReviewCondition, TimeDoubt};

use self::commits::{Commit, CommitGraph};
pub(super) use self::repository::Repository;
pub(super) use self::snapshots::Snapshots;
use super::Upload;
use super::attempt::{Attempt, AttemptFiles, Moment};
use super::item::Content;

impl Upload {
    /// Gives it the commits of the repository in `folder`, if there is one. `subfolder` is the
    /// only part that is graded, and the upload has been narrowed to it.
    pub(super) fn read_repository(&mut self, folder: &Path, subfolder: Option<&str>) {
        let Some(git_folder) = repository::git_folder_in(folder) else {
            return;
        };
        let is_bare = git_folder == folder;
        if let Err(error) = self.add_commits(&git_folder, is_bare, subfolder) {
            let summary = "The repository's history cannot be read, so nothing dates the work";
            self.remark(summary, Some(format!("{error:#}")));
            if is_bare {
                self.set_aside("the repository cannot be read");
            }
        }
    }

    fn add_commits(
        &mut self,
        git_folder: &Path,
        is_bare: bool,
        subfolder: Option<&str>,
    ) -> Result<()> {
        let repository = Arc::new(Repository::open(git_folder)?);
        let Some(head) = repository.head()? else {
            let branches = repository.branches_outside(|_| false)?;
            ensure!(
                branches.is_empty(),
                "no branch is checked out; choose {}",
                listed(branches)
            );
            // Only `.git` is there, unless the student has never committed.
            let beside = git_folder
                .parent()
                .into_iter()
                .flat_map(fs::read_dir)
                .flatten();
            self.is_missing = is_bare || beside.count() == 1;
            if self.is_missing {
                self.set_aside("nothing was handed in");
            } else {
                self.attempts = vec![uncommitted_work()];
            }
            return Ok(());
        };
        let history = CommitGraph::read(&repository, head, subfolder, Timestamp::now())?;
        let checkout = match &self.parts {
            _ if is_bare => None,
            Ok(parts) => parts.first().map(|part| part.content.clone()),
            Err(_) => Some(Content::ZippedFolder(Vec::new())),
        };
        let (snapshots, changed) = Snapshots::open(
            Arc::clone(&repository),
            history.head().tree,
            checkout.as_ref(),
            subfolder,
        )?;
        let other_branches = repository.branches_outside(|id| history.contains(id))?;

        let submodules = listed(snapshots.empty_submodules());
        if !submodules.is_empty() {
            let reason = format!(
                "the clone lacks the submodule {submodules}, which `git submodule update --init` fetches"
            );
            self.doubt = Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason));
        }
        let snapshots = Arc::new(snapshots);
        let mut attempts = attempts_of(&history, &snapshots);
        if is_bare {
            self.parts = snapshots.parts_of(history.head().tree);
        }
        if changed.is_empty() {
            attempts[0].files = AttemptFiles::WithoutLast(0);
        } else {
            attempts.insert(0, uncommitted_work());
            let summary = "The folder has changes that are in no commit";
            self.remark(summary, Some(listed(&changed)));
        }
        self.attempts = attempts;

        if !other_branches.is_empty() {
            let summary = "Commits that are not pulled, or are on other branches, are not graded";
            self.remark(summary, Some(listed(&other_branches)));
        }
        if !history.oddities.is_empty() {
            let summary = "The dates of the commits are implausible";
            self.remark(summary, Some(listed(&history.oddities)));
        }
        Ok(())
    }
}

fn uncommitted_work() -> Attempt {
    Attempt {
        kind: AttemptKind::Uncommitted,
        label: String::new(),
        time: None,
        replaced_at: None,
        doubt: None,
        repeats: Vec::new(),
        files: AttemptFiles::WithoutLast(0),
    }
}

/// The commits that changed the work. That of `HEAD` is first, and the others follow by age.
fn attempts_of(history: &CommitGraph, snapshots: &Arc<Snapshots>) -> Vec<Attempt> {
    let attempt_of = |commit: &Commit| Attempt {
        kind: AttemptKind::Commit,
        label: commit.id.to_string(),
        time: Some(Moment::Exact(commit.time)),
        replaced_at: None,
        doubt: (commit.doubt).or(history.is_shallow.then_some(TimeDoubt::ShallowClone)),
        repeats: Vec::new(),
        files: AttemptFiles::Tree(Arc::clone(snapshots), commit.tree),
    };
    let mut attempts = Vec::new();
    for version in history.versions() {
        // Before the assignment's folder was made, nothing had been handed in.
        if version.commit.tree.is_none() && !attempts.is_empty() {
            continue;
        }
        attempts.push(Attempt {
            replaced_at: version.replaced_at.map(Moment::Exact),
            repeats: version.repeats.iter().map(ToString::to_string).collect(),
            ..attempt_of(version.commit)
        });
    }
    attempts
}
