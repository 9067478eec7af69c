//! Java: imports, calls and definitions.

use std::collections::HashSet;

use tree_sitter::Node;

use super::Rules;
use super::evidence::{Sightings, Spot, UNPARSED, last_segment};
use crate::rules::settings::{Construct, Rule};
use crate::syntax::{
    Grammar, Reader, Unread, Visit, dotted_name, field_text, kind_above, line_of, text_of, walk,
};

/// Whose a name is shows only once every file is read.
#[derive(Default)]
struct Program<'a> {
    own_types: HashSet<String>,
    /// The student's methods that are called on an object, a record's accessors among them.
    instance_methods: HashSet<String>,
    /// Each type that a wildcard import may bring in, by its full name.
    wildcard_uses: Vec<(String, Spot<'a>)>,
    calls: Vec<Call<'a>>,
}

struct Call<'a> {
    /// A class or a variable, or `None` for any other expression.
    receiver: Option<String>,
    /// The receiver comes from a static import, which the student's own method would hide.
    is_bare: bool,
    method: String,
    place: Spot<'a>,
}

struct File<'f, 'a> {
    rules: &'f Rules,
    name: &'a str,
    text: &'f str,
    program: &'f mut Program<'a>,
    evidence: &'f mut Sightings<'a>,
    /// As written; a wildcard ends in a dot.
    imports: Vec<String>,
}

pub(super) fn scan<'a>(
    rules: &Rules,
    files: &[&'a str],
    reader: &mut Reader<'a>,
    evidence: &mut Sightings<'a>,
) -> Result<(), Unread> {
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
        walk(&tree, |step, ancestors| file.visit(step, ancestors));
    }
    for (path, place) in program.wildcard_uses {
        if !program.own_types.contains(last_segment(&path)) {
            evidence.add_certain(Rule::ForbidHeaders, format!("uses {path}"), place);
        }
    }
    for call in program.calls {
        let receiver = call.receiver.as_deref().unwrap_or("object");
        let class = last_segment(receiver);
        let is_library_class = !call.is_bare
            && class.starts_with(char::is_uppercase)
            && class.contains(char::is_lowercase)
            && (!program.own_types.contains(class) || receiver.starts_with("java."));
        let names_own_class =
            call.is_bare || program.own_types.contains(class) || receiver == "this";
        let is_own = program.instance_methods.contains(&call.method)
            || (names_own_class && evidence.functions.contains_key(&call.method));
        if is_library_class || !is_own {
            evidence.check_function(rules, &format!("{receiver}.{}", call.method), call.place);
        }
    }
    Ok(())
}

impl<'a> File<'_, 'a> {
    fn visit(&mut self, step: Visit, ancestors: &[Visit]) {
        let (node, text) = (step.node, self.text);
        let (program, evidence) = (&mut *self.program, &mut *self.evidence);
        let place = Spot {
            file: self.name,
            line: line_of(node),
        };
        if step.is_stray && node.child_count() == 0 {
            evidence.doubt(text_of(node, text), UNPARSED);
        }
        match node.kind() {
            "import_declaration" => self.import(node, place),
            kind @ ("class_declaration"
            | "record_declaration"
            | "interface_declaration"
            | "enum_declaration") => {
                (program.own_types).insert(field_text(node, "name", text).to_owned());
                evidence.constructs.extend(match kind {
                    "class_declaration" => Some(Construct::Class),
                    "record_declaration" => Some(Construct::Struct),
                    _ => None,
                });
            }
            "type_parameters" => drop(evidence.constructs.insert(Construct::Template)),
            "method_declaration" if node.child_by_field_name("body").is_some() => {
                let class = ancestors.iter().nth_back(1);
                let owner = class.map_or("", |class| field_text(class.node, "name", text));
                let name = field_text(node, "name", text);
                evidence.define(owner, name);
                let modifiers = node.child(0).filter(|it| it.kind() == "modifiers");
                let modifiers = modifiers.map_or("", |it| text_of(it, text));
                if !modifiers.split_whitespace().any(|word| word == "static") {
                    program.instance_methods.insert(name.to_owned());
                }
            }
            "formal_parameter" if kind_above(ancestors, 2) == "record_declaration" => {
                (program.instance_methods).insert(field_text(node, "name", text).to_owned());
            }
            "method_invocation" => {
                let method = field_text(node, "name", text);
                self.call(node.child_by_field_name("object"), method, place);
            }
            "method_reference" => {
                let method = last_segment(text_of(node, text)).trim();
                self.call(node.named_child(0), method, place);
            }
            "scoped_type_identifier" | "field_access" => {
                let path = dotted_name(node, text).unwrap_or_default();
                if let Some(typed) = self.rules.forbidden_module(&path) {
                    evidence.add_certain(Rule::ForbidHeaders, format!("uses {typed}"), place);
                }
            }
            "type_identifier" | "identifier" if step.field != "name" => {
                let name = text_of(node, text);
                for typed in &self.rules.forbid_headers {
                    let package = typed.strip_suffix(name).filter(|it| it.ends_with('.'));
                    if package.is_some_and(|it| self.imports.iter().any(|import| import == it)) {
                        program.wildcard_uses.push((typed.clone(), place));
                    }
                }
            }
            _ => {}
        }
    }

    fn import(&mut self, node: Node, place: Spot<'a>) {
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
        // Only imports that bear on a rule are kept, so the list stays short.
        let class = last_segment(&path);
        let matters = self.rules.watches_function(class)
            || (self.rules.forbid_headers.iter()).any(|typed| typed.starts_with(&path))
            || (self.rules.forbid_functions.iter()).any(|it| it.split('.').any(|it| it == class));
        if matters && !self.imports.contains(&path) {
            self.imports.push(path);
        }
    }

    fn call(&mut self, object: Option<Node>, method: &str, place: Spot<'a>) {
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
