//! The commits that lead to `HEAD`, and when each was made.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use gix_hash::ObjectId;
use gix_object::{Exists, FindExt};
use jiff::{SignedDuration, Timestamp};
use model::text::folded;
use model::{SHORT_COMMIT_ID, TimeDoubt};

use super::repository::{Objects, Repository};

const MAX_COMMITS: usize = 100_000;
/// Two computers' clocks may differ by this much without anybody's doing.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(10);

pub(super) struct Commit {
    pub id: ObjectId,
    /// The part that is graded. It is `None` if the commit lacks the assignment's folder.
    pub tree: Option<ObjectId>,
    /// The committer's date, but never before that of a parent.
    pub time: Timestamp,
    pub doubt: Option<TimeDoubt>,
    /// The committer's date as it stands.
    stated_time: Timestamp,
    authored: Timestamp,
    parents: Vec<ObjectId>,
}

pub(super) struct CommitGraph {
    /// Each comes after its parents, so `HEAD` is last.
    commits: Vec<Commit>,
    positions: HashMap<ObjectId, usize>,
    pub is_shallow: bool,
    /// What is implausible about the dates, in words.
    pub oddities: Vec<String>,
}

/// A commit that changed the work.
pub(super) struct Version<'h> {
    pub commit: &'h Commit,
    /// The time of the first commit that changed it again.
    pub replaced_at: Option<Timestamp>,
    /// The later commits that left it as it was.
    pub repeats: Vec<ObjectId>,
}

impl CommitGraph {
    pub fn read(
        repository: &Repository,
        head: ObjectId,
        subfolder: Option<&str>,
        now: Timestamp,
    ) -> Result<Self> {
        let objects = repository.objects();
        let mut history = Self {
            commits: Vec::new(),
            positions: HashMap::new(),
            is_shallow: repository.is_shallow(),
            oddities: Vec::new(),
        };
        // Each commit here is a parent of the one before it.
        let mut path = vec![history.commit(&objects, head, subfolder)?];
        while let Some(commit) = path.pop() {
            ensure!(
                history.commits.len() + path.len() < MAX_COMMITS,
                "it has over {MAX_COMMITS} commits"
            );
            match commit.parents.iter().find(|id| !history.contains(id)) {
                Some(&parent) => {
                    path.extend([commit, history.commit(&objects, parent, subfolder)?]);
                }
                None => history.add(commit, now),
            }
        }
        Ok(history)
    }

    fn commit(&self, objects: &Objects, id: ObjectId, subfolder: Option<&str>) -> Result<Commit> {
        let mut buffer = Vec::new();
        let commit = objects.find_commit(&id, &mut buffer)?;
        let timestamp = |seconds| {
            Timestamp::from_second(seconds).with_context(|| format!("{id} has an impossible date"))
        };
        let time = timestamp(commit.committer()?.seconds())?;
        let mut parents = Vec::new();
        for parent in commit.parents() {
            if !self.is_shallow || objects.exists(&parent)? {
                parents.push(parent);
            }
        }
        Ok(Commit {
            id,
            tree: subtree(objects, commit.tree(), subfolder)?,
            time,
            doubt: None,
            stated_time: time,
            authored: timestamp(commit.author()?.seconds())?,
            parents,
        })
    }

    /// Its parents have been added.
    fn add(&mut self, mut commit: Commit, now: Timestamp) {
        let is_before = |a: Timestamp, b: Timestamp| b.duration_since(a) > CLOCK_SKEW;
        let (stated, mut oddity) = (commit.stated_time, None);
        if is_before(now, stated) {
            oddity = Some("is dated in the future");
        } else if is_before(stated, commit.authored) {
            oddity = Some("is dated before its author wrote it");
        }
        for parent in &commit.parents {
            let parent = &self.commits[self.positions[parent]];
            if is_before(stated, parent.stated_time) {
                oddity = Some("is dated before its parent");
            }
            commit.time = commit.time.max(parent.time);
        }
        if is_before(stated, commit.time) || is_before(now, commit.time) {
            commit.doubt = Some(TimeDoubt::ImplausibleDate);
        }
        if let Some(oddity) = oddity {
            let id = commit.id.to_hex_with_len(SHORT_COMMIT_ID);
            self.oddities.push(format!("{id} {oddity}"));
        }
        self.positions.insert(commit.id, self.commits.len());
        self.commits.push(commit);
    }

    pub fn contains(&self, id: &ObjectId) -> bool {
        self.positions.contains_key(id)
    }

    pub fn head(&self) -> &Commit {
        &self.commits[self.commits.len() - 1]
    }

    /// That of `HEAD` is first, and the others follow by age.
    pub fn versions(&self) -> Vec<Version<'_>> {
        let mut versions: Vec<Version> = Vec::new();
        // For each commit, the index of the version that it has.
        let mut indices: Vec<usize> = Vec::new();
        for commit in &self.commits {
            let parents = commit.parents.iter();
            let inherited: Vec<usize> = parents.map(|id| indices[self.positions[id]]).collect();
            let unchanged = (inherited.iter().copied())
                .filter(|&index| versions[index].commit.tree == commit.tree)
                .min_by_key(|&index| versions[index].commit.time);
            match unchanged {
                Some(index) => versions[index].repeats.push(commit.id),
                None => versions.push(Version {
                    commit,
                    replaced_at: None,
                    repeats: Vec::new(),
                }),
            }
            let own = unchanged.unwrap_or(versions.len() - 1);
            for index in inherited.into_iter().filter(|&index| index != own) {
                let replaced_at = versions[index].replaced_at.get_or_insert(commit.time);
                *replaced_at = commit.time.min(*replaced_at);
            }
            indices.push(own);
        }
        let mut head = versions.remove(indices[indices.len() - 1]);
        head.replaced_at = None;
        versions.sort_by_key(|version| version.commit.time);
        versions.push(head);
        versions.reverse();
        versions
    }
}

/// Students may spell the folder in another letter case.
fn subtree(objects: &Objects, root: ObjectId, subfolder: Option<&str>) -> Result<Option<ObjectId>> {
    let (mut tree, mut buffer) = (root, Vec::new());
    for name in subfolder.iter().flat_map(|path| path.split('/')) {
        let entries = objects.find_tree(&tree, &mut buffer)?.entries;
        let fitting = entries
            .iter()
            .filter(|entry| entry.mode.is_tree())
            .filter(|entry| folded(&entry.filename.to_string()) == folded(name));
        match fitting.min_by_key(|entry| entry.filename != name) {
            Some(entry) => tree = entry.oid.to_owned(),
            None => return Ok(None),
        }
    }
    Ok(Some(tree))
}
