//! Python: imports, calls and definitions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::Rules;
use super::evidence::{Evidence, Location, UNPARSED, last_segment};
use crate::rules::settings::{Construct, Rule};
use crate::syntax::{
    Grammar, ReadError, Regions, SourceReader, Visit, dotted_name, field_text, kind_above, line_of,
    text_of, walk,
};

const NO_SUCH_CONSTRUCT: &str = "Python has no such thing";

struct Module<'m, 'a> {
    rules: &'m Rules,
    file: &'a str,
    text: &'m str,
    reader: &'m SourceReader<'a>,
    evidence: &'m mut Evidence<'a>,
    /// The student's files that this one imports.
    own_imports: Vec<&'a str>,
    /// The names under which it imports them.
    own_modules: HashSet<String>,
    /// What each name that comes from a library stands for.
    library_names: HashMap<String, String>,
    /// The libraries of `from library import *`.
    star_imports: Vec<String>,
    /// The attributes that any of the student's files sets.
    attributes: &'m mut HashSet<String>,
    /// The functions, classes and comprehensions around the current node.
    scopes: Vec<Range<usize>>,
    /// Where each name is the student's own.
    bindings: HashMap<String, Vec<Range<usize>>>,
    /// The names that may stand for something forbidden.
    mentions: Vec<Mention<'a>>,
}

struct Mention<'a> {
    path: String,
    byte: usize,
    place: Location<'a>,
}

/// A use of a forbidden function, unless one of the student's files defines that name.
struct PossibleUse<'a> {
    path: String,
    is_attribute: bool,
    place: Location<'a>,
}

impl PossibleUse<'_> {
    /// A method never hides a built-in function, nor a function a list's method.
    fn is_own(&self, evidence: &Evidence, attributes: &HashSet<String>) -> bool {
        let name = last_segment(&self.path);
        let mut owners = evidence.functions.get(name).into_iter().flatten();
        if self.is_attribute {
            attributes.contains(name) || owners.any(|owner| !owner.is_empty())
        } else {
            owners.any(|owner| owner.is_empty() || !self.path.starts_with("builtins."))
        }
    }
}

pub(super) fn scan<'a>(
    rules: &Rules,
    files: &[&'a str],
    reader: &mut SourceReader<'a>,
    evidence: &mut Evidence<'a>,
) -> Result<(), ReadError> {
    let mut unread: Vec<_> = files.iter().rev().copied().collect();
    let mut known: HashSet<_> = files.iter().copied().collect();
    let mut possible_uses = Vec::new();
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
        walk(&tree, |visited, ancestors| module.visit(visited, ancestors));
        module.resolve(&mut possible_uses);
        unread.extend(module.own_imports.iter().filter(|it| known.insert(it)));
    }
    for found in possible_uses {
        if !found.is_own(evidence, &attributes) {
            evidence.check_function(rules, &found.path, found.place);
        }
    }
    Ok(())
}

