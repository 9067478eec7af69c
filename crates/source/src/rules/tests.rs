use std::fs;
use std::path::Path;

use model::{Finding, Points};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const NO_STL: &str = "forbid = ['stl-containers']";
const BITS: &str = "#include <bits/stdc++.h>\nusing namespace std;\n";

fn grammar_of(file: &str) -> Option<Grammar> {
    match file.rsplit('.').next()? {
        "c" => Some(Grammar::C),
        "cpp" | "cc" => Some(Grammar::Cpp),
        "java" => Some(Grammar::Java),
        "py" => Some(Grammar::Python),
        _ => None,
    }
}

/// The first file is the one that is built, with any other whose name starts with `also`.
fn outcome<T: AsRef<[u8]>>(rules: &str, files: &[(&str, T)]) -> RuleOutcome {
    let root = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let files: Vec<_> = files.iter().map(|(name, _)| name.to_string()).collect();
    let is_built = |name: &&String| **name == files[0] || name.starts_with("also");
    let sources: Vec<_> = files.iter().filter(is_built).cloned().collect();
    let language = match files[0].rsplit('.').next().unwrap() {
        "py" => "python",
        "rs" => "rust",
        ending => ending,
    };
    let subject = Subject {
        former_names: &[],
        flags: &[],
        root: root.path(),
        files: &files,
        sources: &sources,
        languages: &[language.to_owned()],
        grammar_of,
        has_unparsed_language: language == "rust",
        upload_names: &[],
        is_upload: false,
        is_whole: false,
    };
    check(&toml::from_str(rules).unwrap(), &subject).unwrap()
}

/// Each finding as `file:line`, or as its rule where it has no place. Nothing may be undecided.
#[track_caller]
fn found<T: AsRef<[u8]>>(rules: &str, files: &[(&str, T)]) -> Vec<String> {
    let outcome = outcome(rules, files);
    assert_eq!(outcome.unchecked, [""; 0]);
    let place = |finding: Finding| match (finding.file, finding.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => finding.rule,
    };
    outcome.findings.into_iter().map(place).collect()
}

/// Exactly the lines that end in `!` after a comment sign are findings.
#[track_caller]
fn assert_marked(rules: &str, file: &str, source: &str) {
    let lines = source.lines().zip(1..);
    let marked = lines.filter(|(line, _)| line.ends_with("//!") || line.ends_with("#!"));
    let mut wanted: Vec<_> = marked.map(|(_, line)| format!("{file}:{line}")).collect();
    let mut got = found(rules, &[(file, source)]);
    got.sort();
    got.dedup();
    wanted.sort();
    assert_eq!(got, wanted, "{source}");
}

#[test]
fn containers_are_found_however_they_are_named() {
    for code in [
        "std::deque<int> d; //!",
        "deque<int> d; //!",
        ":: std ::\n/* */ deque<int> d; //!",
        "::deque<int> d; //!",
        "pmr::vector<int> d; //!",
        "namespace s = std;\ns::map<int, int> m; //!",
        "namespace my { using namespace std; }\nmy::list<int> l; //!",
        "typedef vector<int> Row; //!\nRow r;",
        "template <class T> using Pile = stack<T>; //!\nPile<int> p;",
        "#define Q queue<int>\nQ q; //!",
        "#define V(t) vector<t>\nV(V(int)) grid; //!",
        "#define CAT(a, b) a##b\nCAT(de, que)<int> d; //!",
        "#define NS std\n#define SAME(...) __VA_ARGS__\nSAME(NS::map<int, int>) m; //!",
        "struct Mine : vector<int> {}; //!",
        "void f() {\nvector v{1, 2}; //!\nauto w = vector(3, 0); //!\n}",
        "void f(set<int>::iterator it); //!",
        "class stack {\nstd::stack<int> inner; //!\n};",
        "struct A { int list; };\nstruct B { list<int> items; }; //!",
        "void f() { int map = 0; }\nvoid g(int map);\nmap<int, int> m; //!",
        "namespace mine { template <class T> class stack {}; }\nstack<int> s; //!",
        "#if 0\n#else\narray<int, 3> a; //!\n#endif",
        "#define N 3\n#if defined(N) && N * 2 > 5\nset<int> s; //!\n#endif",
        "int n = 1'000; char q = '\"'; vector<int> v; //!",
        "template <class T> class Box {\npriority_queue<T> q; //!\n};",
    ] {
        assert_marked(NO_STL, "main.cpp", &format!("{BITS}{code}"));
    }
    let code = "#include <vector> //!\nusing std::vector; //!\nvector<int> v; //!";
    assert_marked(NO_STL, "main.cpp", code);
}

