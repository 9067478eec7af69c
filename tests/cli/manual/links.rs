//! Links between the pages, and the code's mentions of them.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

use super::{pages, project_path, read};
use crate::support::files_below;

/// The targets of a page's links and images, except those on the web.
fn relative_links(page: &Path) -> Vec<String> {
    let mut links = Vec::new();
    for event in Parser::new_ext(&read(page), Options::ENABLE_TABLES) {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && !dest_url.contains("://")
        {
            links.push(dest_url.to_string());
        }
    }
    links
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = String::new();
    for event in Parser::new(&read(page)) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// The file or folder that `link` leads to, if it exists and has the link's anchor.
fn resolve(page: &Path, link: &str) -> Option<PathBuf> {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(path)
    };
    let target = target.canonicalize().ok()?;
    let has_anchor = anchor.is_empty() || anchors(&target).contains(&anchor.to_owned());
    has_anchor.then_some(target)
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in relative_links(&page) {
            if resolve(&page, &link).is_none() {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn the_index_leads_to_every_page() {
    let index = project_path("docs/README.md");
    let listed: Vec<_> = relative_links(&index)
        .iter()
        .filter_map(|link| resolve(&index, link))
        .collect();
    for page in pages() {
        if page.starts_with(project_path("docs")) && page != index {
            let is_listed = listed.contains(&page.canonicalize().unwrap());
            assert!(is_listed, "the index lacks {}", page.display());
        }
    }
}

#[test]
fn every_page_that_the_code_names_exists() {
    let mention = Regex::new(r"\bdocs/[\w/-]+\.md(#[\w-]+)?").unwrap();
    let top = project_path("README.md");
    for folder in ["src", "crates", "benches", ".ci", ".github"] {
        for (name, path) in files_below(&project_path(folder)) {
            let bytes = std::fs::read(path).unwrap();
            for found in mention.find_iter(&String::from_utf8_lossy(&bytes)) {
                let link = found.as_str();
                assert!(resolve(&top, link).is_some(), "{folder}/{name}: {link}");
            }
        }
    }
}
