//! Takes out of code what can be added or changed without understanding it.

use foldhash::{HashMap, HashSet};

use super::tokens::{Kind, Token};

const ENTRIES: [&str; 2] = ["main", "Main"];
/// Methods that a library calls.
#[rustfmt::skip]
const CALLED_BACK: [&str; 12] = [
    "compareTo", "CompareTo", "compare", "toString", "ToString", "equals", "hashCode", "run", "call",
    "iterator", "cmp", "Less",
];
const DECORATION: [&str; 7] = [
    "public",
    "private",
    "protected",
    "static",
    "final",
    "const",
    "inline",
];
/// These go with the `.`, `->` or `::` after them.
const QUALIFIERS: [&str; 3] = ["this", "self", "std"];
const DIRECTIVES: [&str; 6] = ["#", "import", "from", "using", "use", "package"];
/// A statement with one of these before its first name declares nothing.
#[rustfmt::skip]
const ACTIONS: [&str; 19] = [
    "return", "new", "else", "do", "in", "if", "elif", "while", "not", "throw", "raise", "case",
    "delete", "goto", "await", "yield", "assert", "with", "match",
];
/// Where the entry point reaches fewer tokens than this, the functions are the work.
const LEAST_REACHED: usize = 150;

/// The hash of the function or type that a statement lies in, if any.
type Owner = Option<u64>;
/// The owner of what can never run.
const NEVER: Owner = Some(0);

/// The statements that can matter, each with a `;`. `given` are the names that the course's own
/// code uses.
pub fn essence<'a>(code: &[Token<'a>], given: &HashSet<u64>) -> Vec<Token<'a>> {
    let statements = reached_statements(code, given);
    let target = |statement: &[Token<'_>]| match statement {
        [name, colon, sign, ..] if name.is_name() && [colon.text, sign.text] == [":", "="] => {
            Some(name.hash)
        }
        [name, sign, ..] if name.is_name() && matches!(sign.text, "=" | "++" | "--" | "+=") => {
            Some(name.hash)
        }
        _ => None,
    };
    let read = statements
        .iter()
        .flat_map(|it| &it[target(it).is_some().into()..]);
    let read = HashSet::from_iter(read.filter(|it| it.is_name()).map(|it| it.hash));
    let mut plain = Vec::new();
    for statement in statements
        .iter()
        .filter(|it| target(it).is_none_or(|name| read.contains(&name)))
    {
        let mut is_qualified = false;
        plain.extend(statement.iter().filter(|token| {
            let follows_qualifier =
                std::mem::replace(&mut is_qualified, QUALIFIERS.contains(&token.text));
            !(is_qualified
                || DECORATION.contains(&token.text)
                || follows_qualifier && matches!(token.text, "." | "->" | "::"))
        }));
        plain.extend(statement.last().map(Token::end));
    }
    plain
}

