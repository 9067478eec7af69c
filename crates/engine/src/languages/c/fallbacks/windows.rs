//! Fallbacks for code that was written for MSVC or Turbo C++. No edit moves a line.

use model::text::pattern;
use tree_sitter::Node;

use crate::languages::c::errors::{
    has_error, includes, is_cpp, lines_with, messages, misses_one_of, names_in_errors, nodes_with,
    unknown_name,
};
use crate::languages::code::{Code, Edit, has_parent, is_inside};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{Fix, FixKind};

pub const TMAIN: Fallback = Fallback {
    name: "`main` for `_tmain`",
    after: After::FailedBuild,
    when: "the linker misses `main`, and the code has `_tmain`",
    applies: |evidence| misses_one_of("main", evidence) && evidence.has_tokens("_tmain ("),
    remedy: Remedy::Flags("-D_tmain=main"),
    kind: FixKind::Imitation,
};

/// Turbo C++ let a loop's variable live on after its loop.
pub const LOOP_VARIABLES: Fallback = Fallback {
    name: "a variable of its own for each loop",
    after: After::FailedBuild,
    when: "old C++ uses a loop's variable after the loop",
    applies: |evidence| variable_used_after_loop(evidence).is_some(),
    remedy: Remedy::Edit(declare_loop_variables),
    kind: FixKind::Imitation,
};

/// The name that the first error misses, if a loop declares it and the code is as old as Turbo C++.
pub fn variable_used_after_loop<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    let name = unknown_name(messages(evidence).next()?)?;
    let is_old_cpp = is_cpp(evidence)
        && (evidence.has_any_tokens(&["void main (", "clrscr ("])
            || includes(evidence, "<iostream.h>"));
    let declares_it_in_loop = |code: &Code| {
        code.any_node("declaration", |node| {
            has_parent(node, "for_statement") && first_declared(node, code) == name
        })
    };
    (is_old_cpp && evidence.code.iter().any(declares_it_in_loop)).then_some(name)
}

/// Each later loop gets a variable of its own, unless one outside any loop has that name.
fn declare_loop_variables(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let mut edits = Vec::new();
    let name = variable_used_after_loop(evidence).unwrap_or_default();
    let is_outside_loops =
        |node: Node<'_>| !has_parent(node, "for_statement") && first_declared(node, code) == name;
    if code.any_node("declaration", is_outside_loops) {
        return edits;
    }
    for statement in code.nodes(&["for_statement"]) {
        if let Some(start) = statement.child_by_field_name("initializer")
            && code.field(start, "left") == name
        {
            edits.push(Edit::insert(start.start_byte(), "int "));
        }
    }
    edits
}

/// The first variable of a declaration.
fn first_declared<'a>(declaration: Node<'_>, code: &'a Code) -> &'a str {
    match declaration.child_by_field_name("declarator") {
        Some(first) if first.kind() == "init_declarator" => code.field(first, "declarator"),
        _ => code.field(declaration, "declarator"),
    }
}

/// MSVC lets a member or variable have the name of a template's parameter.
pub const SHADOWED_PARAMETERS: Fallback = Fallback {
    name: "other names for templates' parameters",
    after: After::FailedBuild,
    when: "a declaration shadows a template's parameter",
    applies: |evidence| has_error(evidence, pattern!("shadows template parameter")),
    remedy: Remedy::Edit(rename_shadowed_parameters),
    kind: FixKind::Extension,
};

fn rename_shadowed_parameters(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let error = pattern!(r"declaration of [‘'].*?(\w+)[’'] shadows template parameter");
    let names = names_in_errors(evidence, error);
    let mut edits = Vec::new();
    for node in code.nodes(&["type_identifier"]) {
        if names.contains(&code.text(node)) && is_inside(node, "template_declaration") {
            edits.push(Edit::insert(node.end_byte(), "_parameter"));
        }
    }
    edits
}

/// MSVC takes `friend class List<T>;` before anything has declared `List`.
pub const EARLY_FRIENDS: Fallback = Fallback {
    name: "templates declared before they are named as friends",
    after: After::FailedBuild,
    when: "a friend is not yet known as a class template",
    applies: |evidence| has_error(evidence, pattern!("is not a class template")),
    remedy: Remedy::Custom(declare_friends),
    kind: FixKind::Extension,
};

fn declare_friends(evidence: &Evidence<'_>) -> Option<Fix> {
    let names = names_in_errors(
        evidence,
        pattern!(r"^[‘'](\w+)[’'] is not a class template"),
    );
    let mut declarations = String::new();
    for code in evidence.code {
        for template in code.nodes(&["template_type"]) {
            let name = code.field(template, "name");
            if names.contains(&name) && is_inside(template, "friend_declaration") {
                let count = template
                    .child_by_field_name("arguments")?
                    .named_child_count();
                let parameters = vec!["class"; count].join(", ");
                declarations += &format!("template <{parameters}> class {name};\n");
            }
        }
    }
    let file = format!("friends-{}.h", names.first()?);
    (!declarations.is_empty()).then(|| Fix::of_header(&file, &declarations))
}

