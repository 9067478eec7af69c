//! What a translation unit defines, and which of the forbidden names in it are the library's.

use std::collections::{HashMap, HashSet};

use tree_sitter::{Node, Tree};

use super::library;
use super::scopes::{Owner, Scopes, name_parts};
use super::unit::TranslationUnit;
use crate::rules::Rules;
use crate::rules::evidence::{Sightings, UNPARSED, Use};
use crate::rules::settings::{Construct, Rule};
use crate::syntax::{Regions, Visit, kind_above, text_of, walk};

/// What only all the units together can tell.
#[derive(Default)]
pub(super) struct Program<'a> {
    /// Functions defined outside any class, with the most arguments that one of the name takes.
    own_functions: HashMap<String, usize>,
    /// Uses that are none if some unit defines a function of that name, for that many arguments.
    uses_unless_own: Vec<(String, usize, Use<'a>)>,
}

impl<'a> Program<'a> {
    fn define(&mut self, name: &str, arguments: usize) {
        let most = self.own_functions.entry(name.to_owned()).or_default();
        *most = arguments.max(*most);
    }

    pub fn add_functions_of(&mut self, other: &Self) {
        for (name, arguments) in &other.own_functions {
            self.define(name, *arguments);
        }
    }

    pub fn finish(self, evidence: &mut Sightings<'a>) {
        for (name, arguments, found) in self.uses_unless_own {
            let most = self.own_functions.get(&name);
            if most.is_none_or(|most| arguments > *most) {
                evidence.add(found);
            }
        }
    }
}

/// What stands before a name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prefix<'s> {
    Nothing,
    Std,
    Global,
    Scope(&'s str),
    Object,
}

struct Mention<'t, 's> {
    name: &'s str,
    node: Node<'t>,
    prefix: Prefix<'s>,
}

/// What the student declares by one name.
struct Own {
    regions: Regions,
    is_declared: bool,
    is_global: bool,
    is_member: bool,
}

struct Collector<'c, 't, 's, 'a> {
    rules: &'c Rules,
    text: &'s str,
    program: &'c mut Program<'a>,
    evidence: &'c mut Sightings<'a>,
    scopes: Scopes<'s>,
    /// `std` and its aliases.
    std_names: HashSet<&'s str>,
    /// Some `using` makes names of `std` usable without it.
    opens_std: bool,
    /// The leaves so far. They tell a name's prefix however an ambiguous statement was parsed.
    leaves: Vec<Node<'t>>,
    mentions: Vec<Mention<'t, 's>>,
    /// Names that may be declared where the parser failed.
    stray: HashSet<&'s str>,
}

pub(super) fn collect<'a>(
    rules: &Rules,
    unit: &TranslationUnit<'a>,
    tree: &Tree,
    program: &mut Program<'a>,
    evidence: &mut Sightings<'a>,
) {
    let mut collector = Collector {
        rules,
        text: &unit.text,
        program,
        evidence,
        scopes: Scopes::default(),
        std_names: HashSet::from(["std"]),
        opens_std: false,
        leaves: Vec::new(),
        mentions: Vec::new(),
        stray: HashSet::new(),
    };
    // A `stack.h` that the student did not hand in is the course's, and so is its `stack`.
    for (header, _) in &unit.libraries {
        if let Some((stem, _)) = header.split_once('.')
            && library::is_container(stem)
        {
            collector.scopes.declare(stem, Owner::Global, 0);
        }
    }
    walk(tree, |step, ancestors| collector.visit(step, ancestors));
    collector.resolve(unit);
}

