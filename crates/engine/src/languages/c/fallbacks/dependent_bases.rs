//! The fallback for a template that names the members of its base class without `this->`.
//!
//! The standard does not search a base class that depends on a template's parameter, but MSVC does.
//! No flag of gcc's does that, so each such name is qualified. The errors alone would not find them
//! all: with `using namespace std`, gcc takes `size` or `data` for the library's.

use std::collections::{BTreeMap, BTreeSet};

use model::log::OrLog;
use source::syntax::{Grammar, line_of};
use tree_sitter::Node;

use crate::languages::c::errors::{is_cpp, lines_with};
use crate::languages::code::{Code, Edit, ancestors, has_parent};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{Fix, FixKind};
use crate::languages::is_code;

const CLASSES: &[&str] = &["class_specifier", "struct_specifier"];
const SCOPES: &[&str] = &[
    "compound_statement",
    "for_statement",
    "for_range_loop",
    "if_statement",
    "while_statement",
    "switch_statement",
    "catch_clause",
    "lambda_expression",
    "function_definition",
    "field_declaration",
];
/// What a base class is taken to offer if no file defines it, as with `std::vector<T>`.
const METHODS_OF_CONTAINERS: &str = "size empty clear begin end rbegin rend front back top at \
    push pop push_back pop_back push_front pop_front emplace emplace_back insert erase resize reserve";

pub const INHERITED_NAMES: Fallback = Fallback {
    name: "`this->` before what a template inherits",
    after: After::FailedBuild,
    when: "a line with an error names a member of a template's base class",
    applies: |evidence| is_cpp(evidence) && evidence.has_tokens("template <"),
    remedy: Remedy::Custom(qualify_inherited_names),
    kind: FixKind::Extension,
};

fn qualify_inherited_names(evidence: &Evidence<'_>) -> Option<Fix> {
    let classes = Classes::of(evidence);
    let has_error_at_use = |code: &Code| {
        let lines = lines_with(&["error: "], code, evidence);
        let uses = classes.inherited_names_in(code);
        uses.iter().any(|(name, _)| lines.contains(&line_of(*name)))
    };
    if !evidence.code.iter().any(has_error_at_use) {
        return None;
    }
    evidence.edit(|code| {
        let uses = classes.inherited_names_in(code).into_iter();
        uses.map(|(name, prefix)| Edit::insert(name.start_byte(), prefix))
            .collect()
    })
}

/// The classes of the student and of the staff, by their names.
#[derive(Default)]
struct Classes(BTreeMap<String, Class>);

#[derive(Default)]
struct Class {
    /// The names of the base classes that have template arguments.
    bases: Vec<String>,
    is_template: bool,
    members: BTreeMap<String, Member>,
}

#[derive(Clone, Copy, PartialEq)]
enum Member {
    OfObject,
    /// A static member or an enumerator.
    OfClass,
    Type,
    /// The base class itself, named without its arguments.
    Base,
}

impl Classes {
    fn of(evidence: &Evidence<'_>) -> Self {
        let mut classes = Self::default();
        for code in evidence.code {
            classes.add(code);
        }
        if classes.0.values().all(|class| class.bases.is_empty()) && !evidence.has_tokens("> ::") {
            // The student has no such class, and defines no member of the staff's.
            return classes;
        }
        for file in evidence.files {
            if file.is_staffs()
                && is_code(&file.name)
                && let Some(text) = file.text().or_log("read a source file")
            {
                classes.add(&Code::new(&file.name, text.into(), Some(Grammar::Cpp)));
            }
        }
        classes
    }

    fn add(&mut self, code: &Code) {
        for node in code.nodes(CLASSES) {
            let Some(body) = node.child_by_field_name("body") else {
                continue;
            };
            let class = self
                .0
                .entry(class_name(code.field(node, "name")).to_owned())
                .or_default();
            class.is_template |= has_parent(node, "template_declaration");
            for clause in children(node).filter(|child| child.kind() == "base_class_clause") {
                let bases = children(clause)
                    .map(|base| code.text(base))
                    .filter(|base| base.ends_with('>'));
                class
                    .bases
                    .extend(bases.map(|base| class_name(base).to_owned()));
            }
            for declaration in children(body) {
                class.add_members(declaration, code);
            }
        }
    }

