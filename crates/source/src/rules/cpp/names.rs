//! What a translation unit defines, and which of the forbidden names in it are the library's.

use std::collections::{HashMap, HashSet};

use tree_sitter::{Node, Tree};

use super::declarations::{
    argument_count, is_declared, is_friend, max_arguments, name_and_parameters,
};
use super::library;
use super::scopes::{Owner, Scopes, name_parts};
use super::unit::TranslationUnit;
use crate::rules::Rules;
use crate::rules::evidence::{Evidence, Location, UNPARSED, Use};
use crate::rules::settings::{Construct, Rule};
use crate::syntax::{Regions, Visit, kind_above, text_of, walk};

/// What only all the units together can tell.
#[derive(Default)]
pub(super) struct Program<'a> {
    /// Functions defined outside any class, with the most arguments that one of the name takes.
    own_functions: HashMap<String, usize>,
    /// Uses that do not count if some unit defines a function of that name, for that many arguments.
    uses_unless_own: Vec<(String, usize, Use<'a>)>,
}

impl<'a> Program<'a> {
    fn define(&mut self, name: &str, arguments: usize) {
        let most = self.own_functions.entry(name.to_owned()).or_default();
        *most = arguments.max(*most);
    }

    fn add_unless_own(&mut self, mention: &Mention, found: Use<'a>) {
        let (name, arguments) = (mention.name.to_owned(), argument_count(mention.node));
        self.uses_unless_own.push((name, arguments, found));
    }

    pub(crate) fn add_functions_of(&mut self, other: &Self) {
        for (name, arguments) in &other.own_functions {
            self.define(name, *arguments);
        }
    }

    pub fn finish(self, evidence: &mut Evidence<'a>) {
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
struct OwnDeclarations {
    regions: Regions,
    is_declared: bool,
    is_global: bool,
    is_member: bool,
}

impl OwnDeclarations {
    fn of(name: &str, scopes: &Scopes) -> Self {
        let owners = || scopes.owners(name);
        Self {
            regions: scopes.regions(name),
            is_declared: owners().next().is_some(),
            is_global: owners().any(|owner| owner == Owner::Global),
            is_member: owners().any(|owner| matches!(owner, Owner::Class(_) | Owner::Block(_))),
        }
    }

    /// Whether the mention may mean one of these.
    fn cover(&self, mention: &Mention) -> bool {
        match mention.prefix {
            Prefix::Std => false,
            Prefix::Nothing => self.regions.contains(mention.node.start_byte()),
            Prefix::Global => self.is_global,
            Prefix::Scope(_) => self.is_declared,
            Prefix::Object => self.is_member,
        }
    }
}

struct Collector<'c, 't, 's, 'a> {
    rules: &'c Rules,
    text: &'s str,
    program: &'c mut Program<'a>,
    evidence: &'c mut Evidence<'a>,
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
    evidence: &mut Evidence<'a>,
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
    walk(tree, |visited, ancestors| {
        collector.visit(visited, ancestors)
    });
    collector.resolve(unit);
}

impl<'t, 's, 'a> Collector<'_, 't, 's, 'a> {
    fn visit(&mut self, visited: Visit<'t>, ancestors: &[Visit<'t>]) {
        let node = visited.node;
        let parent = ancestors.last().map(|parent| parent.node);
        self.scopes.enter(visited, parent, self.text);
        let has_body = || node.child_by_field_name("body").is_some();
        match node.kind() {
            "class_specifier" if has_body() => self.defined(Some(Construct::Class), ancestors),
            "struct_specifier" if has_body() => self.defined(Some(Construct::Struct), ancestors),
            "function_definition" if has_body() => {
                self.defined(None, ancestors);
                self.function_defined(node, ancestors);
            }
            "using_declaration" => self.using(node),
            "namespace_alias_definition" => self.namespace_alias(node),
            _ if node.child_count() == 0 => {
                self.leaf(visited, ancestors);
                self.leaves.push(node);
            }
            _ => {}
        }
    }

