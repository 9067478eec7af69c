//! Which file of a project is the program.

use std::collections::BTreeSet;

use super::language::{Language, Layout};
use super::names::{UNCLEAR_MAIN, base_name, is_leftover, stem};
use super::outline::Outline;
use super::plan::SourceFile;
use crate::model::Obstacle;
use crate::text::listed;

/// A source file or header, and what is in it.
pub struct Unit<'a> {
    pub file: &'a SourceFile,
    /// None for a header.
    pub language: Option<&'a Language>,
    pub outline: Outline,
}

impl Unit<'_> {
    pub fn layout(&self) -> Layout {
        self.language
            .map_or(Layout::C, |language| language.traits.layout)
    }

    /// Whether `other` includes or imports this.
    pub fn is_needed_by(&self, other: &Self) -> bool {
        let names_it =
            |include: &String| base_name(include).eq_ignore_ascii_case(base_name(&self.file.name));
        self.file.name != other.file.name
            && self.layout() == other.layout()
            && match self.layout() {
                Layout::C => other.outline.needs.iter().any(names_it),
                Layout::Java => self
                    .outline
                    .types
                    .iter()
                    .any(|name| other.outline.needs.contains(name)),
                _ => other.outline.needs.contains(stem(&self.file.name)),
            }
    }

    /// Whether being named `main` says too little beside `other`, a program in another language.
    fn yields_to(&self, other: &Self) -> bool {
        let depth = |unit: &Self| unit.file.name.matches('/').count();
        let is_rival = other.outline.entry.is_some() && !is_leftover(&other.file.name);
        let ending = |unit: &Self| unit.language.map(|language| language.name.clone());
        is_rival
            && ending(other) != ending(self)
            && (self.layout() == Layout::Script || depth(other) < depth(self))
    }

    /// Lower is likelier to be the program.
    fn rank(&self, units: &[Self]) -> u8 {
        let name = self.file.name.to_lowercase();
        let is_script = self.layout() == Layout::Script;
        let is_main =
            matches!(stem(&name), "main" | "__main__") || (is_script && stem(&name) == "index");
        let is_conditional = self
            .outline
            .entry
            .as_ref()
            .is_some_and(|entry| entry.conditional);
        let is_library = is_script
            && !self.outline.runs_alone
            && units
                .iter()
                .any(|other| self.is_needed_by(other) && !is_leftover(&other.file.name));
        let drives_student = || {
            units
                .iter()
                .any(|other| !other.file.supplied && other.is_needed_by(self))
        };
        match self.file.supplied {
            true if !is_conditional && (!is_script || is_main || drives_student()) => 0,
            true => 6,
            false
                if is_main
                    && !is_leftover(&name)
                    && !units.iter().any(|other| self.yields_to(other)) =>
            {
                1
            }
            false if is_library || stem(&name) == "__init__" => 5,
            false if is_leftover(&name) => 4,
            false if is_conditional => 3,
            false => 2,
        }
    }
}

/// The main unit, and the others that there were to choose from.
pub fn choose_main<'a, 'b>(
    units: &'b [Unit<'a>],
    named: Option<&str>,
    preferred_languages: &[String],
) -> Result<(&'b Unit<'a>, Vec<String>), Obstacle> {
    let sources = units.iter().filter(|unit| unit.language.is_some());
    if let Some(named) = named {
        let exact = sources.clone().find(|unit| unit.file.name == named);
        let mut alike = sources
            .clone()
            .filter(|unit| base_name(&unit.file.name).eq_ignore_ascii_case(base_name(named)));
        let found = exact.or_else(|| alike.next().filter(|_| alike.next().is_none()));
        return found.map(|unit| (unit, Vec::new())).ok_or_else(|| {
            Obstacle::Review(format!(
                "{named} is named as the main file, but the source files are {}",
                listed(sources.map(|unit| &unit.file.name))
            ))
        });
    }
    let is_preferred = |unit: &&Unit<'_>| {
        unit.language
            .is_some_and(|language| preferred_languages.contains(&language.name))
    };
    let mut sources: Vec<&Unit<'_>> = sources.collect();
    if sources.iter().any(is_preferred) {
        sources.retain(is_preferred);
    }
    let is_included = |unit: &Unit<'_>| {
        unit.layout() == Layout::C
            && units
                .iter()
                .any(|other| unit.is_needed_by(other) && !is_leftover(&other.file.name))
    };
    let mut entries: Vec<&Unit<'_>> = sources
        .iter()
        .copied()
        .filter(|unit| unit.outline.entry.is_some() && !is_included(unit))
        .collect();
    if entries.is_empty() {
        // The compiler says best what is wrong, or finds a `main` that a macro or header holds.
        let languages: BTreeSet<_> = sources.iter().map(|unit| unit.layout() as u8).collect();
        entries = if languages.len() == 1 {
            sources[..1].to_vec()
        } else {
            sources.clone()
        };
    }
    let mut ranked: Vec<(u8, &Unit<'_>)> = entries
        .iter()
        .map(|&unit| (unit.rank(units), unit))
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let best = ranked.first().map_or(0, |(rank, _)| *rank);
    let (winners, others) = ranked.split_at(ranked.partition_point(|(rank, _)| *rank == best));
    match *winners {
        // Beside the assignment's own `main`, the student's are no rivals.
        [(0, main)] => Ok((main, Vec::new())),
        [(_, main)] => {
            let rivals = others
                .iter()
                .filter(|(rank, _)| *rank < 5)
                .map(|(_, unit)| *unit);
            // Where only a leftover has a `main`, the real one may be mistyped.
            let mistyped = sources
                .into_iter()
                .filter(|unit| best == 4 && unit.outline.entry.is_none());
            Ok((
                main,
                rivals
                    .chain(mistyped)
                    .map(|unit| unit.file.name.clone())
                    .collect(),
            ))
        }
        _ => Err(Obstacle::Review(format!(
            "{UNCLEAR_MAIN}: {}",
            listed(winners.iter().map(|(_, unit)| &unit.file.name))
        ))),
    }
}