#[test]
fn own_names_comments_and_dead_code_are_not_findings() {
    for code in [
        "template <class T> class stack { stack(); stack<T> *next; };\nstack<int> s;",
        "template <class T> class stack;\ntemplate <class T> stack<T>::stack() {}",
        "typedef struct list { struct list *next; } list;\nlist *head;",
        "int map[9][9], stack[9];\nint f(int set) { return set < 3 && map[0][0] > (stack[1]); }",
        "void set(int);\nvoid f() { set(1); }\nvoid set(int) {}",
        "class A { void f() { set(1); } void set(int); };\nvoid g(A a) { a.set(2); }",
        "struct A { void set(int); int list; };\nstruct B : A { B(); };\nB::B() { set(list < 2); }",
        "struct A { int *array; A() : array(0) {} };",
        "namespace my { template <class T> struct queue {}; }\nmy::queue<int> q;",
        "namespace my { struct queue {}; }\nusing namespace my;\nqueue q;",
        "namespace my { struct queue {}; }\nusing my::queue;\nqueue q;",
        "namespace my { struct queue {}; queue f(); }\nnamespace my { queue q; }",
        "template <template <class> class list> void f() { list<int> l; }",
        "// std::vector<int>\n/* #include <stack>\n*/ auto s = \"std::map<int>\";",
        "auto s = R\"x(\n)\" std::vector<int> v;\n)x\";",
        "// goes on \\\nstd::vector<int> v;",
        "#if 0\nit's std::vector<int> v;\n#if 1\n#include <map>\n#endif\n#endif",
        "#if 1\n#else\nvector<int> v;\n#endif\n#ifdef _WIN32\nvector<int> v;\n#endif",
        "#define UNUSED std::vector<int>\n#define SHOW(x) #x\nauto s = SHOW(std::list<int>);",
        "template <class T> class Pile {};\n#define stack Pile\nstack<int> s;",
        "string s; pair<int, int> p; bitset<8> b;",
        "#include \"stack.h\"\nstack<int> provided_by_the_course;",
    ] {
        assert_marked(NO_STL, "main.cpp", &format!("using namespace std;\n{code}"));
    }
}

#[test]
fn own_headers_are_followed_and_leftovers_ignored() {
    let files = [
        (
            "src/main.cpp",
            "#include \"..\\Inc\\Stack.h\"\nstack<int> s;",
        ),
        ("also.cpp", "#include <stack.h>\n#include \"inc/stack.h\""),
        (
            "inc/stack.h",
            "#pragma once\n#include \"stack.h\"\nusing namespace std;\n\
             template <class T> class stack {\ndeque<T> items;\n};",
        ),
        ("old.cpp", "std::vector<int> v;"),
    ];
    assert_eq!(found(NO_STL, &files), ["inc/stack.h:5"]);
}

#[test]
fn code_under_an_unknown_macro_is_left_to_a_person() {
    let code = "#ifdef DEBUG\nstd::vector<int> v;\nclass A {};\n#endif\nint main() {}";
    let outcome = outcome(
        &format!("{NO_STL}\nrequire = ['class']"),
        &[("a.cpp", code)],
    );
    assert_eq!(outcome.findings, []);
    assert!(outcome.unchecked[0].contains("a.cpp:2 uses std::vector"));
    assert!(outcome.unchecked[1].contains("no class is seen"));
    let guarded = "#ifndef A_H\n#define A_H\nstd::list<int> l; //!\n#endif";
    assert_marked(NO_STL, "a.cpp", guarded);
}

