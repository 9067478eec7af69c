//! Says in gcc's way what other compilers let a program say in theirs. No line moves.

use regex_lite::Regex;
use tree_sitter::Node;

use super::errors::{is_cpp, messages, missing_header, outlived_loop};
use crate::languages::dialect::{Edit, Step, Trial};
use crate::languages::names::base_name;
use crate::syntax::tokens::words;
use crate::syntax::{Grammar, parse, text_of, walk};
use crate::text::{pattern, printable};

/// The first group of each error that matches.
fn named<'a>(trial: &Trial<'a>, pattern: &Regex) -> Vec<&'a str> {
    let found = messages(trial.output).filter_map(|it| pattern.captures(it)?.get(1));
    found.map(|it| it.as_str()).collect()
}

/// The edits that `edit` makes of each node, with its ancestors.
fn of_nodes(text: &str, edit: impl Fn(Node<'_>, &[Node<'_>]) -> Option<Edit>) -> Vec<Edit> {
    let mut edits = Vec::new();
    if let Some(tree) = parse(Grammar::Cpp, text) {
        walk(&tree, |step, above| {
            if step.node.kind() == "type_identifier" {
                let above: Vec<_> = above.iter().map(|it| it.node).collect();
                edits.extend(edit(step.node, &above));
            }
        });
    }
    edits
}

/// An include leads outside the submission, to a header that the build has by that name.
pub fn outside_header(trial: &Trial<'_>) -> Option<Step> {
    let missing =
        missing_header(trial.output).filter(|it| it.starts_with("../") || it.starts_with('/'))?;
    let mut alike =
        (trial.files.iter()).filter(|it| !it.hidden && base_name(&it.name) == base_name(missing));
    let found = alike.next().filter(|_| alike.next().is_none())?;
    let name = format!(
        "{} in place of one outside the submission",
        printable(&found.name)
    );
    let written = format!("\"{missing}\"");
    trial.rewrite(&name, |file, text| {
        let way = "../".repeat(file.matches('/').count()) + &found.name;
        let places = text.match_indices(&written);
        Vec::from_iter(places.map(|(at, it)| (at + 1..at + it.len() - 1, way.clone())))
    })
}

/// gcc takes `void main` in C, but the exit status is then whatever a register held.
pub fn void_main(trial: &Trial<'_>) -> Option<Step> {
    let is_refused = || !named(trial, pattern!(r"(main)[’'] must return")).is_empty();
    let applies = if is_cpp(trial) {
        is_refused()
    } else {
        trial.is_built && trial.holds("void")
    };
    let step = trial.rewrite("`void main` taken to return 0", |_, text| {
        let words: Vec<_> = words(text).take_while(|_| applies).collect();
        // A menu may start again by calling it.
        let uses = (words.array_windows()).filter(|[before, name, open, _]| {
            [name.text, open.text] == ["main", "("]
                && !matches!(before.text, "int" | "." | "->" | "::")
        });
        let Some([.., first]) = uses.clone().rfind(|it| it[0].text == "void") else {
            return Vec::new();
        };
        let (takes, passes) = match first.text {
            ")" | "void" => ("void", ""),
            _ => ("int count, char **words", "count, words"),
        };
        let main = format!("\n\nint main({takes}) {{ void_main({passes}); return 0; }}\n");
        uses.map(|[_, name, open, _]| (name.offset..open.offset, "void_main".to_owned()))
            .chain([(text.len()..text.len(), main)])
            .collect()
    })?;
    Some(if is_cpp(trial) { step.foreign() } else { step })
}

/// So is it after a `return` with no value.
pub fn bare_return(trial: &Trial<'_>) -> Option<Step> {
    (trial.is_built && trial.output.contains("with no value")).then_some(())?;
    trial.rewrite("0 for a `return` with no value in `main`", |_, text| {
        let all: Vec<_> = words(text).collect();
        let pairs = all
            .array_windows()
            .skip_while(|[name, next]| [name.text, next.text] != ["main", "("]);
        let (mut depth, mut edits) = (0, Vec::new());
        for [word, next] in pairs {
            match [word.text, next.text] {
                ["{", _] => depth += 1,
                ["}", _] if depth <= 1 => break,
                ["}", _] => depth -= 1,
                ["return", ";"] => edits.push((next.offset..next.offset, " 0".to_owned())),
                _ => {}
            }
        }
        edits
    })
}

