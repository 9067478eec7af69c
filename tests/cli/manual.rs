//! Keeps the manual true: its tutorials run, its references are current, and its links resolve.
//!
//! `AUTOGRADE_UPDATE_DOCS=1 cargo test --test cli manual::` rewrites the generated references.

mod links;
mod references;
mod tutorials;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::files_below;

fn project_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// Every Markdown file that is written for users or contributors.
fn pages() -> Vec<PathBuf> {
    let mut pages = vec![project_path("README.md"), project_path("CHANGELOG.md")];
    for (name, path) in files_below(&project_path("docs")) {
        if name.ends_with(".md") {
            pages.push(path);
        }
    }
    for example in fs::read_dir(project_path("examples")).unwrap() {
        let example = example.unwrap().path();
        if example.is_dir() {
            pages.push(example.join("README.md"));
        }
    }
    pages
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap_or_else(|error| panic!("{}: {error}", page.display()))
}

struct CodeBlock {
    /// What follows the opening fence, such as `sh`.
    info: String,
    text: String,
}

fn code_blocks(page: &Path) -> Vec<CodeBlock> {
    let mut blocks = Vec::new();
    let mut open = None;
    for event in Parser::new(&read(page)) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                open = Some(CodeBlock {
                    info: info.to_string(),
                    text: String::new(),
                });
            }
            (Event::Text(text), Some(block)) => block.text.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

#[test]
fn every_command_that_the_manual_shows_is_valid() {
    let mut count = 0;
    for page in pages() {
        for block in code_blocks(&page).iter().filter(|block| block.info == "sh") {
            for line in block.text.lines() {
                if line.starts_with("autograde ") {
                    let words = shlex::split(line).unwrap();
                    if let Err(error) = autograde::cli::command().try_get_matches_from(words) {
                        panic!("{}: {line}\n{error}", page.display());
                    }
                    count += 1;
                }
            }
        }
    }
    assert!(count > 20, "only {count} commands were found");
}