    fn defined(&mut self, construct: Option<Construct>, ancestors: &[Visit]) {
        let is_template = kind_above(ancestors, 1) == "template_declaration"
            || kind_above(ancestors, 2) == "template_declaration";
        self.evidence.constructs.extend(construct);
        if is_template {
            self.evidence.constructs.insert(Construct::Template);
        }
    }

    fn function_defined(&mut self, node: Node, ancestors: &[Visit]) {
        let (declarator, parameters) = name_and_parameters(node);
        let parts = name_parts(Some(declarator), self.text);
        let Some((name, qualifiers)) = parts.split_last() else {
            return;
        };
        self.scopes.see_inside_all(qualifiers, node);
        let (owner, is_member) = match (qualifiers.last(), self.scopes.around_signature()) {
            (Some(&owner), _) => (owner, !self.scopes.namespaces.contains(owner)),
            (None, Owner::Class(owner)) => (owner, !is_friend(ancestors)),
            (None, Owner::Namespace(owner)) => (owner, false),
            (None, owner) => ("", owner != Owner::Global),
        };
        self.evidence.define(owner, name);
        if !is_member {
            self.program
                .define(name, max_arguments(parameters, self.text));
        }
    }

    fn namespace_alias(&mut self, node: Node) {
        let target = name_parts(node.named_child(1), self.text);
        let alias = name_parts(node.named_child(0), self.text);
        if target.iter().any(|part| self.std_names.contains(part)) {
            self.std_names.extend(alias);
        } else if let (Some(alias), Some(target)) = (alias.last(), target.last()) {
            self.scopes.namespaces.insert(alias);
            self.scopes.use_namespace(target, node.start_byte());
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
            self.scopes
                .declare(last, self.scopes.current(), node.start_byte());
        }
    }

    fn leaf(&mut self, visited: Visit<'t>, ancestors: &[Visit]) {
        let node = visited.node;
        let name = text_of(node, self.text);
        let name = name.strip_prefix("__builtin_").unwrap_or(name);
        if visited.is_stray {
            self.evidence.doubt(name, UNPARSED);
        }
        let is_watched = || {
            self.rules.forbids_containers() && library::is_container(name)
                || self.rules.watches_function(name)
        };
        if !node.kind().ends_with("identifier") || !is_watched() {
            return;
        }
        if visited.is_stray && !self.is_followed_by(node, '<') {
            self.stray.insert(name);
        }
        if !is_declared(visited, ancestors) {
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

    /// Works out whose each mentioned name is, now that all declarations are known.
    fn resolve(&mut self, unit: &TranslationUnit<'a>) {
        let mut declarations = HashMap::new();
        for mention in std::mem::take(&mut self.mentions) {
            let own = declarations
                .entry(mention.name)
                .or_insert_with(|| OwnDeclarations::of(mention.name, &self.scopes));
            if !own.cover(&mention)
                && let Some(&place) = unit.places.get(mention.node.start_position().row)
            {
                self.check_library_name(&mention, place);
            }
        }
    }

    fn check_library_name(&mut self, mention: &Mention, place: Location<'a>) {
        let &Mention { name, node, prefix } = mention;
        let may_be_declared = prefix != Prefix::Std && self.stray.contains(name);
        let use_of = |rule, what| Use {
            rule,
            what,
            place,
            doubt: may_be_declared.then_some(UNPARSED),
        };
        if self.is_container(mention) {
            let found = use_of(Rule::StlContainers, format!("uses std::{name}"));
            // `list(3)` may be a call of a function that another unit defines.
            if prefix != Prefix::Std && self.is_followed_by(node, '(') {
                self.program.add_unless_own(mention, found);
            } else {
                self.evidence.add(found);
            }
        }
        if let Some(function) = self.forbidden_function(mention) {
            let found = use_of(Rule::ForbidFunctions, format!("uses {function}"));
            match prefix {
                Prefix::Std | Prefix::Object => self.evidence.add(found),
                _ => self.program.add_unless_own(mention, found),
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
        self.rules
            .forbidden_function(&path)
            .or_else(|| in_ranges().filter(|_| prefix != Prefix::Object))
            .map(str::to_owned)
    }
}