pub const MISSING_TYPENAME: Fallback = Fallback {
    name: "`typename` where MSVC needs none",
    after: After::FailedBuild,
    when: "the compiler asks for `typename`",
    applies: |evidence| has_error(evidence, pattern!("^need [‘']typename")),
    remedy: Remedy::Edit(insert_typename),
    kind: FixKind::Extension,
};

fn insert_typename(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let phrases = ["need ‘typename’", "need 'typename'"];
    let mut edits = Vec::new();
    for name in nodes_with(&phrases, "qualified_identifier", code, evidence) {
        let is_type = name
            .parent()
            .is_some_and(|parent| parent.child_by_field_name("type") == Some(name));
        let (scope, _) = code.text(name).rsplit_once("::").unwrap_or_default();
        if is_type && scope.trim_end().ends_with('>') {
            edits.push(Edit::insert(name.start_byte(), "typename "));
        }
    }
    edits
}

pub const EXCEPTION_WITH_TEXT: Fallback = Fallback {
    name: "an `exception` that takes a text",
    after: After::FailedBuild,
    when: "the code gives `std::exception` a text",
    applies: |evidence| has_error(evidence, pattern!(r"std::exception::exception\(const char")),
    remedy: Remedy::Header("exception.h", include_str!("../headers/exception.h")),
    kind: FixKind::Imitation,
};

pub const PERMISSIVE: Fallback = Fallback {
    name: "the lenience of MSVC",
    after: After::FailedBuild,
    when: "MSVC lets pass each error that `-fpermissive` would",
    applies: |evidence| is_cpp(evidence) && has_only_lenience_of_msvc(evidence),
    remedy: Remedy::Custom(|evidence| {
        // Such a cast works only where a pointer has 32 bits.
        let cuts_pointer = has_error(evidence, pattern!("loses precision"));
        let kind = if cuts_pointer {
            FixKind::Imitation
        } else {
            FixKind::Extension
        };
        Some(Fix {
            kind,
            ..Fix::of_flags("-fpermissive")
        })
    }),
    kind: FixKind::Extension,
};

/// `-fpermissive` takes far more than any compiler. Other errors may stand beside these, as they
/// remain errors, and may cost only one file of a suite.
fn has_only_lenience_of_msvc(evidence: &Evidence<'_>) -> bool {
    let of_msvc = pattern!(
        r"^(?:taking address of (?:rvalue|temporary)|cast from .* loses precision|there are no arguments to|default argument given for|redeclaration of .* may not have default arguments|extra qualification)"
    );
    // In a template, that error brings others, and the flag would hide it from the edit that helps.
    if has_error(evidence, pattern!("^extra qualification")) {
        return messages(evidence).all(|error| of_msvc.is_match(error));
    }
    // An error that a flag can turn off ends with that flag.
    let mut waivable =
        messages(evidence).filter(|error| error.ends_with(']') && error.contains(" [-"));
    has_error(evidence, of_msvc) && waivable.all(|error| of_msvc.is_match(error))
}

/// MSVC lets a class name itself before a member that it declares. In a template, not even
/// `-fpermissive` takes that.
pub const EXTRA_QUALIFICATION: Fallback = Fallback {
    name: "members named without their class",
    after: After::FailedBuild,
    when: "a member is declared with the name of its class",
    applies: |evidence| has_error(evidence, pattern!("^extra qualification")),
    remedy: Remedy::Edit(remove_qualification),
    kind: FixKind::Extension,
};

/// The grammar has no place for it there, so `Name<T>::member(` is looked for among the tokens.
fn remove_qualification(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let lines = lines_with(&["extra qualification"], code, evidence);
    let (tokens, ranges) = (code.tokens(), code.token_ranges());
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', &code.bytes).collect();
    let classes = code.nodes(&["class_specifier", "struct_specifier"]);
    let class_names: Vec<&str> = classes
        .iter()
        .map(|class| code.field(*class, "name"))
        .collect();
    let mut edits = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if !class_names.contains(token) {
            continue;
        }
        let (["::", member @ ..]
        | ["<", _, ">", "::", member @ ..]
        | ["<", _, ",", _, ">", "::", member @ ..]) = &tokens[index + 1..]
        else {
            continue;
        };
        let start = ranges[index].start;
        let line = line_ends.partition_point(|&end| end < start) as u32 + 1;
        if lines.contains(&line) && matches!(member, ["operator" | "~", ..] | [_, "(", ..]) {
            let member_start = ranges[tokens.len() - member.len()].start;
            edits.push(Edit::remove(start..member_start));
        }
    }
    edits
}

/// `%I64d` builds here too, but means something else.
pub const FORMATS: Fallback = Fallback {
    name: "`%I64d` read as `%lld`",
    after: After::FailedRun,
    when: "a string holds a format of Windows",
    applies: |evidence| {
        let format = pattern!(r#"^".*%[-+0-9.]*I64[diuxXo]"#);
        evidence
            .code
            .iter()
            .flat_map(Code::tokens)
            .any(|token| format.is_match(token))
    },
    remedy: Remedy::Header("formats.h", include_str!("../headers/formats.h")),
    kind: FixKind::Exact,
};