    /// All that `class` gets from base classes with template arguments, and does not hide.
    fn inherited_by(&self, class: &Class) -> BTreeMap<String, Member> {
        let mut inherited = BTreeMap::new();
        let mut seen = BTreeSet::new();
        // The nearest comes first, as it hides the others.
        let mut bases: Vec<&String> = class.bases.iter().rev().collect();
        while let Some(name) = bases.pop() {
            if !seen.insert(name) {
                continue;
            }
            inherited.insert(name.clone(), Member::Base);
            if let Some(base) = self.0.get(name) {
                for (name, member) in &base.members {
                    inherited.entry(name.clone()).or_insert(*member);
                }
                bases.extend(&base.bases);
            } else {
                for method in METHODS_OF_CONTAINERS.split(' ') {
                    inherited
                        .entry(method.to_owned())
                        .or_insert(Member::OfObject);
                }
            }
        }
        inherited.retain(|name, _| !class.members.contains_key(name));
        inherited
    }

    /// Each name in `code` that means an inherited member, with the prefix that says so.
    fn inherited_names_in<'a>(&self, code: &'a Code) -> Vec<(Node<'a>, String)> {
        let mut found = Vec::new();
        for (class_name, class) in &self.0 {
            if !class.is_template || class.bases.is_empty() {
                continue;
            }
            let inherited = self.inherited_by(class);
            let mut names = code.nodes(&[
                "identifier",
                "type_identifier",
                "namespace_identifier",
                "field_identifier",
            ]);
            names.retain(|name| {
                inherited.contains_key(code.text(*name))
                    && class_around(*name, code) == Some(class_name)
            });
            let (locals, uses): (Vec<Node<'_>>, _) =
                names.into_iter().partition(|name| is_declared_here(*name));
            for name in uses {
                let member = inherited[code.text(name)];
                if !is_unqualified_use(name, member)
                    || locals.iter().any(|local| hides(*local, name, code))
                {
                    continue;
                }
                let prefix = match member {
                    Member::OfObject => "this->".to_owned(),
                    Member::Type if name.kind() != "namespace_identifier" => {
                        format!("typename {class_name}::")
                    }
                    _ => format!("{class_name}::"),
                };
                found.push((name, prefix));
            }
        }
        found
    }
}

impl Class {
    fn add_members(&mut self, declaration: Node<'_>, code: &Code) {
        let mut add = |name: &str, member| self.members.insert(name.to_owned(), member);
        if let Some(defined) = declaration.child_by_field_name("type")
            && let Some(body) = defined.child_by_field_name("body")
        {
            add(code.field(defined, "name"), Member::Type);
            for enumerator in children(body).filter(|child| child.kind() == "enumerator") {
                add(code.field(enumerator, "name"), Member::OfClass);
            }
        }
        let is_static = children(declaration).any(|child| code.text(child) == "static");
        let member = match declaration.kind() {
            "type_definition" => Member::Type,
            _ if is_static => Member::OfClass,
            _ => Member::OfObject,
        };
        for declarator in declaration.children_by_field_name("declarator", &mut declaration.walk())
        {
            add(code.text(declared_name(declarator)), member);
        }
        match declaration.kind() {
            "alias_declaration" => {
                add(code.field(declaration, "name"), Member::Type);
            }
            // It needs no prefix here, but may in a class that derives from this one.
            "using_declaration" => {
                let member = if code.text(declaration).contains("typename") {
                    Member::Type
                } else {
                    member
                };
                add(
                    class_name(
                        code.text(declaration)
                            .rsplit("::")
                            .next()
                            .unwrap_or_default()
                            .trim_end_matches(';'),
                    ),
                    member,
                );
            }
            "template_declaration" => {
                if let Some(inner) = children(declaration).last()
                    && inner.kind() != "template_declaration"
                {
                    self.add_members(inner, code);
                }
            }
            _ => {}
        }
    }
}

fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    Vec::from_iter(node.named_children(&mut node.walk())).into_iter()
}

/// `List` for `lab::List<T>`.
fn class_name(text: &str) -> &str {
    let before_arguments = text.split('<').next().unwrap_or(text);
    before_arguments.rsplit("::").next().unwrap_or(text).trim()
}

