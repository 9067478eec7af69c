//! Joins a student's files with a suite's. Wherever both have a name, it means the staff's file.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use model::names::{base_name, folder_of, stem};
use model::{Doubt, Obstacle};
use tracing::debug;

use super::clashes::{
    doubt_about_clash, doubt_about_duplicates, is_copy, is_generic_name, is_in_the_way,
};
use super::tampering::find_tampering;
use crate::assignment::ProgramChoice;
use crate::languages::frameworks::{Framework, NameClash};
use crate::languages::{SourceFile, SourceUnit, is_code};
use crate::toolchain::file_type::is_compiled;
use crate::toolchain::planner::course::Planner;
use crate::toolchain::planner::reference::ReferenceLayout;
use crate::toolchain::planner::sources::{Sources, read_supplied};

/// Without a reference solution, only these are known not to be the student's to write.
const FRAMEWORK_CLASSES: &str =
    "Test TestCase Assert Assertions Assume Assumptions Before BeforeEach Timeout";

pub struct Joined {
    /// The staff's come first.
    pub files: Vec<SourceFile>,
    /// The names of the student's files that the setting `sources` selects.
    pub selected: BTreeSet<String>,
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
        let staff = choice
            .supplied
            .iter()
            .map(|file| read_supplied(file, choice));
        let staff = staff.collect::<Result<Vec<_>>>()?;
        let mut own = sources.read_all()?;
        let mut selected = sources.selected(&choice.sources)?;
        self.drop_other_exercises(&mut own, &mut selected)?;
        own.retain(|file| may_join(file, &staff, framework));

        let all_files = [staff.as_slice(), &own].concat();
        let units = self.units(&all_files, &|file| self.is_of_family(file, family))?;
        let (staff_units, own_units): (Vec<_>, Vec<_>) =
            units.into_iter().partition(SourceUnit::is_staffs);
        let tests = TestCode::new(framework, &staff, &staff_units, self.reference_layout());
        let (left_out, mut doubts) = tests.screen(&own_units);
        if !left_out.is_empty() {
            debug!(
                ?left_out,
                "left out files of the student's that could mislead the tests"
            );
        }
        own.retain(|file| {
            !left_out.contains(file.name.as_str()) && !tests.has_file_in_place_of(&file.name)
        });

        let own_selected = own.iter().filter(|file| selected.contains(&file.name));
        doubts.extend(doubt_about_duplicates(own_selected.collect(), &staff));
        Ok(Joined {
            files: [staff, own].concat(),
            selected,
            doubts,
        })
    }

    /// Whether the file is a source in a language of `family`.
    pub(super) fn is_of_family(&self, file: &SourceFile, family: &str) -> bool {
        self.language_of(&file.name)
            .is_some_and(|language| language.family() == family)
    }

    /// Where only some files are `selected`, adds those that they share with other exercises, and
    /// drops the code that belongs to other exercises alone.
    fn drop_other_exercises(
        &self,
        files: &mut Vec<SourceFile>,
        selected: &mut BTreeSet<String>,
    ) -> Result<(), Obstacle> {
        if selected.len() == files.len() {
            return Ok(());
        }
        let selected_names: HashSet<&str> = selected.iter().map(|name| base_name(name)).collect();
        files.retain(|file| {
            let name = &file.name;
            let is_duplicate =
                is_code(name) && selected_names.contains(base_name(name)) && !is_generic_name(name);
            selected.contains(name) || !is_duplicate
        });
        selected.extend(self.shared_units(files, selected)?);

        let mut needs = HashSet::new();
        for file in files.iter().filter(|file| selected.contains(&file.name)) {
            if let Some(language) = self.language_of(&file.name) {
                needs
                    .extend((language.definition.sources.outline)(&file.name, &file.text()?).needs);
            }
        }
        let selected_folders: HashSet<&str> = selected.iter().map(|name| folder_of(name)).collect();
        files.retain(|file| {
            let folder = folder_of(&file.name);
            !is_code(&file.name)
                || folder == "."
                || selected_folders.contains(folder)
                || folder.split('/').any(|package| needs.contains(package))
                || needs.contains(stem(&file.name))
        });
        Ok(())
    }
}

/// Whether a student's file may lie beside the tests at all.
fn may_join(file: &SourceFile, staff: &[SourceFile], framework: &Framework) -> bool {
    let name = &file.name;
    let is_where_runners_go =
        name.starts_with(".runner") || (name.starts_with('.') && name.contains('/'));
    // Node would take an old `calc` for `calc.js`.
    let is_old_binary = !base_name(name).contains('.') && is_compiled(&file.path);
    !is_where_runners_go
        && !is_old_binary
        && !(framework.is_reserved)(name)
        && !staff.iter().any(|given| is_copy(file, given))
}

/// The staff's side of a suite, against which each of the student's units is checked.
struct TestCode<'a> {
    framework: &'a Framework,
    files: &'a [SourceFile],
    units: &'a [SourceUnit<'a>],
    reference: Option<&'a ReferenceLayout>,
    /// All that the staff's code names or defines.
    names: HashSet<&'a str>,
}

