//! Joins a student's files with a suite's. Wherever both have a name, it means the staff's file.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use model::names::{base_name, folder_of, is_leftover, stem};
use model::text::{listed, pattern, printable};
use model::{Cause, Doubt, Obstacle, Owner, Stands};

use super::tampering::find_tampering;
use crate::assignment::ProgramChoice;
use crate::languages::frameworks::{Framework, NameClash};
use crate::languages::{SourceFile, SourceUnit, is_code};
use crate::toolchain::executable::is_program;
use crate::toolchain::planner::{Planner, of_course};
use crate::toolchain::reference::Layout;
use crate::toolchain::sources::Sources;

/// Without a reference solution, only these are known not to be the student's to write.
const NAMES_OF_FRAMEWORKS: [&str; 9] = [
    "Test",
    "TestCase",
    "Assert",
    "Assertions",
    "Assume",
    "Assumptions",
    "Before",
    "BeforeEach",
    "Timeout",
];

pub struct Joined {
    /// The staff's come first.
    pub files: Vec<SourceFile>,
    /// The names of the student's that `sources` selects.
    pub picked: BTreeSet<String>,
    pub doubts: Vec<Doubt>,
}

impl Planner {
    pub(super) fn join(
        &self,
        framework: &Framework,
        family: &str,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<Joined, Obstacle> {
        let staff = choice.supplied.iter().map(|file| of_course(file, choice));
        let staff = staff.collect::<Result<Vec<_>>>()?;
        let (mut own, picked) = self.files_of_exercise(sources, choice)?;
        own.retain(|file| !(framework.is_intruder)(&file.name) && !is_graders(&file.name));
        own.retain(|file| !staff.iter().any(|given| is_copy(file, given)));
        // Node would take an old `calc` for `calc.js`.
        own.retain(|file| base_name(&file.name).contains('.') || !is_program(&file.path));

        let is_source = |file: &SourceFile| {
            let language = self.language_of(&file.name);
            language.is_some_and(|language| language.definition.sources.family == family)
        };
        let all = [&staff[..], &own].concat();
        let units = self.units(&all, &is_source)?.into_iter();
        let (staff_units, own_units): (Vec<_>, Vec<_>) =
            units.partition(|unit| unit.file.is_staffs());
        let uses = Uses::of(&own_units, &staff_units, framework, self.reference_layout());
        let mut doubts = Vec::new();
        let mut left_out = HashSet::new();
        for unit in &own_units {
            let is_replaced = staff
                .iter()
                .any(|given| is_in_the_way(unit.name(), &given.name));
            let namesakes = staff_units
                .iter()
                .filter(|given| shares_a_name(unit, given));
            let clashes: Vec<_> = namesakes
                .map(|given| (framework.namesakes)(unit, given))
                .collect();
            let must_go = is_replaced
                || clashes.contains(&NameClash::Collide)
                || !uses.is_in_reference(unit) && hides_part_of_framework(unit, &staff_units);
            if !uses.is_used(unit) {
                if must_go || uses.could_mislead(unit) || (framework.is_test)(unit) {
                    left_out.insert(unit.name().to_owned());
                }
                continue;
            }
            if must_go {
                left_out.insert(unit.name().to_owned());
            }
            let is_shared_on_purpose = unit.outline.offers.iter().all(|name| {
                let is_staffs = staff_units
                    .iter()
                    .any(|given| given.outline.offers.contains(name));
                uses.reference_offers(name) || !is_staffs && uses.is_in_reference(unit)
            });
            if (must_go || clashes.contains(&NameClash::Shadow)) && !is_shared_on_purpose {
                doubts.push(doubt_about_own_namesake(unit.name()));
            }
        }
        let mut tested: Vec<&SourceUnit<'_>> = own_units.iter().collect();
        tested.retain(|unit| uses.is_used(unit) && !left_out.contains(unit.name()));
        let tested_files: Vec<&SourceFile> = tested.iter().map(|unit| unit.file).collect();
        doubts.extend(find_tampering(&tested_files, &staff, None));

        own.retain(|file| {
            !left_out.contains(&file.name)
                && !staff
                    .iter()
                    .any(|given| is_in_the_way(&file.name, &given.name))
        });
        let chosen: Vec<&SourceFile> = own
            .iter()
            .filter(|file| picked.contains(&file.name))
            .collect();
        doubts.extend(doubt_about_twins(&chosen, &staff));
        Ok(Joined {
            files: [staff, own].concat(),
            picked,
            doubts,
        })
    }

    /// The student's files without the code of other exercises, and the names of those to build.
    fn files_of_exercise(
        &self,
        sources: &Sources<'_>,
        choice: &ProgramChoice,
    ) -> Result<(Vec<SourceFile>, BTreeSet<String>), Obstacle> {
        let read = |name: &String| SourceFile::read(name, sources.root.join(name), Owner::Student);
        let mut files = sources.files.iter().map(read).collect::<Result<Vec<_>>>()?;
        let mut picked: BTreeSet<String> = sources
            .matching(&choice.sources)?
            .into_iter()
            .cloned()
            .collect();
        if picked.len() == files.len() {
            return Ok((files, picked));
        }
        let picked_names: HashSet<String> = picked
            .iter()
            .map(|name| base_name(name).to_owned())
            .collect();
        files.retain(|file| {
            picked.contains(&file.name)
                || !is_code(&file.name)
                || !picked_names.contains(base_name(&file.name))
                || is_generic_name(&file.name)
        });
        picked.extend(self.shared_units(&files, &picked)?);
        let mut needs = HashSet::new();
        for file in files.iter().filter(|file| picked.contains(&file.name)) {
            if let Some(language) = self.language_of(&file.name) {
                needs
                    .extend((language.definition.sources.outline)(&file.name, &file.text()?).needs);
            }
        }
        let folders: HashSet<&str> = picked.iter().map(|name| folder_of(name)).collect();
        files.retain(|file| {
            let folder = folder_of(&file.name);
            !is_code(&file.name)
                || folder == "."
                || folders.contains(folder)
                || folder.split('/').any(|package| needs.contains(package))
                || needs.contains(stem(&file.name))
        });
        Ok((files, picked))
    }
}

/// Which of a student's files have a part in what is tested.
struct Uses<'a> {
    reference: Option<&'a Layout>,
    /// All that the staff's code names or defines.
    names_in_tests: HashSet<&'a str>,
    /// The files that the assignment asks for, and all that those need. None if it has none such.
    used: Option<HashSet<&'a str>>,
}

