//! A failure names a line of the student's code. Each runaway program here also ends by itself.

use serde_json::Value;

use crate::support::*;

const C_START: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";

fn can_trace() -> bool {
    !lacks("ptrace") && have(&["addr2line"])
}

fn lab() -> Lab {
    let lab = Lab::new();
    lab.case("2", "3 4\n", "ok\n");
    lab
}

/// Both cases name this line.
#[track_caller]
fn assert_line(outcome: &Outcome, verdict: &str, line: u32) {
    outcome.gives(&format!("{verdict} {verdict}"));
    for case in outcome.submission()["cases"].as_array().unwrap() {
        let crash: &Value = &case["detail"]["crash"];
        assert_eq!(crash["line"], line, "{}", outcome.text);
    }
}

#[test]
fn a_stopped_c_program_is_found_on_every_case_even_within_a_library() {
    if !can_trace() {
        return;
    }
    for (verdict, work) in [
        ("TLE", "for (volatile long n = 0; n < 90000000000; n++) {}"),
        ("TLE", "sleep(20);"),
        (
            "OLE",
            "for (long n = 0; n < 90000000; n++) printf(\"%ld\\n\", n);",
        ),
        (
            "MLE",
            "for (int n = 0; n < 90000; n++) *(volatile char *)malloc(4000) = 1; sleep(9);",
        ),
    ] {
        let lab = lab();
        let source = format!(
            "{C_START}void work(void) {{\n{work}\n}}\nint main(void) {{\nwork();\nputs(\"no\");\n}}\n"
        );
        let outcome = lab
            .write("main.c", source)
            .run("run main.c --time-limit 500ms --output-limit 100KB");
        assert_line(&outcome, verdict, 5);
        outcome
            .says("in `work`, when it was stopped")
            .says("called from main.c:8");
    }
}

#[test]
fn a_stopped_program_of_any_runtime_is_found_and_its_stack_is_no_output() {
    for (tool, name, source) in [
        (
            "python3",
            "main.py",
            "import time\nprint('Number?')\ndef work():\n  try: time.sleep(20)\n  except: print('caught')\nwork()\n",
        ),
        (
            "javac",
            "Main.java",
            "public class Main {\npublic static void main(String[] a) throws Exception { System.out.println(\"Number?\"); work(); }\nstatic void work() throws Exception {\nThread.sleep(20000);\n} }\n",
        ),
        (
            "node",
            "main.js",
            "console.log('Number?');\nconst end = Date.now() + 20000;\n\nfunction work() { while (Date.now() < end) {} }\nwork();\n",
        ),
        (
            "go",
            "main.go",
            "package main\nimport (\"fmt\"; \"time\")\nfunc work() {\ntime.Sleep(20 * time.Second)\n}\nfunc main() { fmt.Println(\"Number?\"); work() }\n",
        ),
        (
            "rustc",
            "main.rs",
            "use std::time::Duration;\nfn main() { println!(\"Number?\"); work(); }\nfn work() {\nstd::thread::sleep(Duration::from_secs(20));\nprintln!(\"no\"); }\n",
        ),
    ] {
        if !can_trace() || !have(&[tool]) {
            continue;
        }
        let outcome = lab().judge_source(name, source);
        assert_line(&outcome, "TLE", 4);
        outcome.says("work`, when it was stopped");
        let detail = &outcome.case()["detail"];
        assert_eq!(detail["output"]["text"], "Number?\n", "{}", outcome.text);
        assert_eq!(detail["stderr"], Value::Null, "{}", outcome.text);
    }
}

#[test]
fn python_shows_what_it_printed_before_a_loop_and_where_it_printed_too_much() {
    if !can_trace() || !have(&["python3"]) {
        return;
    }
    let source = "print('Number?')\nany(range(0) for n in range(10**9))\n";
    let outcome = lab().judge_source("main.py", source);
    assert_line(&outcome, "TLE", 2);
    outcome.says("Number?");
    let lab = lab();
    lab.write("main.py", "\nfor n in range(10**8): print(n)\n");
    assert_line(&lab.run("run main.py --output-limit 100KB"), "OLE", 2);
}

