//! Finds the statements by which a program may have chosen its exit status.

use model::Place;

use super::code::{Code, ancestors};

/// A statement that ends the program.
struct Exit {
    place: Place,
    /// None if it is computed.
    status: Option<u8>,
}

/// Those that name `status`, or else those that compute theirs.
pub fn exits_with(status: u8, code: &[Code]) -> Vec<Place> {
    let mut exits = Vec::new();
    for file in code {
        exits.extend(calls_to_exit(file));
        exits.extend(returns_from_main(file));
    }
    let is_named = exits.iter().any(|exit| exit.status == Some(status));
    exits.retain(|exit| exit.status == is_named.then_some(status));
    let mut places = Vec::from_iter(exits.into_iter().map(|exit| exit.place));
    places.sort();
    places.dedup();
    places
}

fn calls_to_exit(code: &Code) -> Vec<Exit> {
    let (tokens, ranges) = (code.tokens(), code.token_ranges());
    let mut exits = Vec::new();
    for (at, range) in ranges.iter().enumerate() {
        if let [
            "exit" | "Exit" | "_exit" | "quit" | "SystemExit",
            "(",
            rest @ ..,
        ] = &tokens[at..]
        {
            let argument = rest.iter().take(3).take_while(|token| **token != ")");
            exits.push(Exit {
                place: code.place_at(range.start),
                status: status_of(&String::from_iter(argument.copied())),
            });
        }
    }
    exits
}

/// Only C and C++ have nodes with these fields.
fn returns_from_main(code: &Code) -> Vec<Exit> {
    let mut exits = Vec::new();
    for statement in code.nodes(&["return_statement"]) {
        let is_function = |kind| matches!(kind, "function_definition" | "lambda_expression");
        let function = ancestors(statement).find(|node| is_function(node.kind()));
        let head = function.map_or("", |function| code.field(function, "declarator"));
        if head.split('(').next().map(str::trim) == Some("main") {
            let value = statement.named_child(0).map_or("?", |node| code.text(node));
            exits.push(Exit {
                place: code.place_of(statement),
                status: status_of(value.trim_matches(['(', ')', ' '])),
            });
        }
    }
    exits
}

fn status_of(value: &str) -> Option<u8> {
    match value {
        "" | "EXIT_SUCCESS" => Some(0),
        "EXIT_FAILURE" => Some(1),
        // The system keeps the lowest byte.
        _ => value.parse::<i64>().ok().map(|number| number as u8),
    }
}