impl<'a> TestCode<'a> {
    fn new(
        framework: &'a Framework,
        files: &'a [SourceFile],
        units: &'a [SourceUnit<'a>],
        reference: Option<&'a ReferenceLayout>,
    ) -> Self {
        let mut names = HashSet::new();
        for unit in units {
            names.extend(unit.outline.needs.iter().map(String::as_str));
            names.extend(unit.outline.offers.iter().map(String::as_str));
        }
        Self {
            framework,
            files,
            units,
            reference,
            names,
        }
    }

    /// The names of the student's units to leave out, and the doubts about the others.
    fn screen(&self, own: &'a [SourceUnit<'a>]) -> (BTreeSet<&'a str>, Vec<Doubt>) {
        let used = self.used_among(own);
        let mut left_out = BTreeSet::new();
        let mut doubts = Vec::new();
        let mut tested = Vec::new();
        for unit in own {
            let clash = self.clash_with(unit);
            if !used.contains(unit.name()) {
                // The tests could take it for a helper of theirs, or a part of the framework.
                let could_mislead = self.names_offer_of(unit) || (self.framework.is_test)(unit);
                if clash == NameClash::Collide || could_mislead {
                    left_out.insert(unit.name());
                }
                continue;
            }
            if clash == NameClash::Collide {
                left_out.insert(unit.name());
            } else {
                tested.push(unit.file);
            }
            if clash != NameClash::Coexist && !self.is_shared_on_purpose(unit) {
                doubts.push(doubt_about_clash(unit.name()));
            }
        }
        doubts.extend(find_tampering(&tested, self.files, None));
        (left_out, doubts)
    }

    /// The units that the assignment asks for, and all that those need. All, if it asks for none.
    fn used_among(&self, own: &'a [SourceUnit<'a>]) -> HashSet<&'a str> {
        let mut used = HashSet::new();
        for unit in own.iter().filter(|unit| self.asks_for(unit)) {
            used.extend(unit.reach(own).into_iter().map(SourceUnit::name));
        }
        if used.is_empty() {
            used.extend(own.iter().map(SourceUnit::name));
        }
        used
    }

    fn asks_for(&self, unit: &SourceUnit<'_>) -> bool {
        if unit.outline.offers.is_empty() {
            return true;
        }
        if self.reference.is_some() {
            return self.is_in_reference(unit)
                && (self.names_offer_of(unit) || !(self.framework.is_test)(unit));
        }
        self.names_offer_of(unit)
            && framework_class_in(unit).is_none()
            && !self.units.iter().any(|given| share_a_name(unit, given))
    }

    /// The worst that the unit and any of the staff's files do to each other.
    fn clash_with(&self, unit: &SourceUnit<'_>) -> NameClash {
        let hides_framework = !self.is_in_reference(unit) && self.would_find_before_framework(unit);
        if hides_framework || self.has_file_in_place_of(unit.name()) {
            return NameClash::Collide;
        }
        let alike = self.units.iter().filter(|given| share_a_name(unit, given));
        let clashes = alike.map(|given| (self.framework.name_clash)(unit, given));
        clashes.max().unwrap_or(NameClash::Coexist)
    }

    fn has_file_in_place_of(&self, name: &str) -> bool {
        self.files
            .iter()
            .any(|given| is_in_the_way(name, &given.name))
    }

    /// Where Java's tests import a whole package, a class of their own package is found first.
    fn would_find_before_framework(&self, unit: &SourceUnit<'_>) -> bool {
        let Some(class) = framework_class_in(unit) else {
            return false;
        };
        self.units.iter().any(|test| {
            test.outline.needs.contains(class)
                && !test
                    .file
                    .text()
                    .is_ok_and(|text| text.contains(&format!(".{class};")))
        })
    }

    /// Whether the reference solution shows that the student was meant to have such a unit.
    fn is_shared_on_purpose(&self, unit: &SourceUnit<'_>) -> bool {
        unit.outline.offers.iter().all(|name| {
            let is_staffs = self
                .units
                .iter()
                .any(|given| given.outline.offers.contains(name));
            self.reference_offers(name) || (!is_staffs && self.is_in_reference(unit))
        })
    }

    /// Whether the staff's code names something that the unit offers.
    fn names_offer_of(&self, unit: &SourceUnit<'_>) -> bool {
        unit.outline
            .offers
            .iter()
            .any(|name| self.names.contains(name.as_str()))
    }

    fn reference_offers(&self, name: &str) -> bool {
        self.reference
            .is_some_and(|layout| layout.offers.contains(name))
    }

    fn is_in_reference(&self, unit: &SourceUnit<'_>) -> bool {
        unit.outline
            .offers
            .iter()
            .any(|name| self.reference_offers(name))
    }
}

/// The first name that it offers and that a framework has too.
fn framework_class_in<'a>(unit: &'a SourceUnit<'_>) -> Option<&'a String> {
    unit.outline
        .offers
        .iter()
        .find(|name| FRAMEWORK_CLASSES.split(' ').any(|class| class == *name))
}

fn share_a_name(own: &SourceUnit<'_>, staff: &SourceUnit<'_>) -> bool {
    !is_generic_name(own.name()) && own.offers_same_as(staff)
}
