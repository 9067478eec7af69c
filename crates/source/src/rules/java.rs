//! Java: imports, calls and definitions.

use std::collections::HashSet;

use tree_sitter::Node;

use super::Rules;
use super::evidence::{Evidence, Location, UNPARSED, last_segment};
use crate::rules::settings::{Construct, Rule};
use crate::syntax::{
    Grammar, ReadError, SourceReader, Visit, dotted_name, field_text, kind_above, line_of, text_of,
    walk,
};

/// Whose a name is shows only once every file is read.
#[derive(Default)]
struct Program<'a> {
    own_types: HashSet<String>,
    /// The student's methods that are called on an object, a record's accessors among them.
    instance_methods: HashSet<String>,
    /// Each type that a wildcard import may bring in, by its full name.
    wildcard_uses: Vec<(String, Location<'a>)>,
    calls: Vec<Call<'a>>,
}

struct Call<'a> {
    /// A class or a variable, or `None` for any other expression.
    receiver: Option<String>,
    /// The receiver comes from a static import, which the student's own method would hide.
    is_bare: bool,
    method: String,
    place: Location<'a>,
}

struct File<'f, 'a> {
    rules: &'f Rules,
    name: &'a str,
    text: &'f str,
    program: &'f mut Program<'a>,
    evidence: &'f mut Evidence<'a>,
    /// As written; a wildcard ends in a dot.
    imports: Vec<String>,
}

pub(super) fn scan<'a>(
    rules: &Rules,
    files: &[&'a str],
    reader: &mut SourceReader<'a>,
    evidence: &mut Evidence<'a>,
) -> Result<(), ReadError> {
    let mut program = Program::default();
    for &name in files {
        let text = &reader.text(name)?;
        let tree = reader.parse(Grammar::Java, text, name)?;
        let mut file = File {
            rules,
            name,
            text,
            program: &mut program,
            evidence,
            imports: vec!["java.lang.".to_owned()],
        };
        walk(&tree, |visited, ancestors| file.visit(visited, ancestors));
    }
    program.finish(rules, evidence);
    Ok(())
}

impl<'a> Program<'a> {
    fn finish(&self, rules: &Rules, evidence: &mut Evidence<'a>) {
        for (path, place) in &self.wildcard_uses {
            if !self.own_types.contains(last_segment(path)) {
                evidence.add_certain(Rule::ForbidHeaders, format!("uses {path}"), *place);
            }
        }
        for call in &self.calls {
            if self.names_library_class(call) || !self.may_be_own_method(call, evidence) {
                let path = format!("{}.{}", call.receiver(), call.method);
                evidence.check_function(rules, &path, call.place);
            }
        }
    }

    fn names_library_class(&self, call: &Call) -> bool {
        let class = last_segment(call.receiver());
        let looks_like_class =
            class.starts_with(char::is_uppercase) && class.contains(char::is_lowercase);
        let is_own = self.own_types.contains(class) && !call.receiver().starts_with("java.");
        !call.is_bare && looks_like_class && !is_own
    }

    fn may_be_own_method(&self, call: &Call, evidence: &Evidence) -> bool {
        let names_own_class = call.is_bare
            || call.receiver() == "this"
            || self.own_types.contains(last_segment(call.receiver()));
        self.instance_methods.contains(&call.method)
            || (names_own_class && evidence.functions.contains_key(&call.method))
    }
}

impl Call<'_> {
    fn receiver(&self) -> &str {
        self.receiver.as_deref().unwrap_or("object")
    }
}

