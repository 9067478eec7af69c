//! C and C++: each source is preprocessed, parsed, and searched for names that are the library's.

mod condition;
mod library;
mod macros;
mod names;
mod scopes;
mod unit;

use names::Program;
use unit::{Branches, TranslationUnit};

use super::evidence::{Sightings, Use};
use super::{Rules, Subject};
use crate::rules::settings::Rule;
use crate::syntax::{Grammar, Reader, Unread};

const CONDITIONAL: &str =
    "an #if on a macro from outside the source decides whether it is compiled";

pub(super) fn scan<'a>(
    rules: &Rules,
    files: &[&'a str],
    subject: &Subject,
    reader: &mut Reader<'a>,
    evidence: &mut Sightings<'a>,
) -> Result<(), Unread> {
    let (mut likely, mut possible) = (Program::default(), Program::default());
    let mut if_all_compiled = Sightings::default();
    let built_as_cpp = subject.is_in("cpp") && !subject.is_in("c");
    for file in files {
        let is_cpp = built_as_cpp || !file.ends_with(".c");
        let mut read = |branches, program: &mut Program<'a>, evidence: &mut Sightings<'a>| {
            let unit = unit::preprocess(file, is_cpp, subject.flags, branches, reader)?;
            check_headers(rules, &unit, evidence);
            let grammar = if is_cpp { Grammar::Cpp } else { Grammar::C };
            let tree = reader.parse(grammar, &unit.text, file)?;
            names::collect(rules, &unit, &tree, program, evidence);
            Ok(unit.has_unlikely_branches)
        };
        if read(Branches::Likely, &mut likely, evidence)? {
            read(Branches::All, &mut possible, &mut if_all_compiled)?;
        }
    }
    possible.add_functions_of(&likely);
    likely.finish(evidence);
    possible.finish(&mut if_all_compiled);

    for found in if_all_compiled.uses {
        let doubt = Some(CONDITIONAL);
        evidence.add(Use { doubt, ..found });
    }
    for construct in if_all_compiled.constructs {
        evidence.doubt(Rule::from(construct).name(), CONDITIONAL);
    }
    for (function, owners) in if_all_compiled.functions {
        if (evidence.functions.get(&function)).is_none_or(|seen| !seen.is_superset(&owners)) {
            evidence.doubt(&function, CONDITIONAL);
        }
    }
    Ok(())
}

fn check_headers<'a>(rules: &Rules, unit: &TranslationUnit<'a>, evidence: &mut Sightings<'a>) {
    for (included, place) in &unit.libraries {
        if rules.forbids_containers() && library::is_container(included) {
            let what = format!("includes <{included}>");
            evidence.add_certain(Rule::StlContainers, what, *place);
        }
        let mut forbidden = rules.forbid_headers.iter();
        if let Some(header) = forbidden.find(|header| library::provides(included, header)) {
            let what = if header == included {
                format!("includes <{header}>")
            } else {
                format!("includes <{included}> and so <{header}>")
            };
            evidence.add_certain(Rule::ForbidHeaders, what, *place);
        }
    }
}
