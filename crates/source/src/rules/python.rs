//! Python: imports, calls and definitions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::Rules;
use super::evidence::{Sightings, Spot, UNPARSED, last_segment};
use crate::rules::settings::{Construct, Rule};
use crate::syntax::{
    Grammar, Reader, Regions, Unread, Visit, dotted_name, field_text, kind_above, line_of, text_of,
    walk,
};

const NO_SUCH_CONSTRUCT: &str = "Python has no such thing";

struct Module<'m, 'a> {
    rules: &'m Rules,
    file: &'a str,
    text: &'m str,
    reader: &'m Reader<'a>,
    evidence: &'m mut Sightings<'a>,
    /// The student's files that this one imports.
    own_imports: Vec<&'a str>,
    /// What each name that comes from a library stands for.
    library_names: HashMap<String, String>,
    /// The libraries of `from library import *`.
    star_imports: Vec<String>,
    /// The names under which it imports them.
    own_modules: HashSet<String>,
    /// The attributes that any of the student's files sets.
    attributes: &'m mut HashSet<String>,
    /// The functions, classes and comprehensions around the current node.
    scopes: Vec<Range<usize>>,
    bindings: HashMap<String, Vec<Range<usize>>>,
    /// Dotted names that may mean something forbidden, with their byte and line.
    mentions: Vec<(String, usize, u32)>,
}

pub(super) fn scan<'a>(
    rules: &Rules,
    files: &[&'a str],
    reader: &mut Reader<'a>,
    evidence: &mut Sightings<'a>,
) -> Result<(), Unread> {
    let mut unread: Vec<_> = files.iter().rev().copied().collect();
    let mut known: HashSet<_> = files.iter().copied().collect();
    let mut calls_unless_own = Vec::new();
    let mut attributes = HashSet::new();
    while let Some(file) = unread.pop() {
        evidence.doubt("struct", NO_SUCH_CONSTRUCT);
        evidence.doubt("template", NO_SUCH_CONSTRUCT);
        let text = &reader.text(file)?;
        let tree = reader.parse(Grammar::Python, text, file)?;
        let mut module = Module {
            rules,
            file,
            text,
            reader,
            evidence,
            own_imports: Vec::new(),
            library_names: HashMap::new(),
            star_imports: Vec::new(),
            own_modules: HashSet::new(),
            attributes: &mut attributes,
            scopes: Vec::new(),
            bindings: HashMap::new(),
            mentions: Vec::new(),
        };
        walk(&tree, |step, ancestors| module.visit(step, ancestors));
        module.resolve(&mut calls_unless_own);
        unread.extend(module.own_imports.iter().filter(|it| known.insert(it)));
    }
    for (path, is_attribute, place) in calls_unless_own {
        let name = last_segment(&path);
        // A method never hides a built-in function, nor a function a list's method.
        let mut owners = evidence.functions.get(name).into_iter().flatten();
        let is_own = match is_attribute {
            true => attributes.contains(name) || owners.any(|owner| !owner.is_empty()),
            false => owners.any(|owner| owner.is_empty() || !path.starts_with("builtins.")),
        };
        if !is_own {
            evidence.check_function(rules, &path, place);
        }
    }
    Ok(())
}

