//! C and C++: each source is preprocessed, parsed, and searched for names that are the library's.

mod condition;
mod declarations;
mod library;
mod macros;
mod names;
mod scopes;
mod unit;

use names::Program;
use unit::{Branches, TranslationUnit};

use super::evidence::{Evidence, Use};
use super::{Rules, Subject};
use crate::rules::settings::Rule;
use crate::syntax::{Grammar, ReadError, SourceReader};

const CONDITIONAL: &str =
    "an #if on a macro from outside the source decides whether it is compiled";

pub(super) fn scan<'a>(
    rules: &Rules,
    files: &[&'a str],
    subject: &Subject,
    reader: &mut SourceReader<'a>,
    evidence: &mut Evidence<'a>,
) -> Result<(), ReadError> {
    let (mut likely, mut possible) = (Program::default(), Program::default());
    let mut if_all_compiled = Evidence::default();
    let built_as_cpp = subject.is_in("cpp") && !subject.is_in("c");
    for file in files {
        let is_cpp = built_as_cpp || !file.ends_with(".c");
        let mut read = |branches, program: &mut Program<'a>, evidence: &mut Evidence<'a>| {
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
    add_as_doubtful(if_all_compiled, evidence);
    Ok(())
}

/// What shows only if every branch of an `#if` is read decides no rule, but leaves it open.
fn add_as_doubtful<'a>(if_all_compiled: Evidence<'a>, evidence: &mut Evidence<'a>) {
    for found in if_all_compiled.uses {
        let doubt = Some(CONDITIONAL);
        evidence.add(Use { doubt, ..found });
    }
    for construct in if_all_compiled.constructs {
        evidence.doubt(Rule::from(construct).name(), CONDITIONAL);
    }
    for (function, owners) in if_all_compiled.functions {
        if evidence
            .functions
            .get(&function)
            .is_none_or(|seen| !seen.is_superset(&owners))
        {
            evidence.doubt(&function, CONDITIONAL);
        }
    }
}

fn check_headers<'a>(rules: &Rules, unit: &TranslationUnit<'a>, evidence: &mut Evidence<'a>) {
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