#[test]
fn a_runaway_recursion_is_named() {
    for (tool, name, source) in [
        (
            "gcc",
            "main.c",
            "int down(int n) { volatile char a[99]; a[0] = n;\nreturn n > 3000000 ? 0 : down(n + 1) + a[0]; }\nint main(void) { return down(0); }\n",
        ),
        (
            "python3",
            "main.py",
            "def down(n):\n  return down(n + 1)\ndown(0)\n",
        ),
        (
            "javac",
            "Main.java",
            "public class Main { static int down(int n) {\nreturn down(n + 1) + 1; }\npublic static void main(String[] a) { down(0); } }\n",
        ),
        (
            "node",
            "main.js",
            "function down(n) {\nreturn down(n + 1) + 1; }\ndown(0);\n",
        ),
        (
            "go",
            "main.go",
            "package main\nfunc down(n int) int { return down(n + 1) + 1 }\nfunc main() { println(down(0)) }\n",
        ),
    ] {
        if can_trace() && have(&[tool]) {
            let outcome = lab()
                .write(name, source)
                .run(&format!("run {name} --time-limit 10s"));
            outcome.says(&format!("{name}:2: `down` calls itself too deeply"));
        }
    }
}

#[test]
fn an_error_in_the_standard_library_has_the_students_line() {
    if !can_trace() || !have(&["g++"]) {
        return;
    }
    let source = "#include <vector>\nint main(int count, char **) {\nstd::vector<int> all(count);\nreturn all.at(7);\n}\n";
    assert_line(&lab().judge_source("main.cpp", source), "RE", 4);
    // Here the first code that is compiled is a header's.
    let source = "#include <vector>\nint main() { std::vector<int> all; return all.at(3); }\n";
    let outcome = lab().judge_source("main.cpp", source);
    assert_line(outcome.says("main.cpp:2: std::out_of_range"), "RE", 2);
    let source =
        "#include <algorithm>\nstruct P {} all[2];\nint main() {\nstd::sort(all, all + 2);\n}\n";
    let outcome = lab().judge_source("main.cpp", source);
    outcome.says("main.cpp:4: this line leads to an error in the library: no match for");
}

#[test]
fn a_failing_exit_status_has_its_line() {
    let source = "int main(int count, char **words) {\nif (count > 5) return 0;\nreturn -1;\n}\n";
    let outcome = lab().judge_source("main.c", source);
    assert_line(&outcome, "RE", 3);
    outcome.says("ends here, with exit status 255");
    if have(&["python3"]) {
        let source = "import sys\nif not input(): sys.exit(2)\nsys.exit('no')\n";
        assert_line(&lab().judge_source("main.py", source), "RE", 3);
    }
}

#[test]
fn the_name_that_the_linker_missed_has_the_line_that_uses_it() {
    let source = "int twice(int n);\n// twice\nint main(void) {\nreturn twice(1);\n}\n";
    let outcome = lab().judge_source("main.c", source);
    outcome.says("main.c:4: `twice` is used here, but defined nowhere");
    assert_eq!(
        outcome.submission()["builds"][0]["diagnostics"][0]["line"],
        4
    );
}

#[test]
fn a_name_with_several_uses_is_not_blamed_on_the_first() {
    if have(&["g++"]) {
        let source = "int area(int a) { return a; }\nint area(int, int);\nint main() {\narea(2);\narea(2, 3);\n}\n";
        let outcome = lab().judge_source("main.cpp", source);
        outcome.says(
            "main.cpp:4: `area(int, int)` is defined nowhere, but is used here or at main.cpp:5",
        );
    }
}

#[test]
fn an_error_that_was_caught_and_printed_is_not_the_failure() {
    if have(&["node"]) {
        let source = "try { JSON.parse('{'); } catch (e) { console.error(e); }\nconst all = [];\nall[0].x;\n";
        let outcome = lab().judge_source("main.js", source);
        assert_line(outcome.says("main.js:3: TypeError"), "RE", 3);
    }
}

#[test]
fn a_hidden_case_tells_no_line() {
    let lab = lab();
    lab.settings("[[group]]\nname = \"secret\"\ncases = \"*\"\nhidden = true");
    let source = format!("{C_START}int main(void) {{ sleep(20); }}\n");
    let outcome = lab
        .write("main.c", source)
        .run("run main.c --time-limit 100ms");
    outcome.gives("TLE TLE").never_says("main.c:");
    assert!(!lab.text_below("reports").contains("was here"));
}