impl<'a> Module<'_, 'a> {
    fn visit(&mut self, step: Visit, ancestors: &[Visit]) {
        let (node, text) = (step.node, self.text);
        while (self.scopes.pop_if(|scope| scope.end <= node.start_byte())).is_some() {}
        if step.is_stray && node.child_count() == 0 {
            self.evidence.doubt(text_of(node, text), UNPARSED);
        }
        match node.kind() {
            "import_statement" | "import_from_statement" => self.import_statement(node),
            "class_definition" => {
                self.evidence.constructs.insert(Construct::Class);
                self.bind(field_text(node, "name", text));
                self.scopes.push(node.byte_range());
            }
            "function_definition" => {
                let name = field_text(node, "name", text);
                let mut above = ancestors.iter().rev().take(3).map(|step| step.node);
                let around = above
                    .find(|it| matches!(it.kind(), "class_definition" | "function_definition"));
                let owner = around.map_or("", |it| field_text(it, "name", text));
                self.evidence.define(owner, name);
                if around.is_none_or(|it| it.kind() != "class_definition") {
                    self.bind(name);
                }
                self.scopes.push(node.byte_range());
            }
            "lambda"
            | "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => self.scopes.push(node.byte_range()),
            "call" => self.import_call(node),
            "attribute" => {
                let name = field_text(node, "attribute", text);
                if is_bound(step, ancestors) {
                    self.attributes.insert(name.to_owned());
                } else {
                    let path = dotted_name(node, text).unwrap_or_else(|| format!("object.{name}"));
                    self.mention(path, node);
                }
            }
            "identifier" if is_bound(step, ancestors) => {
                self.bind(text_of(node, text));
                // A field: an assignment, in a statement, in the block of a class.
                if kind_above(ancestors, 4) == "class_definition" {
                    self.attributes.insert(text_of(node, text).to_owned());
                }
            }
            "identifier"
                if !matches!(step.field, "name" | "attribute" | "alias")
                    && kind_above(ancestors, 1) != "dotted_name" =>
            {
                self.mention(text_of(node, text).to_owned(), node);
            }
            _ => {}
        }
    }

    fn bind(&mut self, name: &str) {
        let scope = self.scopes.last();
        let ranges = self.bindings.entry(name.to_owned()).or_default();
        ranges.push(scope.cloned().unwrap_or(0..usize::MAX));
    }

    fn mention(&mut self, path: String, node: Node) {
        self.mentions.push((path, node.start_byte(), line_of(node)));
    }

    fn import_statement(&mut self, node: Node) {
        let text = self.text;
        let from = (node.child_by_field_name("module_name")).and_then(|it| dotted_name(it, text));
        let mut cursor = node.walk();
        let names: Vec<_> = node.children_by_field_name("name", &mut cursor).collect();
        if names.is_empty()
            && let Some(from) = &from
            && self.import(from, line_of(node))
            && !self.star_imports.contains(from)
            && (self.rules.forbid_functions.iter()).any(|typed| typed.starts_with(from))
        {
            self.star_imports.push(from.clone());
        }
        for item in names {
            let name = item.child_by_field_name("name").unwrap_or(item);
            let Some(name) = dotted_name(name, text) else {
                continue;
            };
            let path = match &from {
                Some(from) if from.ends_with('.') => format!("{from}{name}"),
                Some(from) => format!("{from}.{name}"),
                None => name.clone(),
            };
            let top = name.split('.').next().unwrap_or_default();
            let (bound, meaning) = match field_text(item, "alias", text) {
                "" if from.is_none() => (top, top),
                "" => (top, path.as_str()),
                alias => (alias, path.as_str()),
            };
            if self.import(&path, line_of(item)) {
                (self.library_names).insert(bound.to_owned(), meaning.to_owned());
            } else {
                self.bind(bound);
                self.own_modules.insert(bound.to_owned());
            }
        }
    }

    /// `__import__("heapq")` and `importlib.import_module("heapq")`.
    fn import_call(&mut self, node: Node) {
        const IMPORTERS: [&str; 3] = ["__import__", "import_module", "importlib.import_module"];
        if IMPORTERS.contains(&field_text(node, "function", self.text))
            && let Some(arguments) = node.child_by_field_name("arguments")
            && let Some(string) = arguments.named_child(0).filter(|it| it.kind() == "string")
            && let Some(content) = string.named_child(1)
            && let Some(path) = dotted_name(content, self.text)
        {
            self.import(&path, line_of(node));
        }
    }

    /// Returns whether `path` is a library's.
    fn import(&mut self, path: &str, line: u32) -> bool {
        let absolute = path.trim_start_matches('.');
        let levels_up = (path.len() - absolute.len()).saturating_sub(1);
        let count_before = self.own_imports.len();
        let file = self.file;
        let folders = file.rmatch_indices('/').map(|(at, _)| &file[..=at]);
        for folder in folders.chain([""]).skip(levels_up) {
            let mut stem = folder.to_owned();
            for part in absolute.split('.') {
                stem += part;
                let modules = [format!("{stem}.py"), format!("{stem}/__init__.py")];
                let found = modules.iter().filter_map(|it| self.reader.files.get(&**it));
                self.own_imports.extend(found);
                stem.push('/');
            }
        }
        let is_library = self.own_imports.len() == count_before && path == absolute;
        if is_library && self.rules.forbidden_module(path).is_some() {
            let what = format!("imports {path}");
            (self.evidence).add_certain(Rule::ForbidHeaders, what, Spot { file, line });
        }
        is_library
    }

    fn resolve(&mut self, calls_unless_own: &mut Vec<(String, bool, Spot<'a>)>) {
        let bindings: HashMap<_, Regions> = (self.bindings.drain())
            .map(|(name, ranges)| (name, Regions::new(ranges)))
            .collect();
        for (path, at, line) in self.mentions.drain(..) {
            let is_bound = |name: &str| bindings.get(name).is_some_and(|it| it.contains(at));
            let file = self.file;
            let place = Spot { file, line };
            let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
            let library = self.library_names.get(first).filter(|_| !is_bound(first));
            if let Some(library) = library {
                let path = format!("{library}{rest}");
                self.evidence.check_function(self.rules, &path, place);
                // `import collections` is allowed where only `collections.deque` is not.
                if self.rules.forbidden_module(library).is_none()
                    && let Some(typed) = self.rules.forbidden_module(&path)
                {
                    let what = format!("uses {typed}");
                    self.evidence.add_certain(Rule::ForbidHeaders, what, place);
                }
                continue;
            }
            let own_name = path.rfind('.').map_or(first, |dot| &path[dot..]);
            let function = own_name.trim_start_matches('.');
            if is_bound(own_name) || !self.rules.watches_function(function) {
                continue;
            }
            if rest.is_empty() {
                let libraries = self.star_imports.iter().map(String::as_str);
                for library in libraries.chain(["builtins"]) {
                    calls_unless_own.push((format!("{library}.{path}"), false, place));
                }
            } else if !self.own_modules.contains(first) {
                calls_unless_own.push((path, true, place));
            }
        }
    }
}

/// Whether the node is a parameter or the target of an assignment.
fn is_bound(step: Visit, ancestors: &[Visit]) -> bool {
    match kind_above(ancestors, 1) {
        "assignment" | "for_statement" | "for_in_clause" => step.field == "left",
        "default_parameter" | "typed_default_parameter" | "named_expression" => {
            step.field == "name"
        }
        "parameters"
        | "lambda_parameters"
        | "typed_parameter"
        | "pattern_list"
        | "tuple_pattern"
        | "list_pattern"
        | "list_splat_pattern"
        | "dictionary_splat_pattern"
        | "as_pattern_target"
        | "global_statement"
        | "nonlocal_statement" => true,
        _ => false,
    }
}