#[test]
fn headers_are_known_by_their_other_names() {
    let code = "#include <cmath> //!\n#include <string.h>\n#include \"algorithm\" //!\n\
                #include <bits/stdc++.h> //!\n#define H <string>\n#include H //!";
    let rules = "forbid_headers = ['math.h', '<algorithm>', 'string']";
    assert_marked(rules, "a.cpp", code);
}

#[test]
fn library_functions_are_told_from_the_students_own() {
    let rules = "forbid_functions = ['qsort', 'std::sort', 'strlen()', 'reverse', 'abs']";
    for code in [
        "void f() {\nqsort(a, 1, 1, g); //!\nsort(a, b); //!\nstd::ranges::sort(v); //!\n}",
        "auto p = &qsort; //!",
        "extern \"C\" int strlen(const char *);\nint n = strlen(s); //!",
        "void f() {\nstring t(strlen(s)); //!\nl.sort();\nl.reverse(); //!\n}",
        "struct A { void qsort() {\n::qsort(a); //!\nqsort(); } };",
        "void sort(int *a) {}\nvoid f() { sort(a);\nstd::sort(a, b); //!\n}",
        "void sort(V &v) {\nsort(v.begin(), v.end()); //!\n}\nvoid f() { sort(v /* all */); }",
        "void sort(int *a, int n = 0) { sort(a); sort(a, 1); sort(as<int, 2>(a), 1); }",
        "template <class... T> void sort(T... all) {}\nvoid f() { sort(a, b, c); }",
        "void f(bool reverse) { if (reverse) g(reverse); auto [abs, b] = p; g(abs); }",
        "struct A { void reverse(); };\nvoid A::reverse() {}\nvoid f(A *a) { a->reverse(); }",
        "struct A { friend A abs(A a) { return a; } };\nA b = abs(A());",
        "enum Way { forward, reverse };\nWay w = reverse;",
    ] {
        assert_marked(rules, "a.cpp", code);
    }
    let main = (
        "a.c",
        "int strlen(char *);\nint main() { int class = strlen(0); }",
    );
    assert_eq!(found(rules, &[main]), ["a.c:2"]);
    let own = ("also.c", "int strlen(char *s) { return 0; }");
    assert_eq!(found(rules, &[main, own]), [""; 0]);
}

#[test]
fn requirements_need_a_definition() {
    let rules = "require = ['class', 'struct', 'template']\n\
                 require_functions = ['path', 'Stack::push']";
    let whole = "typedef struct { int x; } P;\ntemplate <class T> class Stack { T &push(); };\n\
                 template <class T> T &Stack<T>::push() {}\nint *path() {}";
    assert_eq!(found(rules, &[("a.cpp", whole)]), [""; 0]);
    let hollow = "class A; struct tm t; enum class E {}; template <class T> void f(T);\n\
                  void path(); void push() {} // class B {};";
    assert_eq!(
        found(rules, &[("a.cpp", hollow)]),
        [
            "class",
            "struct",
            "template",
            "require_functions",
            "require_functions"
        ]
    );
}

#[test]
fn java_is_checked() {
    let rules = "forbid_headers = ['java.util.Stack', 'java.math']\n\
                 forbid_functions = ['Arrays.sort', 'max']\n\
                 require = ['class', 'template']\nrequire_functions = ['Main.sort']";
    let code = "import java.util.*;\nimport java.math.BigInteger; //!\n\
                import static java.lang.Math.*;\nclass Main<T> {\nvoid sort() {\n\
                Stack<T> s; //!\nnew java.util.Stack<T>(); //!\nsort(); this.sort();\n\
                Arrays.sort(a); //!\nmax(1, 2); //!\nf(Math::max); //!\n\
                Collections.sort(l); String t = \"Stack\"; int max = 0;\n}\n}";
    assert_marked(rules, "Main.java", code);
    let own = "import java.util.*;\nclass Main<T> { Stack s; void sort() { max(); } void max() {} }\n\
               class Stack {}";
    assert_marked(rules, "Main.java", own);
}

