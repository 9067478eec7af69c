//! nbgrader's tests, which are the cells of the staff's source notebooks. nbgrader itself need not
//! be installed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use model::names::{folder_of, stem};
use model::notebook::{Cell, CellKind, Notebook, is_notebook};
use model::text::{pattern, shown, source_text};
use serde::Serialize;

use super::cell_tests::{self, CellTests, PlacedFile, TESTS_FOLDER, WantedNotebook, relative_to};
use super::framework::Framework;
use crate::languages::arrangement::Arrangement;
use crate::languages::project::SourceFile;

pub const NBGRADER: Framework = Framework {
    name: "nbgrader",
    cell_tests: Some(CellTests {
        place_files,
        wanted_notebooks,
        runner: include_str!("runners/with_nbgrader.py"),
        imports: &["tempfile"],
    }),
    ..cell_tests::BASE
};

const DEFAULT_DELIMITER: &str = "BEGIN HIDDEN TESTS";
const CONFIG_NAMES: [&str; 2] = ["nbgrader_config.py", "nbgrader_config.json"];

/// What the runner learns of a cell that the staff have marked.
#[derive(Serialize)]
struct StaffCell<'a> {
    id: &'a str,
    cell_type: CellKind,
    /// None where the cell is the student's to write.
    source: Option<&'a str>,
    /// None unless it is a test.
    points: Option<f64>,
    is_hidden: bool,
}

impl<'a> StaffCell<'a> {
    fn of(cell: &'a Cell) -> Option<Self> {
        let marks = cell.metadata.get("nbgrader")?;
        let has = |mark: &str| marks[mark] == true;
        let is_locked = !has("solution") && (has("grade") || has("locked"));
        let is_test = is_locked && has("grade") && cell.kind == CellKind::Code;
        // Old versions wrote the points as a string.
        let points = match marks["points"].as_str() {
            Some(text) => text.trim().parse().ok(),
            None => marks["points"].as_f64(),
        };
        let points = points.filter(|points: &f64| points.is_finite());
        Some(Self {
            id: cell_id(cell).filter(|_| is_locked || has("solution"))?,
            cell_type: cell.kind,
            source: is_locked.then_some(&cell.source),
            points: is_test.then_some(points.unwrap_or_default()),
            is_hidden: false,
        })
    }

    fn all_in(notebook: &'a Notebook) -> Vec<Self> {
        notebook.cells.iter().filter_map(Self::of).collect()
    }
}