/// Each later loop gets a variable of its own, unless one outside any loop has that name.
pub fn loop_variables(trial: &Trial<'_>) -> Option<Step> {
    let name = outlived_loop(trial)?;
    let step = trial.rewrite("a variable of its own for each loop", |_, text| {
        let (all, mut edits) = (words(text).collect::<Vec<_>>(), Vec::new());
        for [first, second, word, next] in all.array_windows().filter(|it| it[2].text == name) {
            match [first.text, second.text, next.text] {
                ["for", "(", "="] => edits.push((word.offset..word.offset, "int ".to_owned())),
                [";" | "{" | "}", "int", _] => return Vec::new(),
                _ => {}
            }
        }
        edits
    });
    step.map(Step::foreign)
}

pub fn windows_main(trial: &Trial<'_>) -> Option<Step> {
    named(trial, pattern!(r"undefined reference to [`'](main)'")).first()?;
    trial
        .replace("`main` for `_tmain`", pattern!(r"\b(_tmain)\s*\("), "main")
        .map(Step::foreign)
}

/// MSVC lets a member or variable have the name of a template's parameter.
pub fn shadowed_parameters(trial: &Trial<'_>) -> Option<Step> {
    let names = named(
        trial,
        pattern!(r"declaration of [‘'].*?(\w+)[’'] shadows template parameter"),
    );
    names.first()?;
    let step = trial.rewrite("other names for templates' parameters", |_, text| {
        of_nodes(text, |node, above| {
            let (name, end) = (text_of(node, text), node.end_byte());
            let is_in_template = above.iter().any(|it| it.kind() == "template_declaration");
            (is_in_template && names.contains(&name)).then(|| (end..end, "_parameter".to_owned()))
        })
    });
    step.map(Step::foreign)
}

/// MSVC takes `friend class List<T>;` before anything has declared `List`.
pub fn early_friends(trial: &Trial<'_>) -> Option<Step> {
    let names = named(trial, pattern!(r"^[‘'](\w+)[’'] is not a class template"));
    names.first()?;
    let step = trial.rewrite(
        "templates declared before they are named as friends",
        |_, text| {
            of_nodes(text, |node, above| {
                let name = Some(text_of(node, text)).filter(|it| names.contains(it))?;
                above.iter().find(|it| it.kind() == "friend_declaration")?;
                let count = above
                    .last()?
                    .child_by_field_name("arguments")?
                    .named_child_count();
                let start = above
                    .iter()
                    .find(|it| it.kind() == "template_declaration")?
                    .start_byte();
                let parameters = vec!["class"; count].join(", ");
                Some((
                    start..start,
                    format!("template <{parameters}> class {name}; "),
                ))
            })
        },
    );
    step.map(Step::foreign)
}

/// Puts `new` for the first group of `pattern`, in each line where an error starts with `error`.
fn at_errors(
    trial: &Trial<'_>,
    name: &str,
    error: &str,
    pattern: &Regex,
    new: &str,
) -> Option<Step> {
    trial.output.contains(error).then_some(())?;
    let places = pattern!(r"(?m)^(?:\./)?([^:\n]+):(\d+):\d+: error: (.*)");
    trial.rewrite(name, |file, text| {
        let here = places
            .captures_iter(trial.output)
            .filter(|it| it[1] == *file && it[3].starts_with(error));
        let edit = |number: usize| {
            let before = text.split_inclusive('\n').take(number.checked_sub(1)?);
            let start: usize = before.map(str::len).sum();
            let groups = pattern.captures(text[start..].lines().next()?)?;
            let (found, mut filled) = (groups.get(1)?, String::new());
            groups.expand(new, &mut filled);
            Some((start + found.start()..start + found.end(), filled))
        };
        let mut edits: Vec<_> = here.filter_map(|it| edit(it[2].parse().ok()?)).collect();
        edits.dedup();
        edits
    })
}

/// g++ takes a `main` with no type, and clang does not.
pub fn untyped_main(trial: &Trial<'_>) -> Option<Step> {
    named(
        trial,
        pattern!(r"^(?:a type|C\+\+ requires a type) (specifier)"),
    )
    .first()
    .filter(|_| is_cpp(trial))?;
    // Contest code may have made `int` a macro.
    let main = pattern!(r"(?m)(?:^|[;}])\s*()main\s*\([^()]*\)\s*\{");
    trial.replace("a type for `main`, as gcc assumes one", main, "signed ")
}