#[test]
fn python_is_checked() {
    let rules = "forbid_headers = ['heapq', 'collections.deque']\n\
                 forbid_functions = ['sorted', 'sort', 'math.gcd', 'max']";
    let code = "import heapq as h #!\nimport collections, math as m\n\
                from math import gcd as g\nq = collections.deque() #!\nm.gcd(1, 2) #!\n\
                g(1, 2) #!\nf()[0].sort() #!\nclass A:\n  def sorted(self):\n    self.max = 1\n\
                \x20   return sorted([]) #!\ndef f(max):\n  return max, A().sorted(), a.max\n\
                print(f'{max(1)}') #!\nprint('sorted()', sort=1) # sorted()\n\
                __import__('heapq') #!";
    assert_marked(rules, "main.py", code);
    let code = "max = max(1, 2) #!\nprint(max)\nmatch max:\n  case sorted: print(sorted)";
    assert_marked(rules, "main.py", code);
    let files = [
        ("main.py", "import heapq\nfrom util import *\nmax(1)"),
        ("heapq.py", ""),
        ("util.py", "def max(a): pass\nsorted([])"),
        ("old.py", "sorted([])"),
    ];
    assert_eq!(found(rules, &files), ["util.py:2"]);
}

#[test]
fn any_encoding_and_line_end_gives_the_same_line() {
    let text = "// x\r\nint a;\r\nstd::list<int> l;\r\n";
    let utf16 = format!("\u{feff}{text}");
    for bytes in [
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.into_bytes(),
        text.replace('\n', "").into_bytes(),
        b"// \xa4\xfd\xa4\x70\nauto s = \"\xe9\";\nstd::list<int> l;".to_vec(),
    ] {
        assert_eq!(found(NO_STL, &[("a.cpp", bytes)]), ["a.cpp:3"]);
    }
}

#[test]
fn findings_are_bounded_and_a_penalty_counts_once() {
    let rules = format!("{NO_STL}\npenalty = {{ stl-containers = 5 }}\nrequire = ['class']");
    let findings = outcome(&rules, &[("a.cpp", "std::list<int> l;\n".repeat(50))]).findings;
    assert_eq!(findings.len(), MAX_FINDINGS_PER_RULE + 1);
    assert!(findings[9].message.ends_with("(and 40 more places)"));
    assert_eq!(findings[0].penalty, Points(5.0));
    assert!(findings[1..].iter().all(|it| it.penalty == Points::ZERO));
}

#[test]
fn deep_nesting_is_checked() {
    let (open, close) = ("{".repeat(30_000), "}".repeat(30_000));
    let code = format!("void f() {open} std::list<int> l; {close}");
    assert_eq!(found(NO_STL, &[("a.cpp", code)]), ["a.cpp:1"]);
}

#[test]
fn source_past_a_limit_is_undecided() {
    let doubling: String = (0..40)
        .map(|level| format!("#define M{level} M{0} M{0}\n", level + 1))
        .collect();
    let nested = format!("#define F(x) x\n{}{}", "F(".repeat(999), ")".repeat(999));
    for (code, cause) in [
        (doubling + "M0", "macros in a.cpp"),
        (nested, "macros in a.cpp"),
        (format!("int x = {}b;", "a<".repeat(50_000)), "tangled"),
        ("#include \"a.cpp\"".to_owned(), "levels deep"),
        (" ".repeat(2 << 20), "a.cpp is over 1 MB"),
    ] {
        let outcome = outcome("require = ['class']", &[("a.cpp", code)]);
        assert_eq!(outcome.findings, []);
        assert!(outcome.unchecked[0].contains(cause), "{outcome:?}");
    }
    let rust = outcome("require = ['struct']", &[("a.rs", "struct A;")]);
    assert_eq!((rust.findings.len(), rust.unchecked.len()), (0, 1));
}

