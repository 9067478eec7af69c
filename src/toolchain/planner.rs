//! Decides what a submission's program is, without running anything of the student's.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Context;
use globset::{GlobBuilder, GlobSetBuilder};

use super::build::Builder;
use super::choose::{Unit, choose_main};
use super::executable::{self, Start};
use super::language::{Language, Layout};
use super::make;
use super::names::{base_name, folder_of, is_header, is_leftover, stem};
use super::outline::{Entry, Outline, outline};
use super::plan::{Kind, Plan, Project, Recipe, SourceFile};
use super::recipes::{reached_from, recipes};
use crate::assignment::{ProgramChoice, SuppliedFor};
use crate::model::Obstacle;
use crate::text::listed;

const MOST_SOURCE_FILES: usize = 1000;

/// A private copy of somebody's files.
pub struct Sources<'a> {
    pub root: &'a Path,
    /// Relative to `root`.
    pub files: &'a [String],
    /// The folders that were taken off the front of `files`, which a glob may still name.
    pub wrapper: &'a str,
    /// The main file, where a person has named it.
    pub main: Option<&'a str>,
    /// Of programs in several languages, one in these is taken.
    pub preferred_languages: &'a [String],
}

impl Builder<'_> {
    pub fn plan(&self, sources: &Sources<'_>, choice: &ProgramChoice) -> Result<Plan, Obstacle> {
        let own = sources
            .files
            .iter()
            .map(|name| SourceFile::read(name, sources.root.join(name), false));
        let mut files = own.collect::<anyhow::Result<Vec<_>>>()?;
        let mut picked = pick(&files, sources.wrapper, &choice.sources)?;
        picked.extend(self.shared_units(&files, &picked)?);
        let own_languages: BTreeSet<&str> = picked
            .iter()
            .filter_map(|name| self.language_of(name))
            .map(|own| own.name.as_str())
            .collect();
        let is_executable =
            own_languages.is_empty() && files.iter().any(|file| executable::is_binary(&file.path));
        for supplied in choice.supplied.iter().filter(|_| !is_executable) {
            let has_own_folder = |name: &&str| {
                choice
                    .supplied
                    .iter()
                    .any(|other| other.language == SuppliedFor::Language((*name).to_owned()))
            };
            let applies = match &supplied.language {
                SuppliedFor::Any => true,
                SuppliedFor::Language(name) => own_languages.contains(name.as_str()),
                SuppliedFor::Default => !own_languages.iter().any(has_own_folder),
            };
            if applies {
                files.retain(|file| {
                    file.supplied
                        || !base_name(&file.name).eq_ignore_ascii_case(base_name(&supplied.name))
                });
                files.push(SourceFile::read(
                    &supplied.name,
                    supplied.path.clone(),
                    true,
                )?);
                picked.insert(supplied.name.clone());
            }
        }
        let is_source = |file: &SourceFile| {
            picked.contains(&file.name) && self.language_of(&file.name).is_some()
        };
        let names_other_file = sources
            .main
            .is_some_and(|main| self.language_of(main).is_none());
        let mut plan = if files.iter().any(is_source) && !names_other_file {
            if files
                .iter()
                .all(|file| file.supplied || !(is_source(file) || is_header(&file.name)))
            {
                return Err(Obstacle::Review(
                    "there is no source file of the student's own".to_owned(),
                ));
            }
            let may_use_make =
                choice.sources.is_empty() && choice.supplied.is_empty() && sources.main.is_none();
            self.plan_project(&files, &is_source, sources, may_use_make)?
        } else {
            let candidates: Vec<&SourceFile> = files
                .iter()
                .filter(|file| picked.contains(&file.name))
                .collect();
            let (main, start) = executable::choose(&candidates, sources.main)?;
            Plan::new(&files, &main.name, self.kind_of(main, start)?)
        };
        plan.seal();
        Ok(plan)
    }

    pub(super) fn language_of(&self, file: &str) -> Option<&Language> {
        self.languages().iter().find(|language| language.owns(file))
    }

    /// The C and C++ files that were not picked, but implement a header that a picked one includes.
    fn shared_units(
        &self,
        files: &[SourceFile],
        picked: &BTreeSet<String>,
    ) -> Result<Vec<String>, Obstacle> {
        if picked.len() == files.len() {
            return Ok(Vec::new());
        }
        let units = self.units(files, &|file| {
            self.language_of(&file.name)
                .is_some_and(|it| it.traits.layout == Layout::C)
        })?;
        let reached = units
            .iter()
            .filter(|unit| picked.contains(&unit.file.name))
            .flat_map(|unit| reached_from(unit, &units));
        Ok(reached
            .filter(|unit| unit.outline.entry.is_none())
            .map(|unit| unit.file.name.clone())
            .collect())
    }

    fn kind_of(&self, main: &SourceFile, start: Start) -> Result<Kind, Obstacle> {
        let Start::Script(mut words) = start else {
            return Ok(Kind::Binary);
        };
        let interpreter = words.first().map_or("", |word| base_name(word));
        let runs_it = |language: &&Language| {
            language.runs_source()
                && [interpreter, &format!("{interpreter}3")].contains(&language.run[0].as_str())
        };
        if let Some(language) = self.languages().iter().find(runs_it) {
            let recipe = Recipe {
                files: vec![main.name.clone()],
                arguments: vec![format!("./{}", main.name)],
                note: None,
            };
            let (toolchain, class) = (self.toolchain(language)?, main.name.clone());
            return Ok(Kind::Source(Project {
                toolchain,
                class,
                makefile: None,
                recipes: vec![recipe],
                doubt: None,
            }));
        }
        let path = executable::system_interpreter(&main.name, interpreter)?;
        words[0] = path.to_string_lossy().into_owned();
        Ok(Kind::Script(words))
    }

    fn plan_project(
        &self,
        files: &[SourceFile],
        is_source: &dyn Fn(&SourceFile) -> bool,
        sources: &Sources<'_>,
        may_use_make: bool,
    ) -> Result<Plan, Obstacle> {
        let units = self.units(files, is_source)?;
        let c_unit = units
            .iter()
            .find(|unit| unit.language.is_some() && unit.layout() == Layout::C);
        let makefile = c_unit
            .filter(|_| may_use_make)
            .and_then(|_| make::find_makefile(files));
        let (main, mut rivals, doubt) = match (
            choose_main(&units, sources.main, sources.preferred_languages),
            c_unit,
        ) {
            (Ok((main, rivals)), _) => (main, rivals, None),
            (Err(Obstacle::Review(doubt)), Some(unit)) if makefile.is_some() => {
                (unit, Vec::new(), Some(doubt))
            }
            (Err(obstacle), _) => return Err(obstacle),
        };
        let Some(mut language) = main.language else {
            return Err(Obstacle::Review(format!(
                "{} is not a source file",
                main.file.name
            )));
        };
        let cpp = reached_from(main, &units)
            .into_iter()
            .filter(|unit| unit.outline.entry.is_none())
            .filter_map(|unit| unit.language)
            .find(|other| other.name == "cpp");
        language = cpp.filter(|_| language.name == "c").unwrap_or(language);
        let recipes = if doubt.is_some() {
            Vec::new()
        } else {
            recipes(main, &units, files, language)?
        };
        let own_main = units.iter().find(|unit| {
            main.file.supplied
                && !unit.file.supplied
                && unit.layout() == Layout::C
                && unit.outline.entry.is_some()
        });
        let second_main = own_main.map(|unit| {
            let name = &unit.file.name;
            format!("{name} has a `main` besides the assignment's, and the build fails without it")
        });
        let class = main.outline.entry.as_ref().and_then(|it| it.class.clone());
        let project = Project {
            toolchain: self.toolchain(language)?,
            class: class.unwrap_or_else(|| stem(&main.file.name).to_owned()),
            makefile: makefile.filter(|_| main.layout() == Layout::C),
            recipes,
            doubt: doubt.or(second_main),
        };
        let mut plan = Plan::new(files, &main.file.name, Kind::Source(project));
        if !rivals.is_empty() {
            let others = listed(&rivals);
            plan.notes.push(format!(
                "{} was taken as the program, not {others}",
                plan.main
            ));
        }
        // An old copy that says so in its name leaves no doubt.
        rivals.retain(|rival| !is_leftover(rival) || !stem(rival).starts_with(stem(&plan.main)));
        plan.rivals = rivals;
        plan.aliases = [
            windows_spellings(&units),
            package_names(&units, sources.wrapper),
        ]
        .concat();
        for unit in &units {
            plan.name_for_class(unit);
        }
        Ok(plan)
    }

    fn units<'a>(
        &'a self,
        files: &'a [SourceFile],
        is_source: &dyn Fn(&SourceFile) -> bool,
    ) -> Result<Vec<Unit<'a>>, Obstacle> {
        let files: Vec<_> = files
            .iter()
            .filter(|file| is_source(file) || is_header(&file.name))
            .collect();
        if files.len() > MOST_SOURCE_FILES {
            return Err(Obstacle::Review(format!(
                "there are more than {MOST_SOURCE_FILES} source files"
            )));
        }
        let unit = |file: &'a SourceFile| {
            let language = self.language_of(&file.name);
            let outline = match language.map_or(Layout::C, |language| language.traits.layout) {
                layout if layout == Layout::Java || files.len() > 1 => {
                    outline(&file.text()?, layout)
                }
                _ => Outline {
                    entry: Some(Entry::default()),
                    ..Outline::default()
                },
            };
            Ok(Unit {
                file,
                language,
                outline,
            })
        };
        files.iter().copied().map(unit).collect()
    }
}