impl<'a> Uses<'a> {
    fn of(
        own: &'a [SourceUnit<'a>],
        staff: &'a [SourceUnit<'a>],
        framework: &Framework,
        reference: Option<&'a Layout>,
    ) -> Self {
        let outlines = staff.iter().map(|unit| &unit.outline);
        let names = outlines.flat_map(|outline| outline.needs.iter().chain(&outline.offers));
        let mut uses = Self {
            reference,
            names_in_tests: names.map(String::as_str).collect(),
            used: None,
        };
        let is_asked_for = |unit: &&SourceUnit<'_>| {
            let is_named = |name: &String| uses.names_in_tests.contains(name.as_str());
            let is_frameworks = |name: &String| NAMES_OF_FRAMEWORKS.contains(&name.as_str());
            let offers = &unit.outline.offers;
            match reference {
                _ if offers.is_empty() => true,
                Some(_) => {
                    uses.is_in_reference(unit)
                        && (offers.iter().any(is_named) || !(framework.is_test)(unit))
                }
                None => {
                    offers.iter().any(is_named)
                        && !offers.iter().any(is_frameworks)
                        && !staff.iter().any(|given| shares_a_name(unit, given))
                }
            }
        };
        let reached = own
            .iter()
            .filter(is_asked_for)
            .flat_map(|unit| unit.reach(own));
        let used: HashSet<&str> = reached.map(SourceUnit::name).collect();
        uses.used = (!used.is_empty()).then_some(used);
        uses
    }

    fn reference_offers(&self, name: &str) -> bool {
        (self.reference).is_some_and(|layout| layout.offers.contains(name))
    }

    fn is_in_reference(&self, unit: &SourceUnit<'_>) -> bool {
        (unit.outline.offers.iter()).any(|name| self.reference_offers(name))
    }

    fn is_used(&self, unit: &SourceUnit<'_>) -> bool {
        (self.used.as_ref()).is_none_or(|used| used.contains(unit.name()))
    }

    /// Whether the tests could take it for a helper of theirs, a part of the framework or a library.
    fn could_mislead(&self, unit: &SourceUnit<'_>) -> bool {
        (unit.outline.offers.iter()).any(|name| self.names_in_tests.contains(name.as_str()))
    }
}