/// Without imports, bare declarations, the types of variables, and what no entry point reaches.
fn reached_statements<'c, 'a>(code: &'c [Token<'a>], given: &HashSet<u64>) -> Vec<&'c [Token<'a>]> {
    let (mut all, mut open) = (Vec::new(), Vec::<Owner>::new());
    let (mut mentions, mut has_entry) = (HashMap::<Owner, Vec<u64>>::default(), false);
    for (statement, end) in statements(code) {
        let (outer, name) = (open.last().copied().flatten(), declared(statement));
        let has_body = |&at: &usize| {
            let is_function = statement.get(at + 1).is_some_and(|it| it.text == "(");
            end == "{" && (is_function || matches!(statement[at - 1].text, "class" | "struct"))
        };
        let defined = name.filter(has_body).map(|at| &statement[at]);
        let is_dead = outer == NEVER || is_never(statement);
        let owner = if is_dead {
            NEVER
        } else {
            defined.map(|it| it.hash).or(outer)
        };
        if let Some(name) = defined {
            if ENTRIES.contains(&name.text) {
                has_entry = true;
                mentions.entry(None).or_default().push(name.hash);
            } else if CALLED_BACK.contains(&name.text)
                || name.text.starts_with("__")
                || statement[0].text == "@"
            {
                mentions.entry(outer).or_default().push(name.hash);
            }
            // A method that is used needs its type.
            mentions.entry(owner).or_default().extend(outer);
        }
        // Where a line ends a statement, `puts a` is a call.
        let has_types =
            !end.is_empty() || statement.first().is_some_and(|it| it.kind == Kind::Keyword);
        let (used, kept) = match name {
            _ if statement
                .first()
                .is_some_and(|it| DIRECTIVES.contains(&it.text)) =>
            {
                (statement, &[][..])
            }
            Some(at) if end != "{" && has_types && is_bare(&statement[at..]) => {
                (&statement[..at], &[][..])
            }
            Some(at) if defined.is_none() && has_types => (statement, &statement[at..]),
            _ => (statement, statement),
        };
        (mentions.entry(owner).or_default())
            .extend(used.iter().filter(|it| it.is_name()).map(|it| it.hash));
        all.extend((!kept.is_empty() && !is_dead).then_some((owner, kept)));
        match end {
            "{" => open.push(owner),
            "}" => drop(open.pop()),
            _ => {}
        }
    }
    let mut reached = HashSet::default();
    let mut pending = Vec::from_iter(
        mentions
            .keys()
            .copied()
            .filter(|it| it.is_none_or(|name| given.contains(&name))),
    );
    while let Some(owner) = pending.pop() {
        if reached.insert(owner) {
            pending.extend(
                mentions
                    .get(&owner)
                    .into_iter()
                    .flatten()
                    .copied()
                    .map(Some),
            );
        }
    }
    let size = |is_all: bool| {
        all.iter()
            .filter(|it| is_all || reached.contains(&it.0))
            .map(|it| it.1.len())
            .sum::<usize>()
    };
    let keeps_all = !has_entry || size(false) < LEAST_REACHED.min(size(true) / 3);
    all.retain(|it| keeps_all || reached.contains(&it.0));
    all.into_iter().map(|it| it.1).collect()
}

/// Each with the `;`, `{` or `}` that ends it, if that is written. Those within a `for` stay in it.
fn statements<'c, 'a>(code: &'c [Token<'a>]) -> impl Iterator<Item = (&'c [Token<'a>], &'a str)> {
    let mut depth = 0u32;
    let pieces = code.split_inclusive(move |token| {
        let is_end = matches!(token.text, "{" | "}") || token.text == ";" && depth == 0;
        depth = match token.text {
            "(" => depth + 1,
            ")" => depth.saturating_sub(1),
            _ => depth * u32::from(!is_end),
        };
        is_end
    });
    let text = |end: &Token<'a>| if end.is_implied { "" } else { end.text };
    pieces.filter_map(move |it| {
        it.split_last()
            .map(|(end, statement)| (statement, text(end)))
    })
}

/// The index of the name that a statement declares, after its type or a keyword.
fn declared(statement: &[Token<'_>]) -> Option<usize> {
    let (mut angles, mut follows_type) = (0, false);
    for (at, token) in statement.iter().enumerate() {
        let next = statement.get(at + 1).map_or(";", |it| it.text);
        let can_follow = matches!(
            next,
            ";" | "=" | "," | "(" | "[" | ":" | "extends" | "implements"
        );
        match token.text {
            _ if token.is_name() && angles == 0 && follows_type && can_follow => return Some(at),
            "<" => angles += 1,
            ">" | ">>" if angles >= token.text.len() => angles -= token.text.len(),
            "::" | "." | "*" | "&" | "[" | "]" | ":" if at > 0 => {}
            "@" => {}
            "," if angles > 0 => {}
            text if token.is_name() || token.kind == Kind::Keyword && !ACTIONS.contains(&text) => {}
            _ => return None,
        }
        follows_type =
            token.kind != Kind::Symbol || matches!(token.text, ">" | ">>" | "]" | "*" | "&");
    }
    None
}

/// Whether a declaration, from its name on, computes nothing. It can then stand anywhere.
fn is_bare(declaration: &[Token<'_>]) -> bool {
    let is_constant = |it: &Token<'_>| match it.kind {
        Kind::Number | Kind::Quoted => true,
        _ => matches!(it.text, "true" | "false" | "null" | "nullptr" | "-"),
    };
    declaration
        .array_windows()
        .all(|[sign, value]| sign.text != "=" || is_constant(value))
}

/// Like `if (false)`.
fn is_never(statement: &[Token<'_>]) -> bool {
    let mut words = statement.iter().map(|it| it.text).filter(|it| *it != "(");
    matches!(
        [(); 3].map(|()| words.next()),
        [
            Some("if" | "while"),
            Some("false" | "False" | "0"),
            Some(")" | ":") | None
        ]
    )
}
