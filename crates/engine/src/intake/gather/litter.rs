//! Litter that is known by what lies around it. A wrong guess here would cost a student marks,
//! so whatever may be the student's own stays.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use model::log::OrLog;
use model::names::has_ending;

use super::file_set::FileSet;
use crate::intake::item::Content;
use crate::intake::{kinds, names};
use crate::languages::is_code;

/// Files that CMake and Cargo put at the top of a folder that they own.
const BUILD_MARKERS: [&str; 2] = ["CMakeCache.txt", "CACHEDIR.TAG"];

/// Reports, outputs and data, which may lie in `out/` or beside the program that read them.
const HANDED_IN_ENDINGS: [&str; 11] = [
    "pdf", "doc", "docx", "odt", "md", "txt", "in", "out", "ans", "csv", "dat",
];

/// A file to leave out.
struct Litter {
    file: String,
    /// What the note lists: the file, or a folder that is left out as a whole.
    listed_as: String,
}

/// The files and folders that would be left out of an upload of these files, by their names.
pub fn litter_among(files: &[(String, PathBuf)]) -> BTreeSet<String> {
    let mut work = FileSet::default();
    for (name, path) in files {
        if let Some(litter) = kinds::litter_in(name) {
            work.left_out.insert(litter.to_owned());
            continue;
        }
        let content = path
            .metadata()
            .and_then(|metadata| Content::on_disk(path.clone(), &metadata));
        if let Some(Content::File(data)) = content.or_log("look at a file") {
            work.files.insert(name.clone(), data);
        }
    }
    without_litter(work).left_out
}

pub(super) fn without_litter(mut work: FileSet) -> FileSet {
    leave_out(generated_files(&work), &mut work);
    leave_out(tool_output(&work), &mut work);
    work
}

pub(super) fn may_be_handed_in(path: &str) -> bool {
    let name = names::file_name(path);
    has_ending(name, HANDED_IN_ENDINGS)
        && !["a.out", "CMakeCache.txt"].contains(&name)
        && !name.ends_with(".FileListAbsolute.txt")
}

fn leave_out(litter: Vec<Litter>, work: &mut FileSet) {
    for Litter { file, listed_as } in litter {
        work.files.remove(&file);
        work.removed.insert(file);
        work.left_out.insert(listed_as);
    }
}

/// Object files, backups, virtual environments, and a `node_modules` that is too large.
fn generated_files(work: &FileSet) -> Vec<Litter> {
    let skips_packages = kinds::has_too_many_packages(work.names());
    let mut litter = Vec::new();
    for name in work.names() {
        let listed_as = if let Some(packages) = kinds::package_folder(name) {
            skips_packages.then_some(packages)
        } else if let Some(part) = kinds::virtualenv_part(name, |path| work.has(path)) {
            Some(part)
        } else {
            kinds::is_object_or_backup(name).then_some(name)
        };
        if let Some(listed_as) = listed_as {
            litter.push(Litter {
                file: name.to_owned(),
                listed_as: listed_as.to_owned(),
            });
        }
    }
    litter
}

/// What build and editor folders hold, if the program lies outside them.
fn tool_output(work: &FileSet) -> Vec<Litter> {
    let mut tool_folders: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut outside = OutsideFiles {
        work,
        by_file_name: HashMap::new(),
    };
    for path in work.names() {
        if kinds::package_folder(path).is_some() {
            continue;
        }
        // A folder that holds everything is a wrapper, even if it is called `release`.
        let tool_folder = names::prefixes(names::parent(path))
            .find(|folder| kinds::is_tool_folder(folder) && !work.lies_wholly_in(folder));
        match tool_folder {
            Some(folder) => tool_folders.entry(folder).or_default().push(path),
            None => outside.add(path),
        }
    }
    // A shell script only builds or starts the program.
    if !outside.any_name(|name| is_code(name) && !has_ending(name, ["sh"])) {
        return Vec::new();
    }
    let has_makefile = outside.any_name(kinds::is_makefile);
    tool_folders
        .into_iter()
        .flat_map(|(folder, files)| litter_in_tool_folder(folder, &files, &outside, has_makefile))
        .collect()
}

fn litter_in_tool_folder(
    folder: &str,
    files: &[&str],
    outside: &OutsideFiles,
    has_makefile: bool,
) -> Vec<Litter> {
    let is_marked = BUILD_MARKERS
        .iter()
        .any(|marker| outside.work.has(&names::join(folder, marker)));
    let is_own_source = |path: &&str| is_code(path) && !outside.has_copy_of(path);
    if !is_marked && files.iter().any(is_own_source) {
        return Vec::new();
    }
    let (kept, dropped): (Vec<&str>, Vec<&str>) = files.iter().partition(|path| {
        let may_be_included = has_makefile && !is_marked && has_ending(path, ["mk"]);
        may_be_included || (outside.namesakes(path).is_empty() && may_be_handed_in(path))
    });
    let litter = |path: &str| Litter {
        file: path.to_owned(),
        listed_as: if kept.is_empty() { folder } else { path }.to_owned(),
    };
    dropped.into_iter().map(litter).collect()
}

/// The files that lie in no tool's folder.
struct OutsideFiles<'w> {
    work: &'w FileSet,
    by_file_name: HashMap<&'w str, Vec<&'w str>>,
}

impl<'w> OutsideFiles<'w> {
    fn add(&mut self, path: &'w str) {
        let namesakes = self.by_file_name.entry(names::file_name(path));
        namesakes.or_default().push(path);
    }

    fn any_name(&self, test: impl Fn(&str) -> bool) -> bool {
        self.by_file_name.keys().any(|name| test(name))
    }

    fn namesakes(&self, path: &str) -> &[&'w str] {
        let found = self.by_file_name.get(names::file_name(path));
        found.map_or(&[], Vec::as_slice)
    }

    /// `debug/util.h` beside a different `util.h` is no copy, and nor is an empty `__init__.py`.
    fn has_copy_of(&self, path: &str) -> bool {
        let data = &self.work.files[path];
        let is_same = |other: &&str| {
            let is_same = data.has_same_content(&self.work.files[*other]);
            is_same.or_log("compare two files") == Some(true)
        };
        data.size > 0 && self.namesakes(path).iter().any(is_same)
    }
}
