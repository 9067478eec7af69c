//! Takes out of code what can be added or changed without understanding it.

use foldhash::{HashMap, HashSet};

use super::statements::{End, Statement, assigned_name, statements};
use super::tokens::Token;

const ENTRY_POINTS: [&str; 2] = ["main", "Main"];
/// Methods that a library calls.
#[rustfmt::skip]
const CALLBACKS: [&str; 12] = [
    "compareTo", "CompareTo", "compare", "toString", "ToString", "equals", "hashCode", "run", "call",
    "iterator", "cmp", "Less",
];
#[rustfmt::skip]
const MODIFIERS: [&str; 7] = [
    "public", "private", "protected", "static", "final", "const", "inline",
];
/// These are dropped with the `.`, `->` or `::` after them.
const QUALIFIERS: [&str; 3] = ["this", "self", "std"];
/// If the entry point reaches fewer tokens than this, the other functions are the work.
const MIN_REACHABLE_TOKENS: usize = 150;

/// The statements that can matter, each with a `;`.
pub fn essence<'a>(code: &[Token<'a>], course_names: &HashSet<u64>) -> Vec<Token<'a>> {
    let statements = Program::of(code).reachable_statements(course_names);
    let read_names = names_that_are_read(&statements);
    let mut essence = Vec::new();
    for statement in statements {
        let is_dead_store = assigned_name(statement).is_some_and(|it| !read_names.contains(&it));
        if !is_dead_store {
            push_without_modifiers(statement, &mut essence);
        }
    }
    essence
}

fn names_that_are_read(statements: &[&[Token]]) -> HashSet<u64> {
    let mut names = HashSet::default();
    for &statement in statements {
        let read = match assigned_name(statement) {
            Some(_) => &statement[1..],
            None => statement,
        };
        names.extend(Token::name_hashes(read));
    }
    names
}

fn push_without_modifiers<'a>(statement: &[Token<'a>], essence: &mut Vec<Token<'a>>) {
    let mut follows_qualifier = false;
    for token in statement {
        let is_qualifier = QUALIFIERS.contains(&token.text);
        let ends_qualifier = follows_qualifier && matches!(token.text, "." | "->" | "::");
        if !is_qualifier && !ends_qualifier && !MODIFIERS.contains(&token.text) {
            essence.push(*token);
        }
        follows_qualifier = is_qualifier;
    }
    essence.extend(statement.last().map(Token::implied_semicolon));
}

/// What a statement lies in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    TopLevel,
    /// A function or a type, by the hash of its name.
    Definition(u64),
    /// A block that can never run.
    DeadCode,
}

/// The statements, and a call graph that goes by names alone.
#[derive(Default)]
struct Program<'c, 'a> {
    /// Without imports, bare declarations and the types of variables.
    statements: Vec<(Scope, &'c [Token<'a>])>,
    /// The hashes of the names that each scope uses.
    uses: HashMap<Scope, Vec<u64>>,
    has_entry_point: bool,
}

impl<'c, 'a> Program<'c, 'a> {
    fn of(code: &'c [Token<'a>]) -> Self {
        let mut program = Self::default();
        let mut open_blocks = Vec::new();
        for statement in statements(code) {
            let outer = open_blocks.last().copied().unwrap_or(Scope::TopLevel);
            let scope = program.add(&statement, outer);
            match statement.end {
                End::OpeningBrace => open_blocks.push(scope),
                End::ClosingBrace => _ = open_blocks.pop(),
                End::Semicolon | End::LineBreak => {}
            }
        }
        program
    }

    /// Returns the statement's scope, which is also that of a block that it starts.
    fn add(&mut self, statement: &Statement<'c, 'a>, outer: Scope) -> Scope {
        let tokens = statement.tokens;
        let declared = statement.declared_name();
        let defined = declared.and_then(|name| statement.defined_name(name));
        let scope = if outer == Scope::DeadCode || statement.is_false_condition() {
            Scope::DeadCode
        } else {
            defined.map_or(outer, |name| Scope::Definition(name.hash))
        };
        if let Some(name) = defined {
            self.add_implicit_uses(name, statement, scope, outer);
        }

        let mut used = tokens;
        let mut kept = tokens;
        if statement.is_import() {
            kept = &[];
        } else if let Some(name) = declared
            && defined.is_none()
            && statement.may_start_with_type()
        {
            kept = &tokens[name..];
            if statement.is_bare_declaration(name) {
                used = &tokens[..name];
                kept = &[];
            }
        }
        self.uses_of(scope).extend(Token::name_hashes(used));
        if !kept.is_empty() && scope != Scope::DeadCode {
            self.statements.push((scope, kept));
        }
        scope
    }

    /// Records the uses that the definition of `name` implies, though no code spells them out.
    fn add_implicit_uses(&mut self, name: &Token, head: &Statement, scope: Scope, outer: Scope) {
        let is_annotated = head.tokens[0].text == "@";
        if ENTRY_POINTS.contains(&name.text) {
            self.has_entry_point = true;
            self.uses_of(Scope::TopLevel).push(name.hash);
        } else if CALLBACKS.contains(&name.text) || name.text.starts_with("__") || is_annotated {
            self.uses_of(outer).push(name.hash);
        }
        // A method that is used needs its type.
        if let Scope::Definition(owner) = outer {
            self.uses_of(scope).push(owner);
        }
    }

    fn uses_of(&mut self, scope: Scope) -> &mut Vec<u64> {
        self.uses.entry(scope).or_default()
    }

    fn reachable_statements(self, course_names: &HashSet<u64>) -> Vec<&'c [Token<'a>]> {
        let reachable_scopes = self.reachable_scopes(course_names);
        let mut all = Vec::new();
        let mut reachable = Vec::new();
        for (scope, tokens) in self.statements {
            all.push(tokens);
            if reachable_scopes.contains(&scope) {
                reachable.push(tokens);
            }
        }
        let enough = MIN_REACHABLE_TOKENS.min(token_count(&all) / 3);
        if self.has_entry_point && token_count(&reachable) >= enough {
            reachable
        } else {
            all
        }
    }

    /// The search starts from the top level, and from what the course's code calls.
    fn reachable_scopes(&self, course_names: &HashSet<u64>) -> HashSet<Scope> {
        let mut pending = vec![Scope::TopLevel];
        pending.extend(course_names.iter().map(|&name| Scope::Definition(name)));
        let mut reachable = HashSet::default();
        while let Some(scope) = pending.pop() {
            if let Some(names) = self.uses.get(&scope)
                && reachable.insert(scope)
            {
                pending.extend(names.iter().map(|&name| Scope::Definition(name)));
            }
        }
        reachable
    }
}

fn token_count(statements: &[&[Token]]) -> usize {
    statements.iter().map(|tokens| tokens.len()).sum()
}
