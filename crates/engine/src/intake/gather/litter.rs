//! Litter that is known by what lies around it. A wrong guess here would cost a student marks,
//! so whatever may be the student's own stays.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use model::names::has_ending;

use super::work::{Work, are_equal};
use crate::intake::item::Content;
use crate::intake::{kinds, names};
use crate::languages::is_code;

/// Files that CMake and Cargo put at the top of a folder that they own.
const BUILD_MARKERS: [&str; 2] = ["CMakeCache.txt", "CACHEDIR.TAG"];

/// Reports, outputs and data, which may lie in `out/` or beside the program that read them.
const HANDED_IN_ENDINGS: [&str; 11] = [
    "pdf", "doc", "docx", "odt", "md", "txt", "in", "out", "ans", "csv", "dat",
];

/// The files and folders that would be left out of an upload of these files, by their names.
pub fn litter_among(files: &[(String, PathBuf)]) -> BTreeSet<String> {
    let mut work = Work::default();
    for (name, path) in files {
        let content = (path.metadata()).and_then(|it| Content::on_disk(path.clone(), &it));
        if let Some(litter) = kinds::litter_in(name) {
            work.left_out.insert(litter.to_owned());
        } else if let Ok(Content::File(data)) = content {
            work.files.insert(name.clone(), data);
        }
    }
    without_litter(work).left_out
}

pub fn without_litter(mut work: Work) -> Work {
    let skips_packages = kinds::has_too_many_packages(work.files.keys().map(String::as_str));
    let litter = work.files.keys().filter_map(|name| {
        let shown = match kinds::package_folder(name) {
            Some(packages) => skips_packages.then_some(packages),
            None => kinds::environment_part(name, |path| work.files.contains_key(path))
                .or_else(|| kinds::is_object_or_backup(name).then_some(name)),
        };
        Some((name.clone(), shown?.to_owned()))
    });
    leave_out(litter.collect(), &mut work);
    leave_out(tool_output(&work), &mut work);
    work
}

/// Takes each file with the name under which the note lists it.
fn leave_out(litter: Vec<(String, String)>, work: &mut Work) {
    for (name, shown) in litter {
        work.files.remove(&name);
        work.left_out.insert(shown);
    }
}

/// What build and editor folders hold, where the program lies outside them.
fn tool_output(work: &Work) -> Vec<(String, String)> {
    let mut by_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut outside: HashMap<&str, Vec<&str>> = HashMap::new();
    let own_files = work.files.keys();
    for name in own_files.filter(|name| kinds::package_folder(name).is_none()) {
        // A folder that holds everything is a wrapper, even if it is called `release`.
        let tool_folder = names::prefixes(names::folder_of(name))
            .find(|folder| kinds::is_tool_folder(folder) && !work.lies_wholly_in(folder));
        let list = match tool_folder {
            Some(folder) => by_folder.entry(folder).or_default(),
            None => outside.entry(names::file_name(name)).or_default(),
        };
        list.push(name);
    }
    // A shell script only builds or starts the program.
    let is_program = |name: &&str| is_code(name) && !has_ending(name, ["sh"]);
    if !outside.keys().any(is_program) {
        return Vec::new();
    }
    let has_makefile = outside.keys().any(|name| kinds::is_makefile(name));
    let is_new = |name: &str| !outside.contains_key(names::file_name(name));
    // `debug/util.h` beside another `util.h` is the student's own, and so is any `__init__.py`.
    let is_copy = |name: &str| {
        let mut namesakes = outside.get(names::file_name(name)).into_iter().flatten();
        let data = &work.files[name];
        data.size > 0
            && namesakes.any(|other| are_equal(data, &work.files[*other]).unwrap_or(false))
    };
    let mut litter = Vec::new();
    for (folder, files) in by_folder {
        let is_marked = BUILD_MARKERS
            .iter()
            .any(|marker| work.files.contains_key(&names::join(folder, marker)));
        if !is_marked && files.iter().any(|name| is_code(name) && !is_copy(name)) {
            continue;
        }
        let stays = |name: &str| {
            let is_included = has_makefile && !is_marked && has_ending(name, ["mk"]);
            is_included || (is_new(name) && may_be_handed_in(name))
        };
        let all_go = !files.iter().any(|name| stays(name));
        let going = files.into_iter().filter(|name| !stays(name));
        litter.extend(going.map(|name| (name.into(), if all_go { folder } else { name }.into())));
    }
    litter
}

pub fn may_be_handed_in(path: &str) -> bool {
    let name = names::file_name(path);
    has_ending(name, HANDED_IN_ENDINGS)
        && !["a.out", "CMakeCache.txt"].contains(&name)
        && !name.ends_with(".FileListAbsolute.txt")
}
