//! Plans a suite whose runner runs the student's notebooks cell by cell.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use model::names::{base_name, folder_of, is_leftover, stem};
use model::notebook::{Notebook, is_notebook};
use model::text::listed;
use model::{Cause, Doubt, Obstacle, ReviewCondition};

use super::clashes::is_in_the_way;
use super::tampering::find_tampering;
use crate::assignment::ProgramChoice;
use crate::languages::frameworks::{CellTests, Framework, TESTS_FOLDER, WantedNotebook, cell_id};
use crate::languages::{Arrangement, Recipe, SourceFile, is_code};
use crate::toolchain::plan::{Compilation, Plan, SuiteFiles};
use crate::toolchain::planner::course::Planner;
use crate::toolchain::planner::sources::{Sources, read_supplied};

/// One of the student's notebooks.
struct Candidate<'a> {
    name: &'a str,
    /// An error if it cannot run.
    notebook: Result<&'a Notebook, Obstacle>,
    /// Empty if it cannot run.
    listing: String,
}

/// For each wanted notebook, the student's if there is one.
struct Choice<'a> {
    chosen: Vec<Option<&'a str>>,
    doubt: Option<Doubt>,
}

impl Planner {
    /// With no `sources` at all, the program only lists the tests.
    pub(super) fn plan_cell_tests(
        &self,
        framework: &'static Framework,
        cell_tests: &CellTests,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Plan, Obstacle> {
        let (mut tests, mut data) = (Vec::new(), Vec::new());
        for supplied in &choice.supplied {
            let is_test = folder_of(&supplied.name) == TESTS_FOLDER;
            let files = if is_test { &mut tests } else { &mut data };
            files.push(read_supplied(supplied, choice)?);
        }
        let mut arrangement = Arrangement::default();
        let wanted = (cell_tests.wanted_notebooks)(&tests, &mut arrangement)?;

        let mut own = sources.read_all()?;
        own.retain(|file| may_join_run(&file.name));
        let selected = sources.selected(&choice.sources)?;
        let mut candidates = Vec::new();
        for file in own.iter().filter(|file| is_notebook(&file.name)) {
            let is_given = data.iter().any(|given| given.name == base_name(&file.name));
            if selected.contains(&file.name) && !is_given {
                candidates.push(Candidate {
                    name: &file.name,
                    notebook: file.notebook(),
                    listing: file
                        .notebook()
                        .and_then(|_| file.text())
                        .unwrap_or_default(),
                });
            }
        }
        if candidates.is_empty() && !sources.files.is_empty() {
            let reason = format!("there is no notebook, among {}", listed(sources.files));
            return Err(Obstacle::upload(reason));
        }
        let named = sources.main.or(choice.main.as_deref());
        let Choice { chosen, doubt } = choose(&wanted, &candidates, named, &self.title)?;

        let names = wanted.iter().map(|notebook| notebook.name.as_str());
        let by_name = Vec::from_iter(names.zip(chosen.iter().copied()));
        cell_tests.add_runner(&by_name, &mut arrangement);
        let notebooks: Vec<&str> = chosen.into_iter().flatten().collect();
        let run = own
            .iter()
            .filter(|file| notebooks.contains(&file.name.as_str()));
        arrangement.preloads = cell_tests.preloads(&Vec::from_iter(run))?;
        let files = [tests, with_data_beside(&notebooks, &data, &own)].concat();
        let (recipe, tampering) = self.code_of(&notebooks, &files)?;
        arrangement.recipes = vec![recipe];

        let toolchain = self.framework_toolchain(framework, choice)?;
        let compilation = Compilation {
            toolchain: toolchain.clone(),
            makefile: None,
            expected_encoding: self.expected_encoding(),
            arrangement,
        };
        let main = notebooks.first().copied().unwrap_or_default().to_owned();
        Ok(Plan {
            main_doubt: doubt,
            upload_doubts: Vec::from_iter(tampering),
            suite: Some(Box::new(SuiteFiles {
                framework,
                toolchain,
                files: files.clone(),
                selected,
                wrapper: sources.wrapper.to_owned(),
                is_partial: false,
            })),
            ..Plan::of_sources(files, main, compilation)
        })
    }

    /// The notebooks with the student's modules that they import, and any trick in those.
    fn code_of(
        &self,
        notebooks: &[&str],
        files: &[SourceFile],
    ) -> Result<(Recipe, Option<Doubt>), Obstacle> {
        let is_chosen = |name: &str| notebooks.contains(&name);
        let units = self.units(files, &|file| {
            !file.is_staffs() && (is_chosen(&file.name) || !is_notebook(&file.name))
        })?;
        let mut used = Vec::new();
        for notebook in units.iter().filter(|unit| is_chosen(unit.name())) {
            for unit in notebook.reach(&units) {
                if !unit.is_among(&used) {
                    used.push(unit);
                }
            }
        }
        let used_files = Vec::from_iter(used.iter().map(|unit| unit.file));
        Ok((
            Recipe::of(&[], &used),
            find_tampering(&used_files, &[], None),
        ))
    }
}

/// Of the names that start with a dot, only data like `.env` does. The runner has such names, and
/// libraries read their settings from such folders, as the working folder is also `HOME`.
fn may_join_run(name: &str) -> bool {
    let is_data = !name.contains('/') && !is_code(name) && !CellTests::is_own_folder(name);
    !name.starts_with('.') || is_data
}

/// The student's files, and the staff's `data` beside each notebook, where it replaces any of them.
fn with_data_beside(
    notebooks: &[&str],
    data: &[SourceFile],
    own: &[SourceFile],
) -> Vec<SourceFile> {
    let mut folders = BTreeSet::from_iter(notebooks.iter().map(|name| folder_of(name)));
    if folders.is_empty() {
        folders.insert(".");
    }
    let mut files = Vec::new();
    for folder in folders {
        for file in data {
            let place = format!("{folder}/{}", file.name);
            files.push(file.renamed(place.trim_start_matches("./")));
        }
    }
    let mut kept = own.to_vec();
    kept.retain(|file| {
        let is_replaced = |given: &SourceFile| is_in_the_way(&file.name, &given.name);
        !files.iter().any(is_replaced)
    });
    [files, kept].concat()
}

fn choose<'a>(
    wanted: &[WantedNotebook],
    candidates: &[Candidate<'a>],
    named: Option<&str>,
    title: &str,
) -> Result<Choice<'a>, Obstacle> {
    let is_only_one_wanted = wanted.len() == 1;
    let is_named = |candidate: &Candidate<'_>| {
        Some(candidate.name) == named || Some(base_name(candidate.name)) == named
    };
    let (mut chosen, mut doubt) = (Vec::new(), None);
    for notebook in wanted {
        let mut fitting = Vec::from_iter(candidates);
        fitting.retain(|candidate| candidate.best_fit(wanted) == Some(&notebook.name));
        if is_only_one_wanted && (fitting.is_empty() || candidates.iter().any(is_named)) {
            fitting = Vec::from_iter(candidates);
        }
        if fitting.iter().any(|candidate| is_named(candidate)) {
            fitting.retain(|candidate| is_named(candidate));
        }
        let right_name = if notebook.name.is_empty() {
            title
        } else {
            &notebook.name
        };
        fitting.sort_by_key(|candidate| candidate.rank(right_name));
        let Some((best, others)) = fitting.split_first() else {
            chosen.push(None);
            continue;
        };
        best.notebook.as_ref().map_err(Obstacle::clone)?;
        chosen.push(Some(best.name));
        let rivals = others.iter().filter(|other| other.may_be_meant_for(best));
        let rivals = listed(rivals.map(|rival| rival.name));
        if !rivals.is_empty() {
            doubt = Some(format!(
                "{} was graded, but {rivals} may be meant",
                best.name
            ));
        }
    }
    let spare = candidates
        .iter()
        .filter(|candidate| !chosen.contains(&Some(candidate.name)));
    let spare = listed(spare.map(|candidate| candidate.name));
    if chosen.contains(&None) && !spare.is_empty() {
        let reason = format!("a notebook is missing, unless it is among {spare}");
        let doubt = Some(Cause::Upload.doubt(ReviewCondition::Always, reason));
        return Ok(Choice { chosen, doubt });
    }
    let doubt = doubt.map(|reason| Cause::Main.doubt(ReviewCondition::UnlessAllPass, reason));
    Ok(Choice { chosen, doubt })
}