/// `delimiters` are those that the course is known to use. It may have set another where we cannot
/// look, so whatever could be a region counts as one.
fn mark_hidden_tests(cells: &mut [StaffCell<'_>], delimiters: &[String]) {
    let begins_region = pattern!(r"(?m)^\s*#[#\s]*(?:BEGIN|START)\b");
    // A delimiter's line must be valid code that does nothing, and a region has two.
    let may_delimit = pattern!(r#"#|^\s*["']+[^"']+["']+\s*$"#);
    let mut follows_hidden_data = false;
    for cell in cells {
        let source = cell.source.unwrap_or_default();
        let has_region = delimiters.iter().any(|start| source.contains(start));
        let marks = source.lines().filter(|line| may_delimit.is_match(line));
        let may_have_region =
            begins_region.is_match(source) || (delimiters.is_empty() && marks.count() >= 2);
        // Any later test may quote what a locked cell hides.
        follows_hidden_data |= has_region && cell.points.is_none();
        cell.is_hidden = has_region || may_have_region || follows_hidden_data;
    }
}

/// The settings at the course's top, which is the nearest folder above `notebook` that has any.
fn course_configs(notebook: &Path) -> Result<Vec<(&'static str, PathBuf)>> {
    let real = notebook.canonicalize();
    let real = real.with_context(|| format!("cannot read {}", shown(notebook)))?;
    // A link may lead into the course, or out of it.
    for folder in notebook.ancestors().chain(real.ancestors()) {
        let mut configs = Vec::from(CONFIG_NAMES.map(|name| (name, folder.join(name))));
        configs.retain(|(_, path)| path.is_file());
        if !configs.is_empty() {
            return Ok(configs);
        }
    }
    Ok(Vec::new())
}

/// What `config` sets as the start of a hidden region. It is never run, so only a string will do.
fn delimiters_in(config: &Path) -> Result<Vec<String>> {
    let bytes = fs::read(config).with_context(|| format!("cannot read {}", shown(config)))?;
    let text = source_text(&bytes);
    let code = pattern!(r"(?m)^\s*#.*").replace_all(&text, "");
    let setting = pattern!(
        r#"(?m)begin_test_delimeter(?:["']?\s*[=:]\s*[ru]?(?:"([^"\\\n]+)"|'([^'\\\n]+)')\s*(?:[,;)}#]|$))?"#
    );
    let mut delimiters = Vec::new();
    for found in setting.captures_iter(&code) {
        let value = found.get(1).or(found.get(2)).with_context(|| {
            format!(
                "{} does not set `begin_test_delimeter` to a plain string, so hidden tests cannot be recognised; write it like \"BEGIN HIDDEN TESTS\"",
                shown(config)
            )
        })?;
        delimiters.push(value.as_str().to_owned());
    }
    Ok(delimiters)
}

pub fn cell_id(cell: &Cell) -> Option<&str> {
    cell.metadata.get("nbgrader")?["grade_id"].as_str()
}

fn place_files(files: Vec<PlacedFile>) -> Result<Vec<PlacedFile>> {
    let (mut sources, mut data) = (Vec::new(), Vec::new());
    for (name, path) in files {
        if !is_notebook(&name) {
            data.push((name, path));
            continue;
        }
        let notebook =
            Notebook::read(&path).map_err(|error| anyhow!("{} {error}", shown(&path)))?;
        let cells = StaffCell::all_in(&notebook);
        if cells.iter().any(|cell| cell.points.is_some()) {
            check_source(&notebook, &cells).map_err(|error| anyhow!("{} {error}", shown(&path)))?;
            sources.push((name, path));
        } else if cells.is_empty() {
            data.push((name, path));
        }
    }
    let (first_name, first_path) = sources.first().ok_or_else(|| {
        anyhow!(
            "its `files` hold no notebook with a test cell; name the source, like \"source/ps1\""
        )
    })?;
    let top = folder_of(first_name).to_owned();
    ensure!(
        sources.iter().all(|(name, _)| folder_of(name) == top),
        "its `files` hold notebooks with tests in several folders; name one, like \"source/ps1\""
    );
    let mut placed = Vec::new();
    // As one of the suite's files, a change to it makes stored results stale.
    for (name, path) in course_configs(first_path)? {
        if !delimiters_in(&path)?.is_empty() {
            placed.push((format!("{TESTS_FOLDER}/{name}"), path));
        }
    }
    for (name, path) in sources {
        placed.push((format!("{TESTS_FOLDER}/{}.ipynb", stem(&name)), path));
    }
    for (name, path) in data {
        placed.push((relative_to(&top, &name).to_owned(), path));
    }
    Ok(placed)
}

/// An error follows the notebook's name.
fn check_source(notebook: &Notebook, cells: &[StaffCell<'_>]) -> Result<()> {
    ensure!(
        notebook.other_language().is_none(),
        "is not in Python; run nbgrader as the suite's `command`"
    );
    let mut ids = BTreeSet::new();
    for cell in cells {
        let id = cell.id;
        ensure!(
            ids.insert(id),
            "has two cells with the id {id:?}; rename one"
        );
        let source = cell.source.unwrap_or_default();
        ensure!(
            !pattern!(r"(?m)^\s*### (?:HASHED )?AUTOTEST").is_match(source),
            "has an AUTOTEST line in the cell {id:?}; name what `nbgrader generate_assignment --source_with_tests` writes"
        );
    }
    Ok(())
}

fn wanted_notebooks(
    files: &[SourceFile],
    arrangement: &mut Arrangement,
) -> Result<Vec<WantedNotebook>> {
    let (sources, configs): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| is_notebook(&file.name));
    let mut delimiters = Vec::new();
    for config in configs {
        delimiters.extend(delimiters_in(&config.path)?);
        // It may hold a database's password.
        arrangement.generate(&config.name, "");
    }
    let mut notebooks = Vec::new();
    for file in sources {
        notebooks.push((file, StaffCell::all_in(file.notebook()?)));
    }
    let all_cells = notebooks.iter().flat_map(|(_, cells)| cells);
    let mut all_sources = all_cells.filter_map(|cell| cell.source);
    if all_sources.any(|source| source.contains(DEFAULT_DELIMITER)) {
        delimiters.push(DEFAULT_DELIMITER.to_owned());
    }
    let mut wanted = Vec::new();
    for (file, mut cells) in notebooks {
        mark_hidden_tests(&mut cells, &delimiters);
        arrangement.generate(&file.name, serde_json::to_string(&cells)?);
        wanted.push(WantedNotebook {
            name: stem(&file.name).to_owned(),
            cell_ids: cells.iter().map(|cell| cell.id.to_owned()).collect(),
        });
    }
    Ok(wanted)
}