#[test]
fn packing_rules_hold_for_uploads_only() {
    let rules = "languages = ['cpp']\narchive_name = 'A[0-9]{7}_hw3'\n\
                 required_files = ['Report.pdf']";
    let broken = |upload: &str, file: &str, language: &str, is_upload| {
        let subject = Subject {
            former_names: &[],
            flags: &[],
            // These rules open no file.
            root: Path::new("absent"),
            files: &[file.to_owned()],
            sources: &["main.cpp".to_owned()],
            languages: &[language.to_owned()],
            grammar_of,
            has_unparsed_language: false,
            upload_names: &[upload.to_owned()],
            is_upload,
            is_whole: is_upload,
        };
        assert_eq!(
            check(&Rules::default(), &subject).unwrap(),
            RuleOutcome::default()
        );
        let findings = check(&toml::from_str(rules).unwrap(), &subject)
            .unwrap()
            .findings;
        findings.into_iter().map(|it| it.rule).collect::<Vec<_>>()
    };
    assert_eq!(
        broken("A1234567_hw3.TAR.GZ", "hw/report.PDF", "cpp", true),
        [""; 0]
    );
    assert_eq!(
        broken("A1234567_hw3 (1).zip", "MyReport.pdf", "c", true),
        ["languages", "archive_name", "required_files"]
    );
    assert_eq!(broken("work", "main.cpp", "cpp", false), [""; 0]);
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    for setting in [
        "archive_name = 'a)(b'",
        "required_files = ['[']",
        "forbid = ['stl']",
        "forbid_functions = ['sort, qsort']",
        "forbid_headers = ['']",
        "require = ['union']",
        "penalty = { class = -5 }",
        "penalty = { klass = 5 }",
        "forbidden = []",
    ] {
        let error = toml::from_str::<Rules>(&format!("\n{setting}")).unwrap_err();
        assert!(error.to_string().contains("line 2"), "{error}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn scrambled_source_gives_findings_on_its_own_lines(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "\n#define ", "\n#if ", "\n#else", "\n#endif", "\n#include ", "\n", " ", "F", "F(", "(",
            ")", ",", "##", "#", "...", "\"", "'", "R\"", "\\", "/*", "*/", "std::", "list", "<",
            ">", "{", "}", ";", "class ", "using ", "namespace ", "import ", ".", "王", "1", "defined",
        ]), 0..60),
        file in prop::sample::select(vec!["a.cpp", "a.c", "A.java", "a.py"]),
    ) {
        let source = pieces.concat();
        let rules = format!("{NO_STL}\nforbid_functions = ['F']\nforbid_headers = ['list']");
        for finding in outcome(&rules, &[(file, &source)]).findings {
            prop_assert!((1..=source.lines().count() as u32).contains(&finding.line.unwrap()));
        }
    }
}

#[test]
fn a_students_own_names_are_theirs_in_any_file_and_hide_no_library_method() {
    let main = format!("{BITS}int main() {{ list(3); }}");
    let own_list = [
        ("main.cpp", main.as_str()),
        ("also.cpp", "void list(int) {}"),
    ];
    assert_eq!(found(NO_STL, &own_list), [""; 0]);
    let rules = "forbid_functions = ['sort', 'max']";
    let python = "class R:\n    max: int\ndef sort(a):\n    a.sort() #!\nsort([R().max])";
    assert_marked(rules, "main.py", python);
    let java = "record R(int max) {}\nclass M { static void sort(java.util.List<R> l) {\n\
                l.sort(null); //!\nl.get(0).max(); sort(l); M.sort(l); } }";
    assert_marked(rules, "M.java", java);
}
