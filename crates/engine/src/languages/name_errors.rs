//! Finds the student's definition that an error in the staff's code is about.

use model::Place;
use model::text::{identifiers, pattern};

use super::code::Code;

/// The share of pairs of letters that two names must have in common, for one to be meant as the other.
const MIN_LIKENESS: f64 = 0.5;
/// The kinds of nodes that define a name, in all grammars.
const KINDS: [&str; 11] = [
    "class_declaration",
    "class_definition",
    "class_specifier",
    "constructor_declaration",
    "enum_declaration",
    "function_declarator",
    "function_definition",
    "interface_declaration",
    "method_declaration",
    "namespace_definition",
    "struct_specifier",
];

struct DefinedName<'a> {
    name: &'a str,
    place: Place,
}

/// Its line, and what to say of that. `error` is from a test or a driver that uses `code`.
pub fn definition_meant(error: &str, code: &[Code]) -> Option<(Place, String)> {
    let all = Vec::from_iter(code.iter().flat_map(definitions_in));
    let words = identifiers(error);
    let mut named = words.filter_map(|word| all.iter().find(|own| own.name == word));
    let Some(missed) = missed_name(error) else {
        // Of `Jar.deposit`, the method says more than the class.
        let is_method = |own: &&DefinedName| own.name.starts_with(|c: char| !c.is_uppercase());
        let own = named.clone().find(is_method).or(named.next())?;
        let words = format!(
            "the assignment's use of `{}` does not fit this definition",
            own.name
        );
        return Some((own.place.clone(), words));
    };
    let likeness =
        |own: &DefinedName| strsim::sorensen_dice(&own.name.to_lowercase(), &missed.to_lowercase());
    let nearest = all
        .iter()
        .max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    if let Some(own) = nearest.filter(|own| likeness(own) >= MIN_LIKENESS) {
        let words = if own.name == missed {
            format!("the assignment needs `{missed}`, but does not find this one where it looks")
        } else {
            format!(
                "the assignment needs `{missed}`, and the nearest name here is `{}`",
                own.name
            )
        };
        return Some((own.place.clone(), words));
    }
    let owner = named.next()?;
    let words = format!(
        "the assignment needs `{missed}`, which `{}` lacks",
        owner.name
    );
    Some((owner.place.clone(), words))
}

fn missed_name(error: &str) -> Option<&str> {
    let shapes = pattern!(
        r"(?:cannot import name|has no attribute|no member named|NameError: name) [‘'](\w+)|symbol: +\w+ (\w+)|[‘'](\w+)[’'] (?:is not a member|was not declared|has not been declared)"
    );
    let name = shapes.captures(error)?.iter().skip(1).flatten().next()?;
    Some(name.as_str())
}

fn definitions_in(code: &Code) -> Vec<DefinedName<'_>> {
    let mut all = Vec::new();
    for node in code.nodes(&KINDS) {
        let field = if node.kind() == "function_declarator" {
            "declarator"
        } else {
            "name"
        };
        if let Some(name) = node.child_by_field_name(field) {
            all.push(DefinedName {
                name: code.text(name).rsplit(':').next().unwrap_or_default(),
                place: code.place_of(name),
            });
        }
    }
    all.retain(|own| !own.name.is_empty() && own.name != "main");
    all
}

#[cfg(test)]
mod tests {
    use source::syntax::Grammar;

    use super::*;

    #[test]
    fn an_error_leads_to_the_definition_that_it_is_about() {
        let text = "class Jar:\n  def deposit(self): pass\ndef word_count(text): pass\n";
        let code = [Code::new("a.py", text.into(), Some(Grammar::Python))];
        for (error, line) in [
            ("cannot import name 'count_words' from 'a'", Some(3)),
            ("'Jar' object has no attribute 'size'", Some(1)),
            ("Jar.deposit() takes 1 positional argument", Some(2)),
            ("'NoneType' object has no attribute 'size'", None),
            ("division by zero", None),
        ] {
            let found = definition_meant(error, &code);
            assert_eq!(found.map(|(place, _)| place.line), line, "{error}");
        }
    }
}