pub fn doubt_about_own_namesake(name: &str) -> Doubt {
    let name = printable(name);
    let reason =
        format!("its code uses its own {name}, and the tests need that name for something else");
    Cause::Upload.doubt(Stands::UnlessAllPass, reason)
}

/// Whether it lies where the grader puts a runner's files.
fn is_graders(name: &str) -> bool {
    name.starts_with(".runner") || name.starts_with('.') && name.contains('/')
}

/// Where Java's tests import a whole package, a class of their own package is found first.
fn hides_part_of_framework(own: &SourceUnit<'_>, staff: &[SourceUnit<'_>]) -> bool {
    let mut names = own.outline.offers.iter();
    let Some(name) = names.find(|name| NAMES_OF_FRAMEWORKS.contains(&name.as_str())) else {
        return false;
    };
    let is_imported = |test: &SourceUnit<'_>| {
        (test.file.text()).is_ok_and(|text| text.contains(&format!(".{name};")))
    };
    (staff.iter()).any(|test| test.outline.needs.contains(name) && !is_imported(test))
}

fn shares_a_name(own: &SourceUnit<'_>, staff: &SourceUnit<'_>) -> bool {
    let is_shared = |name: &String| staff.outline.offers.contains(name);
    !is_generic_name(own.name()) && own.outline.offers.iter().any(is_shared)
}

/// Whether a student's file lies where the staff's must, or in a package that would be found first.
fn is_in_the_way(own: &str, staff: &str) -> bool {
    let package = staff.rsplit_once('.').map_or(staff, |(start, _)| start);
    own == staff
        || staff.starts_with(&format!("{own}/"))
        || own.starts_with(&format!("{staff}/"))
        || own == format!("{package}/__init__.py")
}

/// Such a name means something else in each folder.
fn is_generic_name(name: &str) -> bool {
    pattern!(r"(?:^|/)(?:__init__|main|mod|index)\.\w+$").is_match(name)
}

pub fn are_namesakes(one: &SourceFile, other: &SourceFile) -> bool {
    base_name(&one.name).eq_ignore_ascii_case(base_name(&other.name)) && !is_generic_name(&one.name)
}

/// Whether a student's file is the staff's, perhaps edited or in another folder. Code that only has
/// its name is the student's own.
pub fn is_copy(own: &SourceFile, staff: &SourceFile) -> bool {
    let lines = |file: &SourceFile| -> HashSet<String> {
        let text = file.text().unwrap_or_default();
        let is_telling = |line: &&str| pattern!(r"^\s*(?:#\s*define|[^#\s].*\w)").is_match(line);
        let telling = text.lines().filter(is_telling);
        telling
            .map(|line| line.split_whitespace().collect())
            .collect()
    };
    if !are_namesakes(own, staff) {
        return false;
    }
    let given = lines(staff);
    !is_code(&own.name) || given.intersection(&lines(own)).count() * 2 > given.len()
}

/// Of two files with one name, the tests may have found the wrong one.
fn doubt_about_twins(own: &[&SourceFile], staff: &[SourceFile]) -> Option<Doubt> {
    let code = staff.iter().filter(|file| is_code(&file.name));
    let tests: String = code.flat_map(SourceFile::text).collect();
    let is_named_with_folder = |file: &SourceFile| {
        let folder = base_name(folder_of(&file.name));
        let is_in_path = |joint| tests.contains(&format!("{folder}{joint}{}", stem(&file.name)));
        !folder.is_empty() && folder != "src" && [".", "/", " import "].into_iter().any(is_in_path)
    };
    let is_used =
        |file: &SourceFile| file.name.ends_with("lib.rs") || tests.contains(stem(&file.name));
    let mut own = own.to_vec();
    own.retain(|file| is_code(&file.name) && !is_leftover(&file.name));
    own.sort_by_key(|file| base_name(&file.name).to_lowercase());
    let [one, other] = own.array_windows().find(|[one, other]| {
        are_namesakes(one, other)
            && one.digest != other.digest
            && is_used(one)
            && !is_named_with_folder(one)
            && !is_named_with_folder(other)
    })?;
    let reason = format!(
        "the tests could use either of two files: {}",
        listed([&one.name, &other.name])
    );
    Some(Cause::Upload.doubt(Stands::UnlessAllPass, reason))
}
