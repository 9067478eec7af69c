//! Putting an assignment together, and refusing one that could not be graded rightly.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use model::Limits;
use model::text::{listed, plural};
use rayon::prelude::*;

use super::document::read_toml;
use super::inventory::{Draft, PLAIN_DEFAULTS};
use super::package::{self, Metadata};
use super::paths::{existing, outermost, resolve_path, with_contents, with_home};
use super::patterns::kept_by_filter;
use super::peers::Peers;
use super::scoring::Scoring;
use super::settings::{SETTINGS_FILE, Settings, TextOr};
use super::{
    Assignment, Case, HelperProgram, Needs, Overrides, SettingsTable, TestLists, folder, solutions,
};

const CASES_WORTH_THREADS: usize = 1000;

/// Holds the markers' files.
pub const DESK_FOLDER: &str = "desk";

/// What a course keeps about its students, and where it keeps their work.
pub(super) const RECORDS: [&str; 10] = [
    ".autograde",
    ".git",
    "added-work",
    "bindings.toml",
    "decisions.toml",
    DESK_FOLDER,
    "marks.csv",
    "marks.xlsx",
    "reports",
    "submissions",
];

/// Private too, whether or not flags name other cases.
const LAYOUT: [&str; 3] = [SETTINGS_FILE, "expected", "testcases"];

/// The course's own steps in building an image for Gradescope.
pub const GRADESCOPE_SETUP: &str = "gradescope-setup.sh";

impl Assignment {
    pub fn load(root: &Path, flags: &Overrides, needs: Needs) -> Result<Self> {
        Self::load_with(root, flags, needs, TestLists::new())
    }