/// The names that `globs` select, by any end of their path.
fn pick(
    files: &[SourceFile],
    wrapper: &str,
    globs: &[String],
) -> Result<BTreeSet<String>, Obstacle> {
    let names = files.iter().map(|file| file.name.as_str());
    if globs.is_empty() {
        return Ok(names.map(str::to_owned).collect());
    }
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        set.add(
            GlobBuilder::new(glob)
                .case_insensitive(true)
                .build()
                .context("autograde.toml: `sources`")?,
        );
    }
    let set = set.build().context("autograde.toml: `sources`")?;
    let matches = |name: &&str| {
        let path = format!("/{wrapper}/{name}");
        path.match_indices('/')
            .any(|(at, _)| set.is_match(&path[at + 1..]))
    };
    let picked: BTreeSet<String> = names.clone().filter(matches).map(str::to_owned).collect();
    if picked.is_empty() {
        return Err(Obstacle::Review(format!(
            "no file matches {}; there are {}",
            globs.join(", "),
            listed(names)
        )));
    }
    Ok(picked)
}

/// For each include that only Windows would find: the name that it uses, and the file's own.
fn windows_spellings(units: &[Unit<'_>]) -> Vec<(String, String)> {
    let mut aliases = BTreeSet::new();
    for unit in units.iter().filter(|unit| unit.layout() == Layout::C) {
        for include in &unit.outline.needs {
            let is_exact = units
                .iter()
                .any(|other| base_name(&other.file.name) == base_name(include))
                && !include.contains('\\');
            let stays_inside = include
                .split('/')
                .all(|part| !matches!(part, "" | ".." | "."));
            let meant = units
                .iter()
                .find(|other| base_name(&other.file.name).eq_ignore_ascii_case(base_name(include)));
            if let Some(meant) = meant.filter(|_| !is_exact && stays_inside) {
                aliases.insert((
                    format!("{}/{include}", folder_of(&unit.file.name)),
                    meant.file.name.clone(),
                ));
            }
        }
    }
    aliases.into_iter().collect()
}

/// Where scripts import each other through a folder that was taken off, their names within it.
fn package_names(units: &[Unit<'_>], wrapper: &str) -> Vec<(String, String)> {
    let package = base_name(wrapper);
    let scripts = units.iter().filter(|unit| unit.layout() == Layout::Script);
    let is_imported = !package.is_empty()
        && scripts
            .clone()
            .any(|unit| unit.outline.needs.contains(package));
    let is_module = scripts.clone().any(|unit| stem(&unit.file.name) == package);
    let within = |unit: &Unit<'_>| {
        (
            format!("{package}/{}", unit.file.name),
            unit.file.name.clone(),
        )
    };
    scripts
        .filter(|_| is_imported && !is_module)
        .map(within)
        .collect()
}

impl Plan {
    /// Java wants a public class in a file of its name, which an upload form may have changed.
    fn name_for_class(&mut self, unit: &Unit<'_>) {
        let old = &unit.file.name;
        let Some(class) = unit
            .outline
            .public_type
            .as_ref()
            .filter(|class| class.chars().all(|c| c.is_alphanumeric() || c == '_'))
        else {
            return;
        };
        let new = format!("{}{class}.java", &old[..old.len() - base_name(old).len()]);
        let Kind::Source(project) = &mut self.kind else {
            return;
        };
        if self.files.iter().any(|file| file.name == new) {
            return;
        }
        let words = project
            .recipes
            .iter_mut()
            .flat_map(|recipe| &mut recipe.arguments);
        let names = self
            .files
            .iter_mut()
            .map(|file| &mut file.name)
            .chain(words);
        names
            .filter(|name| *name == old)
            .for_each(|name| name.clone_from(&new));
        self.notes.push(format!(
            "{old} was built as {new}, the name of its public class"
        ));
    }
}