impl<'a> File<'_, 'a> {
    fn visit(&mut self, visited: Visit, ancestors: &[Visit]) {
        let (node, text) = (visited.node, self.text);
        let place = Location {
            file: self.name,
            line: line_of(node),
        };
        if visited.is_stray && node.child_count() == 0 {
            self.evidence.doubt(text_of(node, text), UNPARSED);
        }
        match node.kind() {
            "import_declaration" => self.import(node, place),
            "class_declaration" => self.define_type(node, Some(Construct::Class)),
            "record_declaration" => self.define_type(node, Some(Construct::Struct)),
            "interface_declaration" | "enum_declaration" => self.define_type(node, None),
            "type_parameters" => _ = self.evidence.constructs.insert(Construct::Template),
            "method_declaration" if node.child_by_field_name("body").is_some() => {
                self.define_method(node, ancestors);
            }
            "formal_parameter" if kind_above(ancestors, 2) == "record_declaration" => {
                let accessor = field_text(node, "name", text);
                self.program.instance_methods.insert(accessor.to_owned());
            }
            "method_invocation" => {
                let method = field_text(node, "name", text);
                self.call(node.child_by_field_name("object"), method, place);
            }
            "method_reference" => {
                let method = last_segment(text_of(node, text)).trim();
                self.call(node.named_child(0), method, place);
            }
            "scoped_type_identifier" | "field_access" => self.qualified_name(node, place),
            "type_identifier" | "identifier" if visited.field != "name" => {
                self.simple_name(text_of(node, text), place);
            }
            _ => {}
        }
    }

    fn define_type(&mut self, node: Node, construct: Option<Construct>) {
        let name = field_text(node, "name", self.text);
        self.program.own_types.insert(name.to_owned());
        self.evidence.constructs.extend(construct);
    }

    fn define_method(&mut self, node: Node, ancestors: &[Visit]) {
        let class = ancestors.iter().nth_back(1);
        let owner = class.map_or("", |class| field_text(class.node, "name", self.text));
        let name = field_text(node, "name", self.text);
        self.evidence.define(owner, name);
        let modifiers = node.child(0).filter(|child| child.kind() == "modifiers");
        let modifiers = modifiers.map_or("", |modifiers| text_of(modifiers, self.text));
        if !modifiers.split_whitespace().any(|word| word == "static") {
            self.program.instance_methods.insert(name.to_owned());
        }
    }

    fn qualified_name(&mut self, node: Node, place: Location<'a>) {
        let path = dotted_name(node, self.text).unwrap_or_default();
        if let Some(entry) = self.rules.forbidden_module(&path) {
            let what = format!("uses {entry}");
            self.evidence.add_certain(Rule::ForbidHeaders, what, place);
        }
    }

    /// A wildcard import may have brought in a forbidden type of this name.
    fn simple_name(&mut self, name: &str, place: Location<'a>) {
        for entry in &self.rules.forbid_headers {
            if let Some(package) = entry.strip_suffix(name)
                && package.ends_with('.')
                && self.imports.iter().any(|import| import == package)
            {
                self.program.wildcard_uses.push((entry.clone(), place));
            }
        }
    }

    fn import(&mut self, node: Node, place: Location<'a>) {
        let (name, suffix) = (node.named_child(0), node.named_child(1));
        let Some(mut path) = name.and_then(|it| dotted_name(it, self.text)) else {
            return;
        };
        if self.rules.forbidden_module(&path).is_some() {
            let what = format!("imports {path}");
            self.evidence.add_certain(Rule::ForbidHeaders, what, place);
        }
        if suffix.is_some_and(|it| it.kind() == "asterisk") {
            path.push('.');
        }
        if self.is_relevant(&path) && !self.imports.contains(&path) {
            self.imports.push(path);
        }
    }

    /// Only imports that bear on a rule are kept, so that the list stays short.
    fn is_relevant(&self, import: &str) -> bool {
        let class = last_segment(import);
        let mut headers = self.rules.forbid_headers.iter();
        let mut functions = self.rules.forbid_functions.iter();
        self.rules.watches_function(class)
            || headers.any(|entry| entry.starts_with(import))
            || functions.any(|entry| entry.split('.').any(|part| part == class))
    }

    fn call(&mut self, object: Option<Node>, method: &str, place: Location<'a>) {
        if !self.rules.watches_function(method) {
            return;
        }
        let receiver = match object {
            Some(object) => dotted_name(object, self.text),
            None => self.static_import(method),
        };
        self.program.calls.push(Call {
            receiver,
            is_bare: object.is_none(),
            method: method.to_owned(),
            place,
        });
    }

    fn static_import(&self, method: &str) -> Option<String> {
        self.imports.iter().find_map(|import| {
            let (class, member) = import.rsplit_once('.')?;
            let is_class = last_segment(class).starts_with(char::is_uppercase);
            (is_class && (member == method || member.is_empty())).then(|| class.to_owned())
        })
    }
}