    /// While a suite's tests are not known, neither the filter nor `needs` applies.
    pub fn load_with(
        root: &Path,
        flags: &Overrides,
        mut needs: Needs,
        lists: TestLists,
    ) -> Result<Self> {
        let found = root.canonicalize().ok().filter(|root| root.is_dir());
        let root = found.with_context(|| {
            format!(
                "{} is not a folder; name the assignment's folder with -C DIR",
                root.display()
            )
        })?;
        let top = Top::read(&root)?;
        let file = root.join(SETTINGS_FILE);
        let at_top = |fault| SettingsTable::Top.locate(&file, fault);
        let mut settings: Settings = if top.has_settings {
            read_toml(&file)?
        } else {
            Settings::default()
        };
        for suite in settings.suite.iter_mut().filter(|it| it.tests.is_none()) {
            suite.tests = lists.get(&suite.name.0).cloned();
        }
        let mut filter = &flags.filter[..];
        if settings.suite.iter().any(|it| it.tests.is_none()) {
            (needs, filter) = (Needs::Nothing, &[]);
        }
        let reports = resolve_path(flags.reports.as_ref().unwrap_or(&root.join("reports")))?;

        let typed_starter = settings.starter.as_deref().unwrap_or("starter".as_ref());
        // Only the commands that use the starter mind that it is missing.
        let starter = existing(&root, typed_starter, "starter").ok();
        let typed_reference = settings.reference.as_ref();
        let typed_reference = typed_reference.map(|path| existing(&root, path, "reference"));
        let typed_reference = typed_reference.transpose().map_err(at_top)?;

        let metadata = top.is_package.then(|| Metadata::read(&root)).transpose()?;
        let (inventory, extras) = match &metadata {
            Some(metadata) => package::load(&root, metadata, &settings, flags, needs)?,
            None => {
                let others = [
                    Some(reports.clone()),
                    starter.clone(),
                    typed_reference.clone(),
                ];
                let others: Vec<_> = others.into_iter().flatten().collect();
                let inventory = folder::load(&root, &others, &settings, flags, needs)?;
                (inventory, package::Extras::default())
            }
        };
        let defaults = metadata.as_ref().map_or(PLAIN_DEFAULTS, Metadata::defaults);

        let names: Vec<_> = inventory
            .drafts
            .iter()
            .map(|draft| draft.name.as_str())
            .collect();
        let kept = kept_by_filter(filter, &names)?;
        let peers = Peers::among(&inventory.drafts);
        let drafts = inventory.drafts.into_iter().zip(&kept);
        let drafts: Vec<_> = drafts
            .filter_map(|(draft, kept)| kept.then_some(draft))
            .collect();
        if needs == Needs::CasesAndExpected {
            require_expected(&drafts, &inventory.expected, top.is_package)?;
        }
        let mut cases = finished(drafts)?;
        let scoring = Scoring::new(inventory.scoring, kept, &mut cases);

        let known_solutions = solutions::find(&root, defaults.conventions)?;
        ensure!(
            !extras.needs_time_limit
                || needs != Needs::CasesAndExpected
                || solutions::reference_among(&known_solutions).is_some(),
            "{} gives no time limit, and submissions/accepted has no solution to derive one from; \
             add one, or pass --time-limit",
            root.join(package::METADATA_FILE).display()
        );
        let reference = typed_reference.or_else(|| solutions::reference_among(&known_solutions));
        let generator = generator(&root, &settings).map_err(at_top)?;
        // A toolchain that this machine lacks matters only once somebody uses it.
        for folder in settings
            .language
            .values_mut()
            .flat_map(|language| &mut language.read)
        {
            *folder = resolve_path(&root.join(with_home(folder)))?;
        }
        for typed in &mut settings.rules.languages {
            if let Some(language) = crate::languages::named(typed) {
                language.name.clone_into(typed);
            }
        }
        settings.rules.default_languages(defaults.languages);

        let programs = (known_solutions.iter().map(|solution| &solution.path))
            .chain(&reference)
            .chain(generator.as_ref().map(|generator| &generator.path));
        let mut named = [inventory.private, with_contents(programs)?].concat();
        let mut private = [top.private, named.clone()].concat();
        // Where the reports share a folder with the assignment, their own list says which they are.
        if !root.starts_with(&reports) && !inventory.testcases.starts_with(&reports) {
            private.push(reports.clone());
        }
        for name in [
            SETTINGS_FILE,
            GRADESCOPE_SETUP,
            "submissions/submissions.yaml",
        ] {
            named.push(resolve_path(&root.join(name))?);
        }
        named.extend(starter);

        let folder_name = || {
            root.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let limits = defaults.checker_limits;
        let mut assignment = Self {
            title: settings
                .title
                .or(defaults.title)
                .unwrap_or_else(folder_name),
            is_package: top.is_package,
            testcases: inventory.testcases,
            expected: inventory.expected,
            reports,
            cases,
            suites: inventory.suites,
            filter: flags.filter.clone(),
            needs_time_limit: extras.needs_time_limit,
            time_margins: defaults.time_margins,
            build_time_limit: (settings.build_time_limit.map(|limit| limit.0.0))
                .or(defaults.build_time_limit),
            build_memory_limit: (settings.build_memory_limit.map(|limit| limit.0))
                .or(defaults.build_memory_limit),
            code_limit: settings
                .code_limit
                .map(|limit| limit.0)
                .or(defaults.code_limit),
            checker_limits: Limits {
                time: settings
                    .checker_time_limit
                    .map_or(limits.time, |limit| limit.0.0),
                memory: settings
                    .checker_memory_limit
                    .map_or(limits.memory, |limit| limit.0),
                ..limits
            },
            languages: settings.language,
            rules: settings.rules,
            manual: settings.manual,
            deadline: settings.deadline,
            reference,
            generator,
            known_solutions,
            unsupported_validators: extras.unsupported_validators,
            unchecked_data: extras.unchecked_data,
            private: outermost(private),
            named: Vec::new(),
            peers,
            time_resolution: defaults.time_resolution,
            templates: inventory.templates,
            scoring,
            root,
        };
        named.extend(assignment.libraries());
        assignment.named = outermost(named);
        Ok(assignment)
    }
}

/// What lies at the top of the assignment's folder.
struct Top {
    has_settings: bool,
    is_package: bool,
    private: Vec<PathBuf>,
}

impl Top {
    fn read(root: &Path) -> Result<Self> {
        let names = [&RECORDS[..], &LAYOUT].concat();
        let private = names.iter().map(|name| root.join(name)).collect();
        let mut top = Self {
            has_settings: false,
            is_package: false,
            private,
        };
        let mut misnamed = None;
        let unreadable = || format!("cannot read {}", root.display());
        for entry in fs::read_dir(root).with_context(unreadable)? {
            let entry = entry.with_context(unreadable)?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            top.has_settings |= name == SETTINGS_FILE;
            top.is_package |= name == package::METADATA_FILE;
            if names.contains(&&*name) && entry.path().is_symlink() {
                let target = entry.path().canonicalize().ok();
                top.private
                    .extend(target.filter(|target| !root.starts_with(target)));
            }
            if name
                .trim_end_matches(".txt")
                .eq_ignore_ascii_case(SETTINGS_FILE)
            {
                misnamed = Some(entry.path());
            }
        }
        match misnamed.filter(|_| !top.has_settings) {
            Some(path) => bail!(
                "{} would not be read; rename it to {SETTINGS_FILE}",
                path.display()
            ),
            None => Ok(top),
        }
    }
}

/// Asking for the files' sizes is most of the time that a large assignment takes to load.
fn finished(drafts: Vec<Draft>) -> Result<Vec<Case>> {
    let case = |draft: Draft| draft.template.case(draft.name, draft.input, draft.expected);
    if drafts.len() < CASES_WORTH_THREADS {
        return drafts.into_iter().map(case).collect();
    }
    // A pool of its own, since the global one is for `-j` to size.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build()?;
    pool.install(|| drafts.into_par_iter().map(case).collect())
}

fn require_expected(drafts: &[Draft], folder: &Path, is_package: bool) -> Result<()> {
    let lacks =
        |draft: &&Draft| draft.expected.is_none() && draft.template.judging.needs_expected();
    let ending = if is_package { "ans" } else { "out" };
    let file = |draft: &Draft| format!("{}.{ending}", draft.name);
    let missing: Vec<_> = drafts.iter().filter(lacks).map(file).collect();
    ensure!(
        missing.is_empty(),
        "no expected output for {}: {} lacks {}; add the files, or write them from a right \
         solution with `autograde bless SOLUTION`",
        plural(missing.len(), "case"),
        folder.display(),
        listed(&missing)
    );
    Ok(())
}

fn generator(root: &Path, settings: &Settings) -> Result<Option<HelperProgram>> {
    let (path, args) = match &settings.generator {
        None => return Ok(None),
        Some(TextOr::Text(path)) => (path, Vec::new()),
        Some(TextOr::Table(key)) => (&key.program, key.args.0.clone()),
    };
    Ok(Some(HelperProgram {
        path: existing(root, path, "generator")?,
        args,
        success: 0,
    }))
}
