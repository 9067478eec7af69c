//! The objects and references in a git folder.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use gix_hash::{Kind, ObjectId};
use gix_object::FindExt;
use gix_odb::HeaderExt;
use gix_odb::pack::data::DecodeLimits;
use gix_ref::file::ReferenceExt;
use walkdir::WalkDir;

use crate::intake::UnpackLimits;

/// Where the references of unfinished work lie. Tags and notes are none.
const BRANCH_PREFIXES: [&str; 3] = ["refs/heads/", "refs/remotes/", "refs/stash"];

pub(super) type Objects = gix_odb::store::Handle<Arc<gix_odb::Store>>;

pub struct Repository {
    folder: PathBuf,
    store: Arc<gix_odb::Store>,
}

/// The `.git` in a student's folder, or the folder itself if it is a bare repository.
pub(super) fn git_folder_in(folder: &Path) -> Option<PathBuf> {
    let inner = folder.join(".git");
    if inner.symlink_metadata().is_ok() {
        return Some(inner);
    }
    let has_folder = |name| folder.join(name).is_dir();
    let is_bare = folder.join("HEAD").is_file() && has_folder("objects") && has_folder("refs");
    is_bare.then(|| folder.to_owned())
}

impl Repository {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        ensure_self_contained(folder)?;
        ensure!(
            !folder.join("reftable").exists(),
            "it keeps its branches in a reftable; clone it with --ref-format=files"
        );
        let largest = Some(UnpackLimits::SUBMISSION.bytes.0);
        let options = gix_odb::store::init::Options {
            decode_limits: DecodeLimits {
                max_entry_bytes: largest,
                max_decode_workspace_bytes: largest,
            },
            ..Default::default()
        };
        let no_replacements = &mut std::iter::empty();
        let store =
            gix_odb::Store::at_opts(folder.join("objects"), Kind::Sha1, no_replacements, options)?;
        Ok(Self {
            folder: folder.to_owned(),
            store: Arc::new(store),
        })
    }

    pub(super) fn objects(&self) -> Objects {
        self.store.to_handle_arc()
    }

    fn references(&self) -> gix_ref::file::Store {
        gix_ref::file::Store::at(self.folder.clone(), Kind::Sha1)
    }

    /// It is `None` while the branch of `HEAD` has no commit.
    pub(super) fn head(&self) -> Result<Option<ObjectId>> {
        let references = self.references();
        let mut head = references.find("HEAD")?;
        if let gix_ref::Target::Symbolic(branch) = &head.target
            && references.try_find(branch.as_ref())?.is_none()
        {
            return Ok(None);
        }
        Ok(Some(head.peel_to_id(&references, &self.objects())?))
    }

    /// Whether the clone was told to leave out older commits.
    pub(super) fn is_shallow(&self) -> bool {
        self.folder.join("shallow").exists()
    }

    /// The names of the branches whose last commit `is_known` does not accept.
    pub(super) fn branches_outside(
        &self,
        is_known: impl Fn(&ObjectId) -> bool,
    ) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for reference in self.references().iter()?.all()? {
            let reference = reference?;
            let full_name = reference.name.to_string();
            if let gix_ref::Target::Object(id) = &reference.target
                && BRANCH_PREFIXES.iter().any(|it| full_name.starts_with(it))
                && !is_known(id)
            {
                names.push(reference.name.shorten().to_string());
            }
        }
        Ok(names)
    }

    pub(super) fn size_of(&self, blob: ObjectId) -> Result<u64> {
        Ok(self.objects().header(blob)?.size())
    }

    pub fn content_of(&self, blob: ObjectId) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        Ok(self.objects().find_blob(&blob, &mut buffer)?.data.to_vec())
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.folder.fmt(formatter)
    }
}

/// A student could otherwise have the staff's or a classmate's commits graded as their own.
fn ensure_self_contained(folder: &Path) -> Result<()> {
    const ADVICE: &str = "make an ordinary clone of it";
    ensure!(
        folder.symlink_metadata()?.is_dir() && !folder.join("objects/info/alternates").exists(),
        "it refers to another repository; {ADVICE}"
    );
    let is_read = |entry: &walkdir::DirEntry| entry.depth() != 1 || entry.file_name() != "hooks";
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_read) {
        let entry = entry?;
        ensure!(
            entry.file_type().is_dir() || entry.file_type().is_file(),
            "{} is a link or a pipe; {ADVICE}",
            entry.file_name().display()
        );
    }
    Ok(())
}