impl<'a> Module<'_, 'a> {
    fn visit(&mut self, visited: Visit, ancestors: &[Visit]) {
        let (node, text) = (visited.node, self.text);
        while self
            .scopes
            .pop_if(|scope| scope.end <= node.start_byte())
            .is_some()
        {}
        if visited.is_stray && node.child_count() == 0 {
            self.evidence.doubt(text_of(node, text), UNPARSED);
        }
        match node.kind() {
            "import_statement" | "import_from_statement" => self.import_statement(node),
            "class_definition" => {
                self.evidence.constructs.insert(Construct::Class);
                self.bind(field_text(node, "name", text));
                self.scopes.push(node.byte_range());
            }
            "function_definition" => self.function_definition(node, ancestors),
            "lambda"
            | "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => self.scopes.push(node.byte_range()),
            "call" => self.import_call(node),
            "attribute" => {
                let name = field_text(node, "attribute", text);
                if is_bound(visited, ancestors) {
                    self.attributes.insert(name.to_owned());
                } else {
                    let path = dotted_name(node, text).unwrap_or_else(|| format!("object.{name}"));
                    self.mention(path, node);
                }
            }
            "identifier" if is_bound(visited, ancestors) => {
                match ancestors.last().map(|parent| parent.node) {
                    // In `sum = sum(xs)`, the second name is not yet the student's.
                    Some(parent) if parent.kind() == "assignment" => {
                        self.bind_except_in(text_of(node, text), parent.byte_range());
                    }
                    _ => self.bind(text_of(node, text)),
                }
                // A field: an assignment, in a statement, in the block of a class.
                if kind_above(ancestors, 4) == "class_definition" {
                    self.attributes.insert(text_of(node, text).to_owned());
                }
            }
            "identifier"
                if !matches!(visited.field, "name" | "attribute" | "alias")
                    && kind_above(ancestors, 1) != "dotted_name" =>
            {
                self.mention(text_of(node, text).to_owned(), node);
            }
            _ => {}
        }
    }

    fn function_definition(&mut self, node: Node, ancestors: &[Visit]) {
        let name = field_text(node, "name", self.text);
        let mut above = ancestors.iter().rev().take(3).map(|above| above.node);
        let outer =
            above.find(|it| matches!(it.kind(), "class_definition" | "function_definition"));
        let owner = outer.map_or("", |outer| field_text(outer, "name", self.text));
        self.evidence.define(owner, name);
        let is_method = outer.is_some_and(|outer| outer.kind() == "class_definition");
        if !is_method {
            self.bind(name);
        }
        self.scopes.push(node.byte_range());
    }

    fn scope(&self) -> Range<usize> {
        self.scopes.last().cloned().unwrap_or(0..usize::MAX)
    }

    fn bind(&mut self, name: &str) {
        let scope = self.scope();
        self.bindings
            .entry(name.to_owned())
            .or_default()
            .push(scope);
    }

    fn bind_except_in(&mut self, name: &str, gap: Range<usize>) {
        let scope = self.scope();
        let ranges = self.bindings.entry(name.to_owned()).or_default();
        ranges.extend([scope.start..gap.start, gap.end..scope.end]);
    }

    fn mention(&mut self, path: String, node: Node) {
        let (file, line) = (self.file, line_of(node));
        self.mentions.push(Mention {
            path,
            byte: node.start_byte(),
            place: Location { file, line },
        });
    }

    fn import_statement(&mut self, node: Node) {
        let from = node.child_by_field_name("module_name");
        let from = from.and_then(|module| dotted_name(module, self.text));
        let mut cursor = node.walk();
        let items: Vec<_> = node.children_by_field_name("name", &mut cursor).collect();
        if items.is_empty()
            && let Some(module) = &from
        {
            self.import_star(module, line_of(node));
        }
        for item in items {
            self.import_item(item, from.as_deref());
        }
    }

    fn import_star(&mut self, module: &str, line: u32) {
        let is_library = self.import(module, line);
        let mut functions = self.rules.forbid_functions.iter();
        let is_relevant = functions.any(|entry| entry.starts_with(module));
        if is_library && is_relevant && !self.star_imports.iter().any(|known| known == module) {
            self.star_imports.push(module.to_owned());
        }
    }

    /// `a.b` or `a.b as c`, after `import`.
    fn import_item(&mut self, item: Node, from: Option<&str>) {
        let name = item.child_by_field_name("name").unwrap_or(item);
        let Some(name) = dotted_name(name, self.text) else {
            return;
        };
        let path = match from {
            Some(from) if from.ends_with('.') => format!("{from}{name}"),
            Some(from) => format!("{from}.{name}"),
            None => name.clone(),
        };
        let top = name.split('.').next().unwrap_or_default();
        let (bound, meaning) = match field_text(item, "alias", self.text) {
            "" if from.is_none() => (top, top),
            "" => (top, path.as_str()),
            alias => (alias, path.as_str()),
        };
        let is_library = self.import(&path, line_of(item));
        if is_library {
            self.library_names
                .insert(bound.to_owned(), meaning.to_owned());
        } else {
            self.bind(bound);
            self.own_modules.insert(bound.to_owned());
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
            self.evidence
                .add_certain(Rule::ForbidHeaders, what, Location { file, line });
        }
        is_library
    }

    /// Works out what each mention stands for, now that all bindings are known.
    fn resolve(&mut self, possible_uses: &mut Vec<PossibleUse<'a>>) {
        let bindings: HashMap<String, Regions> = self
            .bindings
            .drain()
            .map(|(name, ranges)| (name, Regions::new(ranges)))
            .collect();
        for Mention { path, byte, place } in std::mem::take(&mut self.mentions) {
            let is_bound = |name: &str| bindings.get(name).is_some_and(|it| it.contains(byte));
            let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
            if !is_bound(first)
                && let Some(library) = self.library_names.get(first).cloned()
            {
                self.check_library_use(&library, rest, place);
                continue;
            }
            let function = path.rsplit('.').next().unwrap_or(first);
            if !self.rules.watches_function(function) {
                continue;
            }
            let is_attribute = !rest.is_empty();
            let mut add = |path| {
                possible_uses.push(PossibleUse {
                    path,
                    is_attribute,
                    place,
                })
            };
            if is_attribute && !self.own_modules.contains(first) {
                add(path);
            } else if !is_attribute && !is_bound(first) {
                for library in &self.star_imports {
                    add(format!("{library}.{path}"));
                }
                add(format!("builtins.{path}"));
            }
        }
    }

    /// `members` is empty, or starts with a dot.
    fn check_library_use(&mut self, library: &str, members: &str, place: Location<'a>) {
        let path = format!("{library}{members}");
        self.evidence.check_function(self.rules, &path, place);
        // `import collections` is allowed where only `collections.deque` is not.
        if self.rules.forbidden_module(library).is_none()
            && let Some(entry) = self.rules.forbidden_module(&path)
        {
            let what = format!("uses {entry}");
            self.evidence.add_certain(Rule::ForbidHeaders, what, place);
        }
    }
}

/// Whether the node is a parameter or the target of an assignment.
fn is_bound(visited: Visit, ancestors: &[Visit]) -> bool {
    match kind_above(ancestors, 1) {
        "assignment" | "for_statement" | "for_in_clause" => visited.field == "left",
        "default_parameter" | "typed_default_parameter" | "named_expression" => {
            visited.field == "name"
        }
        // `case total:` takes a value, and `case Colour.RED:` compares with one.
        "dotted_name" => {
            let has_no_dot = |name: &Visit| name.node.child_count() == 1;
            kind_above(ancestors, 2) == "case_pattern" && ancestors.last().is_some_and(has_no_dot)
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
