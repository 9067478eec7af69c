//! Which file of a project is the program.

use crate::languages::names::{base_name, is_leftover, stem};
use crate::languages::{self, SCRIPTS, Unit};
use crate::model::Cause;
use crate::model::Obstacle;
use crate::text::listed;

/// The earlier, the likelier to be the program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Driver,
    NamedMain,
    Plain,
    Conditional,
    Leftover,
    Library,
    SuppliedLibrary,
}

fn is_needed(unit: &Unit<'_>, units: &[Unit<'_>]) -> bool {
    (units.iter()).any(|other| unit.is_needed_by(other) && !is_leftover(other.name()))
}

/// Whether being named `main` says too little beside `other`, a program in another language.
fn yields_to(unit: &Unit<'_>, other: &Unit<'_>) -> bool {
    let depth = |unit: &Unit<'_>| unit.name().matches('/').count();
    let is_rival = other.outline.entry.is_some() && !is_leftover(other.name());
    is_rival
        && other.language.map(|it| &it.name) != unit.language.map(|it| &it.name)
        && (unit.family == SCRIPTS || depth(other) < depth(unit))
}

fn rank(unit: &Unit<'_>, units: &[Unit<'_>]) -> Rank {
    let name = unit.name().to_lowercase();
    let is_script = unit.family == SCRIPTS;
    let is_main =
        matches!(stem(&name), "main" | "__main__") || (is_script && stem(&name) == "index");
    let is_conditional = unit.outline.entry.as_ref().is_some_and(|it| it.conditional);
    let is_library = is_script && !unit.outline.runs_alone && is_needed(unit, units);
    let drives_student = || (units.iter()).any(|it| !it.file.supplied && it.is_needed_by(unit));
    let has_rival = || units.iter().any(|other| yields_to(unit, other));
    match unit.file.supplied {
        true if !is_conditional && (!is_script || is_main || drives_student()) => Rank::Driver,
        true => Rank::SuppliedLibrary,
        false if is_main && !is_leftover(&name) && !has_rival() => Rank::NamedMain,
        false if is_library || stem(&name) == "__init__" => Rank::Library,
        false if is_leftover(&name) => Rank::Leftover,
        false if is_conditional => Rank::Conditional,
        false => Rank::Plain,
    }
}

/// The main unit, and the others that there were to choose from.
pub fn choose_main<'a, 'b>(
    units: &'b [Unit<'a>],
    named: Option<&str>,
    preferred_languages: &[String],
) -> Result<(&'b Unit<'a>, Vec<&'a str>), Obstacle> {
    let mut sources: Vec<&Unit<'_>> = units.iter().filter(|it| it.language.is_some()).collect();
    if let Some(named) = named {
        let exact = sources.iter().find(|unit| unit.name() == named);
        let mut alike = (sources.iter())
            .filter(|it| base_name(it.name()).eq_ignore_ascii_case(base_name(named)));
        let found = exact.or_else(|| alike.next().filter(|_| alike.next().is_none()));
        return found.map(|&unit| (unit, Vec::new())).ok_or_else(|| {
            let names = listed(sources.iter().map(|unit| unit.name()));
            Obstacle::Review(
                Cause::Main,
                format!("{named} is named as the main file, but the source files are {names}"),
            )
        });
    }
    let is_preferred = |unit: &&Unit<'_>| {
        unit.language
            .is_some_and(|it| preferred_languages.contains(&it.name))
    };
    if sources.iter().any(is_preferred) {
        sources.retain(is_preferred);
    }
    let is_included = |unit: &Unit<'_>| {
        languages::named(unit.family).is_some_and(|it| !it.headers.is_empty())
            && is_needed(unit, units)
    };
    let mut entries = sources.clone();
    entries.retain(|unit| unit.outline.entry.is_some() && !is_included(unit));
    if entries.is_empty() {
        // The compiler says best what is wrong, or finds a `main` that a macro or header holds.
        entries.clone_from(&sources);
        if sources.iter().all(|unit| unit.family == sources[0].family) {
            entries.truncate(1);
        }
    }
    let mut ranked: Vec<_> = entries.iter().map(|&it| (rank(it, units), it)).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let (winners, others) = ranked.split_at(ranked.partition_point(|it| it.0 == ranked[0].0));
    match *winners {
        // Beside the assignment's own `main`, the student's are no rivals.
        [(Rank::Driver, main)] => Ok((main, Vec::new())),
        [(best, main)] => {
            let rivals = others
                .iter()
                .filter(|it| it.0 < Rank::Library)
                .map(|it| it.1);
            // Where only a leftover has a `main`, the real one may be mistyped.
            sources.retain(|unit| best == Rank::Leftover && unit.outline.entry.is_none());
            Ok((main, rivals.chain(sources).map(Unit::name).collect()))
        }
        _ => Err(unclear_main(&listed(
            winners.iter().map(|(_, unit)| unit.name()),
        ))),
    }
}

pub fn unclear_main(names: &str) -> Obstacle {
    Obstacle::Review(Cause::Main, format!("{}: {names}", Cause::Main.meaning()))
}
