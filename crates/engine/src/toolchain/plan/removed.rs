//! Files that a student handed in and the code may open, but that were left out or unpacked.

use std::collections::HashSet;

use model::names::{base_name, has_ending};
use model::text::printable;
use model::{Cause, Doubt, ReviewCondition};

use super::doubts::count_tokens;
use super::{NamedFiles, Plan};

impl Plan {
    /// `missing` are the files that may have been removed. `case_files` are the names of those that
    /// the assignment provides or asks for.
    pub(crate) fn doubt_about_removed(
        &self,
        mut missing: Vec<&String>,
        case_files: &[&str],
    ) -> Option<Doubt> {
        let present = self
            .file_names()
            .into_iter()
            .chain(case_files.iter().copied());
        let present: HashSet<&str> = present.map(base_name).collect();
        missing.retain(|path| !present.contains(base_name(path)));
        if missing.is_empty() {
            return None;
        }
        let all_code = self.code(&self.narrowest_recipe()?.files, &[]);
        let token_counts = count_tokens(&all_code);
        all_code.iter().find_map(|code| {
            let file = self.files.iter().find(|file| file.name == code.name)?;
            let named = NamedFiles::new(file, code, &token_counts);
            let (verb, path) = match missing.iter().find(|path| named.names(path)) {
                Some(path) => ("names", path),
                None if named.lists_folders => (
                    "may look for",
                    missing.iter().find(|path| may_be_data(path))?,
                ),
                None => return None,
            };
            let reason = format!(
                "{} {verb} {}, which was handed in, but was unpacked or left out before the run",
                code.name,
                printable(path)
            );
            Some(Cause::Upload.doubt(ReviewCondition::UnlessAllPass, reason))
        })
    }
}

/// Whether a search of its folder could be meant to find it.
fn may_be_data(path: &str) -> bool {
    let is_dotted = path.split('/').any(|part| part.starts_with('.'));
    !is_dotted && base_name(path).contains('.') && !has_ending(path, ["o", "class", "pyc", "exe"])
}
