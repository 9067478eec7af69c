//! Where in a translation unit the student's own declarations can be seen.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use crate::syntax::{Regions, Visit, text_of};

const EVERYWHERE: Range<usize> = 0..usize::MAX;

/// What a declaration belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner<'s> {
    Global,
    Namespace(&'s str),
    Class(&'s str),
    /// A block, or the like, that is seen up to this byte.
    Block(usize),
    /// A function, lambda or handler before its body, which is seen up to this byte.
    Signature(usize),
}

#[derive(Default)]
pub(super) struct Scopes<'s> {
    /// Those around the current node, each with its last byte.
    open: Vec<(Owner<'s>, usize)>,
    /// For each class and namespace, where its members need no qualifier.
    insides: HashMap<&'s str, Vec<Range<usize>>>,
    /// These are taken to see the members of every class, which errs in the student's favour.
    derived_classes: HashSet<&'s str>,
    pub namespaces: HashSet<&'s str>,
    declarations: HashMap<&'s str, Vec<(Owner<'s>, usize)>>,
}

impl<'s> Scopes<'s> {
    /// Must be called for every node, in the order of the text.
    pub fn enter(&mut self, visited: Visit, parent: Option<Node>, text: &'s str) {
        let node = visited.node;
        while self
            .open
            .pop_if(|(_, end)| *end <= node.start_byte())
            .is_some()
        {}
        if node.is_named()
            && let Some(parent) = parent
            && let Some(owner) = self.scope_opened_by(node, parent, text)
        {
            self.open.push((owner, node.end_byte()));
        }
    }

    fn scope_opened_by(&mut self, node: Node, parent: Node, text: &'s str) -> Option<Owner<'s>> {
        let end = node.end_byte();
        let parent_names = || name_parts(parent.child_by_field_name("name"), text);
        let parent_has = |index, kind| parent.child(index).is_some_and(|it| it.kind() == kind);
        match node.kind() {
            "function_definition" | "lambda_expression" | "catch_clause" => {
                Some(Owner::Signature(end))
            }
            "parameter_list" => match self.current() {
                Owner::Signature(end_of_body) => Some(Owner::Block(end_of_body)),
                _ => Some(Owner::Block(end)),
            },
            "template_parameter_list" => Some(Owner::Block(parent.end_byte())),
            "compound_statement" | "for_statement" | "for_range_loop" | "if_statement"
            | "while_statement" | "switch_statement" => Some(Owner::Block(end)),
            "enumerator_list" if parent_has(1, "class") => Some(Owner::Class("")),
            "declaration_list" => {
                let names = parent_names();
                self.see_inside_all(&names, node);
                self.namespaces.extend(&names);
                // The members of an anonymous or inline namespace are seen outside it.
                let name = names.last()?;
                (!parent_has(0, "inline")).then_some(Owner::Namespace(name))
            }
            "field_declaration_list" => {
                let names = parent_names();
                self.see_inside_all(&names, node);
                match names.last() {
                    Some(name) => Some(Owner::Class(name)),
                    // So are those of an anonymous union.
                    None if parent.kind() == "union_specifier" => None,
                    None => Some(Owner::Block(end)),
                }
            }
            "base_class_clause" => {
                self.derived_classes.extend(parent_names().last());
                None
            }
            _ => None,
        }
    }

    pub fn current(&self) -> Owner<'s> {
        self.open.last().map_or(Owner::Global, |(owner, _)| *owner)
    }

    /// A function's name belongs to what is around the function.
    pub fn around_signature(&self) -> Owner<'s> {
        let mut owners = self.open.iter().rev().map(|(owner, _)| *owner);
        (owners.find(|owner| !matches!(owner, Owner::Signature(_)))).unwrap_or(Owner::Global)
    }

    /// Within `node`, the members of these classes or namespaces need no qualifier.
    pub fn see_inside_all(&mut self, names: &[&'s str], node: Node) {
        for name in names {
            self.see_inside(name, node.byte_range());
        }
    }

    fn see_inside(&mut self, class_or_namespace: &'s str, range: Range<usize>) {
        let ranges = self.insides.entry(class_or_namespace).or_default();
        ranges.push(range);
    }

    pub fn use_namespace(&mut self, name: &'s str, at: usize) {
        let end = match self.current() {
            Owner::Block(end) => end,
            _ => usize::MAX,
        };
        self.see_inside(name, at..end);
    }

    pub fn declare(&mut self, name: &'s str, owner: Owner<'s>, at: usize) {
        self.declarations.entry(name).or_default().push((owner, at));
    }

    pub fn owners(&self, name: &str) -> impl Iterator<Item = Owner<'s>> {
        self.declarations
            .get(name)
            .into_iter()
            .flatten()
            .map(|(owner, _)| *owner)
    }

    /// Where the bare `name` is the student's.
    pub fn regions(&self, name: &str) -> Regions {
        let mut ranges = Vec::new();
        let mut seen_inside = HashSet::new();
        for &(owner, at) in self.declarations.get(name).into_iter().flatten() {
            match owner {
                Owner::Global => ranges.push(EVERYWHERE),
                Owner::Block(end) | Owner::Signature(end) => ranges.push(at..end),
                Owner::Class(name) | Owner::Namespace(name) => _ = seen_inside.insert(name),
            }
        }
        if self.owners(name).any(|it| matches!(it, Owner::Class(_))) {
            seen_inside.extend(&self.derived_classes);
        }
        let insides = seen_inside.iter().filter_map(|name| self.insides.get(name));
        ranges.extend(insides.flatten().cloned());
        Regions::new(ranges)
    }
}

/// `a`, `B` and `c`, for `a::B<T>::c`.
pub(super) fn name_parts<'s>(mut next: Option<Node>, text: &'s str) -> Vec<&'s str> {
    let bare = |node: Node| text_of(node.child_by_field_name("name").unwrap_or(node), text);
    let mut parts = Vec::new();
    while let Some(node) = next.take() {
        match node.kind() {
            "qualified_identifier" => {
                parts.extend(node.child_by_field_name("scope").map(bare));
                next = node.child_by_field_name("name");
            }
            "nested_namespace_specifier" => {
                parts.extend(text_of(node, text).split("::").map(str::trim));
            }
            _ => parts.push(bare(node)),
        }
    }
    parts
}