/// g++ takes `int a[n] = {0};`, and clang does not.
pub fn cleared_arrays(trial: &Trial<'_>) -> Option<Step> {
    named(trial, pattern!(r"^(variable)-sized object may not"))
        .first()
        .filter(|_| is_cpp(trial))?;
    let name = "gcc's way to clear an array of variable size";
    let cleared =
        pattern!(r"((\w+)((?:\s*\[[^\]]+\])+)\s*=?\s*\{[\s{]*(?:0|false)?[\s,}]*\})\s*[;,]");
    // A further declarator, so that the list may go on.
    let new = "$2$3, *${2}_cleared __attribute__((unused)) = (__typeof__(${2}_cleared))__builtin_memset($2, 0, sizeof $2)";
    let is_plain = !trial.has(pattern!(
        r"(?:\bstring|>)\s+\w+\s*\[[^\]]+\]\s*=?\s*\{[\s0,]*\}"
    ));
    at_errors(trial, name, "variable-sized object", cleared, new).filter(|_| is_plain)
}

pub fn missing_typename(trial: &Trial<'_>) -> Option<Step> {
    let dependent =
        pattern!(r"(?:^|[;{}(,]|\bconst)\s*()(?:\w+::)*\w+\s*<[^;=()]*>\s*::\s*\w+[\s*&]+\w");
    at_errors(
        trial,
        "`typename` where MSVC needs none",
        "need ‘typename’",
        dependent,
        "typename ",
    )
    .map(Step::foreign)
}

/// MSVC lets a class name itself before a member that it declares.
pub fn extra_qualification(trial: &Trial<'_>) -> Option<Step> {
    let owner = pattern!(r"(\w+(?:<[\w, ]*>)?\s*::\s*)(?:~?\w+|operator\s*\S+?)\s*\(");
    at_errors(
        trial,
        "members named without their class",
        "extra qualification",
        owner,
        "",
    )
    .map(Step::foreign)
}

pub fn exception_with_text(trial: &Trial<'_>) -> Option<Step> {
    named(trial, pattern!(r"std::(exception)::exception\(const char")).first()?;
    let name = "`runtime_error` for an `exception` with a text";
    let mut step = trial.replace(
        name,
        pattern!(r"\bthrow\s+(?:new\s+)?(?:std::)?(exception)\s*\(\s*[^)\s]"),
        "runtime_error",
    )?;
    step.flags = vec!["-include".to_owned(), "stdexcept".to_owned()];
    Some(step.foreign())
}

/// `-fpermissive` takes far more than any compiler, so every error must be one that MSVC lets pass.
pub fn lenience(trial: &Trial<'_>) -> Option<Step> {
    let passes = pattern!(
        r"^(?:taking address of (?:rvalue|temporary)|cast from .* loses precision|there are no arguments to|default argument given for).*\[-fpermissive\]"
    );
    messages(trial.output).next()?;
    let applies = is_cpp(trial) && messages(trial.output).all(|it| passes.is_match(it));
    applies.then(|| {
        Step::of_flags("the lenience of MSVC", "-fpermissive")
            .foreign()
            .trade()
    })
}

/// `%I64d` builds here too, but means something else.
pub fn long_formats(trial: &Trial<'_>) -> Option<Step> {
    (trial.is_built && trial.holds("I64")).then_some(())?;
    let step = trial.rewrite("`%lld` for `%I64d`", |_, text| {
        let strings = words(text).filter(|it| it.text.starts_with('"'));
        let edits = strings.flat_map(|string| {
            let sizes = pattern!(r"%[-+0-9.]*(I64)[diuxXo]").captures_iter(string.text);
            let at = move |it: regex_lite::Match<'_>| {
                string.offset + it.start()..string.offset + it.end()
            };
            sizes.filter_map(move |it| Some((at(it.get(1)?), "ll".to_owned())))
        });
        edits.collect()
    });
    step.map(Step::foreign)
}

/// A `getch();` that only waits for a key takes nothing from the input.
pub fn pauses(trial: &Trial<'_>) -> Option<Step> {
    let has_stand_in = |step: &Step| step.name.contains("getch");
    (trial.is_built && trial.steps.iter().any(has_stand_in)).then_some(())?;
    let pause = pattern!(r"(?m)(?:^|[;{}])\s*(_?getche?\s*\(\s*\))\s*;");
    trial.replace("no waiting for a key", pause, "(void)0")
}