/// The name within a declarator such as `*items[3]` or `&List<T>::at(int)`.
fn declared_name(mut declarator: Node<'_>) -> Node<'_> {
    while declarator.kind().ends_with("_declarator")
        && let Some(inner) = declarator
            .child_by_field_name("declarator")
            .or_else(|| children(declarator).last())
    {
        declarator = inner;
    }
    declarator
}

/// The class whose members are in scope at `name`.
fn class_around<'a>(name: Node<'_>, code: &'a Code) -> Option<&'a str> {
    for above in ancestors(name) {
        match above.kind() {
            "friend_declaration" => return None,
            "field_declaration_list" => {
                return Some(class_name(code.field(above.parent()?, "name")));
            }
            "function_definition" => {
                let function = declared_name(above.child_by_field_name("declarator")?);
                // A return type comes before the class's scope opens.
                if function.kind() == "qualified_identifier"
                    && name.start_byte() >= function.end_byte()
                {
                    let (scope, _) = code.text(function).rsplit_once("::")?;
                    return Some(class_name(scope.rsplit(">::").next()?));
                }
            }
            _ => {}
        }
    }
    None
}

fn is_declared_here(name: Node<'_>) -> bool {
    name.parent().is_some_and(|parent| {
        matches!(
            parent.kind(),
            "reference_declarator" | "structured_binding_declarator"
        ) || parent
            .children_by_field_name("declarator", &mut parent.walk())
            .any(|declarator| declarator == name)
    })
}

/// Whether `name` means the variable or parameter that `local` declares.
fn hides(local: Node<'_>, name: Node<'_>, code: &Code) -> bool {
    code.text(local) == code.text(name)
        && local.start_byte() < name.start_byte()
        && ancestors(local)
            .find(|above| SCOPES.contains(&above.kind()))
            .is_some_and(|scope| name.end_byte() <= scope.end_byte())
}

fn is_unqualified_use(name: Node<'_>, member: Member) -> bool {
    let Some(parent) = name.parent() else {
        return false;
    };
    let starts_path =
        name.kind() == "namespace_identifier" && !has_parent(parent, "qualified_identifier");
    match member {
        Member::Base => starts_path || parent.kind() == "field_initializer",
        Member::Type if starts_path => true,
        _ if matches!(
            parent.kind(),
            "qualified_identifier"
                | "template_type"
                | "template_function"
                | "lambda_capture_specifier"
        ) =>
        {
            false
        }
        Member::Type => name.kind() != "field_identifier" && !parent.kind().ends_with("_specifier"),
        Member::OfObject | Member::OfClass => name.kind() == "identifier",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASES: &str = "template <class T> struct Top { int depth; virtual T &at(int) = 0; };
        template <class T> class Base : public Top<T> { protected: int rows, *cols; T data[2]; static int made;
        enum { N = 3 }; typedef T Item; struct Node {}; template <class U> void put(U); int size() const { return 0; } };";

    /// Each `«…»` is a prefix that must be inserted, and there may be no others.
    #[track_caller]
    fn check(marked: &str) {
        let written = String::from_iter(marked.split(['«', '»']).step_by(2));
        let code = Code::new("a.h", written.into(), Some(Grammar::Cpp));
        let mut classes = Classes::default();
        classes.add(&Code::new("base.h", BASES.into(), Some(Grammar::Cpp)));
        classes.add(&code);
        let uses = classes.inherited_names_in(&code).into_iter();
        let edits =
            uses.map(|(name, prefix)| Edit::insert(name.start_byte(), format!("«{prefix}»")));
        assert_eq!(
            String::from_utf8_lossy(&code.edited(edits.collect())),
            marked
        );
    }

    #[test]
    fn each_kind_of_member_gets_its_prefix() {
        check(
            "template <class T> struct M : Base<T> { «typename M::»Node *first;
            M() : «M::»Base() { «this->»put(«this->»depth + «this->»size()); «this->»data[0] = «this->»at(*«this->»cols); }
            static int count() { «typename M::»Item all[«M::»N]; return «M::»made; } int &f(); };
            template <class U> int &M<U>::f() { «M::»Base::size(); return «this->»rows; }",
        );
        check(
            "template <class T> struct S : std::vector<T> { void add(T x) { «this->»push_back(x); } };",
        );
    }

    #[test]
    fn a_local_name_hides_a_member_within_its_scope() {
        check(
            "template <class T> struct M : Base<T> { int size(); void g(int depth);
            int f(int rows, T &data) { for (int a, cols = 0; cols < rows; cols++) data++; return *«this->»cols + size() + «this->»depth; }
            int h() { int n = «this->»rows; { int rows = n; n += rows; } return «this->»rows; } };",
        );
    }

    #[test]
    fn names_that_need_no_prefix_get_none() {
        check(
            "template <class T> struct M : Base<T> { using Base<T>::depth; M() : Base<T>() {}
            int f(M m) { return this->rows + m.rows + Base<T>::rows + ::rows + std::size(m) + depth + unknown; }
            friend int g(M) { return rows; } struct Inner { int h() { return rows; } }; };
            struct Plain : Base<int> { int f() { return rows; } };
            template <class T> int outside() { return rows; }",
        );
    }

    #[test]
    fn a_class_may_be_its_own_base() {
        check("template <int K> struct Loop : Loop<K - 1> { int n; int f() { return n; } };");
    }
}
