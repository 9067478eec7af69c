//! Other graders' files → the text of `autograde.toml`, and what does not carry over.

mod classroom;
mod commands;
mod draft;
mod projects;
pub mod settings_text;
mod setup_script;
mod shell_words;
mod vpl;
mod vpl_file;

use std::path::Path;

use anyhow::{Result, ensure};
pub use draft::Imported;
use model::text::pattern;
pub use setup_script::Installation;
pub use vpl::Activity;

/// The tool is told from the content. `root` is where the files that the tests name lie.
pub fn convert(text: &str, root: &Path, activity: &Activity) -> Result<Imported> {
    let is_json = text.trim_start().starts_with('{');
    let is_vpl = !is_json && !pattern!(r"(?m)^jobs:").is_match(text);
    ensure!(
        is_vpl || *activity == Activity::default(),
        "--max-grade and --variation are for VPL, and this file is GitHub Classroom's; leave them out"
    );
    let draft = if is_vpl {
        vpl::convert(text, activity)?
    } else if is_json {
        classroom::of_json(text, root)?
    } else {
        classroom::of_workflow(text, root)?
    };
    draft.finish()
}