impl<'t, 's, 'a> Collector<'_, 't, 's, 'a> {
    fn visit(&mut self, step: Visit<'t>, ancestors: &[Visit<'t>]) {
        let node = step.node;
        let parent = ancestors.last().map(|parent| parent.node);
        self.scopes.enter(step, parent, self.text);
        let has_body = || node.child_by_field_name("body").is_some();
        match node.kind() {
            "class_specifier" if has_body() => self.defined(Some(Construct::Class), ancestors),
            "struct_specifier" if has_body() => self.defined(Some(Construct::Struct), ancestors),
            "function_definition" if has_body() => {
                self.defined(None, ancestors);
                self.function_defined(node, ancestors);
            }
            "using_declaration" => self.using(node),
            "namespace_alias_definition" => {
                let target = name_parts(node.named_child(1), self.text);
                let alias = name_parts(node.named_child(0), self.text);
                if target.iter().any(|part| self.std_names.contains(part)) {
                    self.std_names.extend(alias);
                } else if let (Some(alias), Some(target)) = (alias.last(), target.last()) {
                    self.scopes.namespaces.insert(alias);
                    self.scopes.use_namespace(target, node.start_byte());
                }
            }
            _ if node.child_count() == 0 => {
                self.leaf(step, ancestors);
                self.leaves.push(node);
            }
            _ => {}
        }
    }

    fn defined(&mut self, construct: Option<Construct>, ancestors: &[Visit]) {
        let is_template = kind_above(ancestors, 1) == "template_declaration"
            || kind_above(ancestors, 2) == "template_declaration";
        self.evidence.constructs.extend(construct);
        (self.evidence.constructs).extend(is_template.then_some(Construct::Template));
    }

    fn function_defined(&mut self, node: Node, ancestors: &[Visit]) {
        let (mut declarator, mut parameters) = (node, None);
        while let Some(inner) = match declarator.kind() {
            "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
                declarator.named_child(0)
            }
            _ => declarator.child_by_field_name("declarator"),
        } {
            parameters = declarator.child_by_field_name("parameters").or(parameters);
            declarator = inner;
        }
        let parts = name_parts(Some(declarator), self.text);
        let Some((name, qualifiers)) = parts.split_last() else {
            return;
        };
        for qualifier in qualifiers {
            self.scopes.see_inside(qualifier, node.byte_range());
        }
        let (owner, is_member) = match (qualifiers.last(), self.scopes.around_signature()) {
            (Some(&owner), _) => (owner, !self.scopes.namespaces.contains(owner)),
            (None, Owner::Class(owner)) => (owner, !is_friend(ancestors)),
            (None, Owner::Namespace(owner)) => (owner, false),
            (None, owner) => ("", owner != Owner::Global),
        };
        self.evidence.define(owner, name);
        if !is_member {
            let takes = match parameters {
                // In C, `f()` takes any arguments.
                Some(list) if !text_of(list, self.text).contains("...") => match items_in(list) {
                    0 => usize::MAX,
                    count => count,
                },
                _ => usize::MAX,
            };
            self.program.define(name, takes);
        }
    }

    fn using(&mut self, node: Node) {
        let parts = name_parts(node.named_child(0), self.text);
        let Some(last) = parts.last() else { return };
        if parts.iter().any(|part| self.std_names.contains(part)) {
            self.opens_std = true;
        } else if node.child(1).is_some_and(|it| it.kind() == "namespace") {
            self.scopes.use_namespace(last, node.start_byte());
        } else if parts.len() > 1 {
            (self.scopes).declare(last, self.scopes.current(), node.start_byte());
        }
    }

    fn leaf(&mut self, step: Visit<'t>, ancestors: &[Visit]) {
        let node = step.node;
        let name = text_of(node, self.text);
        let name = name.strip_prefix("__builtin_").unwrap_or(name);
        if step.is_stray {
            self.evidence.doubt(name, UNPARSED);
        }
        let is_watched = || {
            self.rules.forbids_containers() && library::is_container(name)
                || self.rules.watches_function(name)
        };
        if !node.kind().ends_with("identifier") || !is_watched() {
            return;
        }
        if step.is_stray && !self.is_followed_by(node, '<') {
            self.stray.insert(name);
        }
        if !is_declared(step, ancestors) {
            let prefix = self.prefix();
            self.mentions.push(Mention { name, node, prefix });
            return;
        }
        let mut owner = self.scopes.current();
        if kind_above(ancestors, 1) == "function_declarator" {
            owner = self.scopes.around_signature();
            // A prototype does not make a library function the student's; a definition does.
            if owner == Owner::Global || is_friend(ancestors) {
                return;
            }
        }
        self.scopes.declare(name, owner, node.start_byte());
    }

    /// The prefix of the leaf that comes next.
    fn prefix(&self) -> Prefix<'s> {
        let mut prefix = Prefix::Nothing;
        for pair in self.leaves.rchunks_exact(2).take(4) {
            let before = text_of(pair[0], self.text);
            match (pair[1].kind(), prefix) {
                ("." | "->", Prefix::Nothing) => return Prefix::Object,
                ("::", _) if self.std_names.contains(before) => return Prefix::Std,
                ("::", Prefix::Nothing) if pair[0].is_named() || before == ">" => {
                    prefix = Prefix::Scope(before);
                }
                ("::", Prefix::Nothing) => return Prefix::Global,
                ("::", _) => {}
                _ => break,
            }
        }
        prefix
    }

    fn is_followed_by(&self, node: Node, punctuation: char) -> bool {
        let rest = self.text.get(node.end_byte()..).unwrap_or_default();
        (rest.trim_start().strip_prefix(punctuation)).is_some_and(|rest| rest.starts_with(' '))
    }

    fn resolve(&mut self, unit: &TranslationUnit<'a>) {
        let mut declared: HashMap<&str, Own> = HashMap::new();
        for mention in std::mem::take(&mut self.mentions) {
            let Mention { name, node, prefix } = mention;
            let own = declared.entry(name).or_insert_with(|| Own {
                regions: self.scopes.regions(name),
                is_declared: self.scopes.owners(name).next().is_some(),
                is_global: self.scopes.owners(name).any(|it| it == Owner::Global),
                is_member: (self.scopes.owners(name))
                    .any(|it| matches!(it, Owner::Class(_) | Owner::Block(_))),
            });
            let is_own = match prefix {
                Prefix::Std => false,
                Prefix::Nothing => own.regions.contains(node.start_byte()),
                Prefix::Global => own.is_global,
                Prefix::Scope(_) => own.is_declared,
                Prefix::Object => own.is_member,
            };
            let place = unit.places.get(node.start_position().row);
            let (false, Some(&place)) = (is_own, place) else {
                continue;
            };
            let found = |rule, what| Use {
                rule,
                what,
                place,
                doubt: (prefix != Prefix::Std && self.stray.contains(name)).then_some(UNPARSED),
            };
            let call = node
                .parent()
                .filter(|parent| parent.kind() == "call_expression");
            let arguments = call.and_then(|call| call.child_by_field_name("arguments"));
            let arguments = arguments
                .filter(|list| !list.has_error())
                .map_or(0, items_in);
            if self.is_container(&mention) {
                let found = found(Rule::StlContainers, format!("uses std::{name}"));
                // `list(3)` may be a call of a function that another unit defines.
                if prefix != Prefix::Std && self.is_followed_by(node, '(') {
                    self.program
                        .uses_unless_own
                        .push((name.to_owned(), arguments, found));
                } else {
                    self.evidence.add(found);
                }
            }
            if let Some(function) = self.forbidden_function(&mention) {
                let found = found(Rule::ForbidFunctions, format!("uses {function}"));
                match prefix {
                    Prefix::Std | Prefix::Object => self.evidence.add(found),
                    _ => self
                        .program
                        .uses_unless_own
                        .push((name.to_owned(), arguments, found)),
                }
            }
        }
    }

    fn is_container(&self, &Mention { name, node, prefix }: &Mention) -> bool {
        let names_a_template = self.is_followed_by(node, '<')
            || node.kind() == "type_identifier"
            || self.is_followed_by(node, '(');
        let reaches_std = match prefix {
            Prefix::Scope(scope) => self.scopes.namespaces.contains(scope) || scope == "pmr",
            _ => prefix != Prefix::Object,
        };
        self.rules.forbids_containers()
            && library::is_container(name)
            && (prefix == Prefix::Std || self.opens_std && reaches_std && names_a_template)
    }

    fn forbidden_function(&self, &Mention { name, node, prefix }: &Mention) -> Option<String> {
        let is_value = node.kind() == "identifier";
        if !is_value && !self.is_followed_by(node, '(') {
            return None;
        }
        let path = match prefix {
            Prefix::Object => format!("object.{name}"),
            Prefix::Scope(scope) if scope != "ranges" => format!("{scope}.{name}"),
            Prefix::Nothing | Prefix::Global => name.to_owned(),
            _ => format!("std.{name}"),
        };
        let in_ranges = || self.rules.forbidden_function(&format!("ranges.{name}"));
        (self.rules.forbidden_function(&path))
            .or_else(|| in_ranges().filter(|_| prefix != Prefix::Object))
            .map(str::to_owned)
    }
}

/// The length of a list of parameters or arguments.
fn items_in(list: Node) -> usize {
    let mut cursor = list.walk();
    let items = list.named_children(&mut cursor);
    items.filter(|item| !item.is_extra()).count()
}

/// Whether this identifier is the name that a declaration introduces.
fn is_declared(step: Visit, ancestors: &[Visit]) -> bool {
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
        | "optional_type_parameter_declaration" => step.field == "name",
        "lambda_capture_initializer" => step.field == "left",
        _ => step.field == "declarator",
    }
}

fn is_friend(ancestors: &[Visit]) -> bool {
    (1..=4).any(|levels| kind_above(ancestors, levels) == "friend_declaration")
}
