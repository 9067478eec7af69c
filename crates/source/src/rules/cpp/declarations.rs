//! The shapes of declarations and calls in the trees of C and C++.

use tree_sitter::Node;

use crate::syntax::{Visit, kind_above, text_of};

/// Of a function's definition.
pub(super) fn name_and_parameters(definition: Node) -> (Node, Option<Node>) {
    let mut declarator = definition;
    let mut parameters = None;
    while let Some(inner) = inner_declarator(declarator) {
        parameters = declarator.child_by_field_name("parameters").or(parameters);
        declarator = inner;
    }
    (declarator, parameters)
}

fn inner_declarator(node: Node) -> Option<Node> {
    match node.kind() {
        "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
            node.named_child(0)
        }
        _ => node.child_by_field_name("declarator"),
    }
}

pub(super) fn max_arguments(parameters: Option<Node>, text: &str) -> usize {
    match parameters {
        // In C, `f()` takes any arguments.
        Some(list) if items_in(list) > 0 && !text_of(list, text).contains("...") => items_in(list),
        _ => usize::MAX,
    }
}

/// How many arguments this name is called with, or 0 if that cannot be told.
pub(super) fn argument_count(name: Node) -> usize {
    if let Some(call) = name.parent()
        && call.kind() == "call_expression"
        && let Some(arguments) = call.child_by_field_name("arguments")
        && !arguments.has_error()
    {
        items_in(arguments)
    } else {
        0
    }
}

/// The length of a list of parameters or arguments.
fn items_in(list: Node) -> usize {
    let mut cursor = list.walk();
    let items = list.named_children(&mut cursor);
    items.filter(|item| !item.is_extra()).count()
}

/// Whether this identifier is the name that a declaration introduces.
pub(super) fn is_declared(visited: Visit, ancestors: &[Visit]) -> bool {
    match kind_above(ancestors, 1) {
        "reference_declarator"
        | "parenthesized_declarator"
        | "attributed_declarator"
        | "variadic_declarator"
        | "structured_binding_declarator"
        | "type_parameter_declaration"
        | "variadic_type_parameter_declaration" => true,
        "class_specifier"
        | "struct_specifier"
        | "union_specifier"
        | "enum_specifier"
        | "enumerator"
        | "alias_declaration"
        | "concept_definition"
        | "namespace_definition"
        | "optional_type_parameter_declaration" => visited.field == "name",
        "lambda_capture_initializer" => visited.field == "left",
        _ => visited.field == "declarator",
    }
}

pub(super) fn is_friend(ancestors: &[Visit]) -> bool {
    (1..=4).any(|levels| kind_above(ancestors, levels) == "friend_declaration")
}
