//! Lists the files of an upload.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use model::Obstacle;

use super::file_set::FileSet;
use crate::intake::item::{Content, Item};
use crate::intake::{IsPrivate, UnpackLimits, kinds, names, obstacle};
use crate::languages::is_code;

/// Lists everything below `parts`. A link becomes a copy of the file that it leads to.
pub(super) fn list(parts: &[Item], is_private: &IsPrivate) -> Result<FileSet, Obstacle> {
    let mut lister = Lister {
        work: FileSet::default(),
        links: BTreeMap::new(),
        entry_count: 0,
        is_private,
    };
    for part in parts {
        if lister.is_private(part) {
            return Err(Obstacle::upload(
                "the upload is one of the assignment's own files or folders; keep submissions apart from them",
            ));
        }
        lister.visit(&part.name, &part.content, None)?;
    }
    lister.resolve_links()?;
    Ok(lister.work)
}

struct Lister<'a> {
    work: FileSet,
    /// The target of each link.
    links: BTreeMap<String, String>,
    entry_count: usize,
    is_private: &'a IsPrivate<'a>,
}

impl Lister<'_> {
    fn is_private(&self, item: &Item) -> bool {
        item.content.disk_path().is_some_and(self.is_private)
    }

    /// `top` is the folder on disk that the names are relative to, if there is one.
    fn visit(&mut self, name: &str, content: &Content, top: Option<&Path>) -> Result<(), Obstacle> {
        self.entry_count += 1;
        UnpackLimits::LISTING
            .check_entries(self.entry_count)
            .map_err(|error| error.about("the upload"))?;
        if let Some(litter) = kinds::litter_in(name) {
            self.work.left_out.insert(litter.to_owned());
            if kinds::may_hold_data(litter) {
                self.work.removed.insert(format!("{litter}/*"));
            }
            return Ok(());
        }
        let name = names::storable(name)?;
        match content {
            Content::File(data) => self.work.add(name, data.clone())?,
            Content::Link(target) => {
                let target = relative_target(&name, target, top);
                self.links.insert(name, target.to_string_lossy().into());
            }
            Content::Special => {
                let described = format!("{name} (a pipe or device)");
                self.work.left_out.insert(described);
            }
            Content::Folder(_) | Content::ZippedFolder(_) => {
                self.visit_folder(name, content, top)?
            }
        }
        Ok(())
    }

    fn visit_folder(
        &mut self,
        name: String,
        folder: &Content,
        top: Option<&Path>,
    ) -> Result<(), Obstacle> {
        let (top, described) = if name.is_empty() {
            (folder.disk_path(), "the upload")
        } else {
            (top, name.as_str())
        };
        for child in folder.children().map_err(|error| error.about(described))? {
            if !self.is_private(&child) {
                self.visit(&names::join(&name, &child.name), &child.content, top)?;
            }
        }
        if !name.is_empty() {
            self.work.folders.insert(name);
        }
        Ok(())
    }

    fn resolve_links(&mut self) -> Result<(), Obstacle> {
        let work = &mut self.work;
        for link in self.links.keys() {
            if kinds::virtualenv_part(link, |path| work.has(path)).is_some() {
                continue;
            }
            let target = names::follow(link, &self.links);
            if let Some(data) = target.and_then(|target| work.files.get(&target)) {
                work.add(link.clone(), data.clone())?;
            } else if is_code(link) {
                // Without it the build would fail, through no fault in the program.
                return Err(obstacle::stray_link(link));
            } else {
                work.left_out.insert(format!("{link} (a link)"));
                work.removed.insert(link.clone());
            }
        }
        Ok(())
    }
}

/// Turns an absolute target that lies below `top` into one that is relative to the link.
fn relative_target(link: &str, target: &Path, top: Option<&Path>) -> PathBuf {
    match top.and_then(|top| target.strip_prefix(top).ok()) {
        Some(inside) => Path::new(&"../".repeat(link.matches('/').count())).join(inside),
        None => target.to_owned(),
    }
}