impl Candidate<'_> {
    /// The name of the wanted notebook that has most of its cells, or else a name like its own.
    fn best_fit<'w>(&self, wanted: &'w [WantedNotebook]) -> Option<&'w String> {
        let cells = self.notebook.iter().flat_map(|notebook| &notebook.cells);
        let ids = Vec::from_iter(cells.filter_map(cell_id));
        let own_name = stem(self.name).to_lowercase();
        let fit = |notebook: &WantedNotebook| {
            let shared = ids.iter().filter(|id| notebook.cell_ids.contains(**id));
            let has_name = own_name.contains(&notebook.name.to_lowercase());
            (shared.count(), has_name.then_some(notebook.name.len()))
        };
        let best = wanted.iter().max_by_key(|notebook| fit(notebook))?;
        (fit(best) != (0, None)).then_some(&best.name)
    }

    /// The likeliest sorts first.
    fn rank(&self, right_name: &str) -> impl Ord + use<> {
        (
            !stem(self.name).eq_ignore_ascii_case(right_name),
            !self.names_otter(),
            is_leftover(self.name),
            Reverse(self.listing.len()),
        )
    }

    /// As one does that was made from the assignment's.
    fn names_otter(&self) -> bool {
        self.notebook.as_ref().is_ok_and(|notebook| {
            !notebook.metadata.otter.is_null() || self.listing.contains("otter.Notebook(")
        })
    }

    fn may_be_meant_for(&self, taken: &Self) -> bool {
        if self.notebook.is_err() || taken.notebook.is_err() {
            return true;
        }
        let is_unrelated = taken.names_otter() && !self.names_otter();
        !is_unrelated && self.listing != taken.listing
    }
}
