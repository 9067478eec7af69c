//! Finds the student's line for an error that the linker gives, or that lies in other code.

use model::text::{listed, pattern, printable};
use model::{Diagnostic, Place};

use super::code::{Code, is_inside};
use super::name_errors::definition_meant;

const MAX_NAMES: usize = 10;
const MAX_MESSAGE_CHARS: usize = 300;

/// `output` is what gcc said, and `code` is the student's own.
pub fn errors_in_own_code(output: &str, code: &[Code]) -> Vec<Diagnostic> {
    let mut errors = Vec::from_iter(error_in_header(output, code));
    let of_linker = pattern!(
        r#"(?m)(undefined reference to|multiple definition of|undefined symbol:) [`'‘]?([^'’\n]{1,200})|^ +"_?([^"\n]{1,200})", referenced from"#
    );
    let mut seen = Vec::new();
    for found in of_linker.captures_iter(output) {
        let Some(symbol) = found.get(2).or(found.get(3)).map(|name| name.as_str()) else {
            continue;
        };
        if seen.contains(&symbol) || seen.len() == MAX_NAMES {
            continue;
        }
        seen.push(symbol);
        let error = if found[0].starts_with("multiple") {
            defined_twice(symbol, code)
        } else {
            not_defined(symbol, code)
        };
        errors.extend(error);
    }
    if errors.is_empty() {
        errors.extend(error_in_staffs_code(output, code));
    }
    errors
}

/// The first error, with what javac adds on the lines below it.
fn error_in_staffs_code(output: &str, code: &[Code]) -> Option<Diagnostic> {
    let first = pattern!(r": error: (.+)(?:\n.*\n.*(\n +symbol: .*\n.*))?").captures(output)?;
    let more = first.get(2).map_or("", |more| more.as_str());
    let (place, words) = definition_meant(&format!("{}{more}", &first[1]), code)?;
    Some(diagnostic(place, &words))
}

/// The first error, at the line that made the compiler look into the header.
fn error_in_header(output: &str, code: &[Code]) -> Option<Diagnostic> {
    let error = pattern!(r"(?m)^/[^:\n]+:\d+:\d+: (?:fatal )?error: (.+)").captures(output)?;
    let cause =
        pattern!(r"(?m)^(?:\./)?([^:\n]+):(\d+):\d+: +(?:required from|note: in instantiation of)");
    let include = pattern!(r"(?m)^(?:In file included| +) from (?:\./)?([^:\n]+):(\d+)");
    let mut places = cause
        .captures_iter(output)
        .chain(include.captures_iter(output));
    let found = places.find(|found| code.iter().any(|file| file.name == found[1]))?;
    let place = Place {
        file: found[1].to_owned(),
        line: found[2].parse().ok()?,
    };
    let message = format!("this line leads to an error in the library: {}", &error[1]);
    Some(diagnostic(place, &message))
}

fn not_defined(symbol: &str, code: &[Code]) -> Option<Diagnostic> {
    let name = bare_name(symbol);
    if name == "main" {
        return Some(diagnostic(
            likeliest_main(code)?,
            "the program has no function `main`",
        ));
    }
    let mentions = mentions_of(name, code);
    let mut uses = Vec::from_iter(mentions.iter().filter(|mention| mention.is_in_function));
    uses.dedup_by_key(|mention| &mention.place);
    let mention = uses.first().copied().or(mentions.first())?;
    let message = match (symbol.strip_prefix("vtable for "), &uses[..]) {
        (Some(class), _) => format!("a virtual function of `{class}` is defined nowhere"),
        (None, []) => format!("`{symbol}` is declared here, but defined nowhere"),
        (None, [_]) => format!("`{symbol}` is used here, but defined nowhere"),
        // The name alone does not tell it from an overload, or from another class's member.
        (None, [_, others @ ..]) => format!(
            "`{symbol}` is defined nowhere, but is used here or at {}",
            listed(others.iter().map(|other| other.place.to_string()))
        ),
    };
    Some(diagnostic(mention.place.clone(), &message))
}

fn defined_twice(symbol: &str, code: &[Code]) -> Option<Diagnostic> {
    let mentions = mentions_of(bare_name(symbol), code);
    let first = mentions
        .into_iter()
        .find(|mention| !mention.is_in_function)?;
    let message = format!("`{symbol}` is defined in more than one of the files that are built");
    Some(diagnostic(first.place, &message))
}

/// Such as `push` for `Stack<int>::push(int const&)`.
fn bare_name(symbol: &str) -> &str {
    let qualified = symbol.split(['(', '[']).next().unwrap_or(symbol);
    if qualified.contains("operator") {
        return "operator";
    }
    let without_types = match qualified.split_once('<') {
        Some((start, _)) if qualified.ends_with('>') => start,
        _ => qualified,
    };
    let mut parts = without_types.rsplit([':', ' ', '~']);
    parts.next().unwrap_or(symbol)
}

struct Mention {
    place: Place,
    is_in_function: bool,
}

fn mentions_of(name: &str, code: &[Code]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for file in code {
        for node in file.nodes(&[
            "identifier",
            "field_identifier",
            "type_identifier",
            "operator_name",
        ]) {
            let is_operator = name == "operator" && node.kind() == "operator_name";
            if file.text(node) == name || is_operator {
                mentions.push(Mention {
                    place: file.place_of(node),
                    is_in_function: is_inside(node, "compound_statement"),
                });
            }
        }
    }
    mentions
}

/// A function whose name is a slip for `main`, or else the start of the code.
fn likeliest_main(code: &[Code]) -> Option<Place> {
    for file in code {
        for function in file.nodes(&["function_declarator"]) {
            let name = file.field(function, "declarator").to_lowercase();
            if strsim::osa_distance(&name, "main") <= 1 && name != "min" {
                return Some(file.place_of(function));
            }
        }
    }
    Some(code.first()?.place_at(0))
}

fn diagnostic(Place { file, line }: Place, message: &str) -> Diagnostic {
    let message = printable(String::from_iter(message.chars().take(MAX_MESSAGE_CHARS)));
    Diagnostic {
        file,
        line,
        message,
    }
}
