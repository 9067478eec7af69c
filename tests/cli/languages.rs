//! The built-in languages under the sandbox at 32 MB, and languages from the settings.

use crate::support::*;

/// One program per language. Its input picks: 0 nothing, 1 churn through 1 GB, 2 hoard 300 MB,
/// 3 hold 20 MB.
fn holds_up(tools: &[&str], file: &str, source: &str, broken: &str) {
    if !have(tools) {
        return;
    }
    let mut lab = Lab::empty();
    lab.write(
        "autograde.toml",
        "time_limit = \"10s\"\nmemory_limit = \"32MB\"",
    );
    for mode in ["0", "1", "2", "3"] {
        lab.case(mode, &format!("{mode}\n"), "ok\n");
    }
    lab.judge_source(file, source).gives("AC AC MLE AC");
    lab.env.push(("AUTOGRADE_LANDLOCK_ABI", "1".to_owned()));
    lab.run(&format!("run {file} --filter 0")).gives("AC");
    let outcome = lab.judge_source(file, broken);
    let diagnostic = &outcome
        .gives("CE CE CE CE")
        .never_says("autograde-")
        .submission()["builds"][0]["diagnostics"][0];
    assert_eq!(
        (diagnostic["file"].as_str(), diagnostic["line"].as_u64()),
        (Some(file), Some(2)),
        "{}",
        outcome.text
    );
}

#[test]
fn c_holds_up() {
    let body = "int m = getchar() - '0'; if (m == 1) for (int i = 0; i < 1 << 20; i++) { char *volatile p = malloc(1024); memset(p, 1, 1024); free(p); } \
        touch(m == 2 ? 300 : m == 3 ? 20 : 0); puts(\"ok\");";
    holds_up(&["gcc"], "main.c", &c(body), "\nint main() { return x; }\n");
}

#[test]
fn cpp_holds_up() {
    let source = "#include <iostream>\n#include <vector>\nint main() { int m; std::cin >> m; std::vector<std::vector<char>> kept(m == 2 ? 300000 : m == 3 ? 20000 : 9);
        for (int i = 0; i < (m ? 1 << 20 : 1); i++) kept[i % kept.size()] = std::vector<char>(1000, 1); std::cout << \"ok\"; }";
    holds_up(&["g++"], "main.cpp", source, "\nint main() { return x; }\n");
}

#[test]
fn python_holds_up() {
    let source = "m = int(input())\nkept = [0] * [9, 9, 300000, 20000][m]\nfor i in range(1 << 20 if m else 1):\n    kept[i % len(kept)] = bytearray(1000)\nprint('ok')\n";
    holds_up(&["python3"], "main.py", source, "\nprint(1 +)\n");
    if have(&["python3"]) {
        let lab = Lab::new();
        lab.judge_source("main.py", "x = bytearray(1 << 44)")
            .gives("MLE");
        lab.judge_source("main.py", "def f(): f()\nf()")
            .gives("RE")
            .says("stack overflow")
            .says("File \"main.py\"");
        lab.script("prog", "#!/usr/bin/env python3\nprint('ok')")
            .run("run prog")
            .gives("AC");
    }
}

#[test]
fn java_holds_up() {
    let source = "public class Main { public static void main(String[] a) { int m = new java.util.Scanner(System.in).nextInt();
        byte[][] kept = new byte[m == 2 ? 300000 : m == 3 ? 20000 : 9][];
        for (int i = 0; i < (m > 0 ? 1 << 20 : 1); i++) kept[i % kept.length] = new byte[1000]; System.out.println(\"ok\"); } }";
    holds_up(
        &["javac", "java"],
        "Main.java",
        source,
        "class Main {\nint x = y; }\n",
    );
}

#[test]
fn java_names_endless_recursion_and_may_fill_its_heap_with_garbage() {
    if have(&["javac"]) {
        let lab = Lab::new();
        let endless = "class Main { static int f(int n) { return f(n + 1) + 1; } public static void main(String[] a) { f(0); } }";
        lab.write("Main.java", endless)
            .run("run Main.java --time-limit 10s")
            .gives("RE")
            .says("stack overflow");
        lab.run("run Main.java --time-limit 10s --memory-limit 256MB")
            .gives("RE");
        let queue = "class Main { public static void main(String[] a) { byte[][] kept = new byte[6000][]; new java.util.Scanner(System.in).nextInt();
            java.util.stream.IntStream.range(0, 1 << 20).forEach(i -> kept[i % 6000] = new byte[1000]); System.out.printf(\"%s\", \"ok\"); } }";
        lab.write("Main.java", queue)
            .run("run Main.java --time-limit 10s")
            .gives("AC");
    }
}

#[test]
fn javascript_holds_up() {
    let source = "const m = Number(require('fs').readFileSync(0, 'utf8')); const kept = new Array([9, 9, 300000, 20000][m]);
        for (let i = 0; i < (m == 1 ? 1 << 20 : kept.length); i++) kept[i % kept.length] = new Array(120).fill(i); console.log('ok');";
    holds_up(&["node"], "main.js", source, "\nlet x = ;\n");
}

#[test]
fn rust_holds_up() {
    let source = "fn main() { let m: usize = std::io::read_to_string(std::io::stdin()).unwrap().trim().parse().unwrap();
        let mut kept = vec![vec![]; [9, 9, 300000, 20000][m]]; let n = kept.len();
        for i in 0..if m > 0 { 1 << 20 } else { 1 } { kept[i % n] = std::hint::black_box(vec![1u8; 1000]); } println!(\"ok\"); }";
    holds_up(&["rustc"], "main.rs", source, "\nfn main() { x }\n");
}

#[test]
fn go_holds_up() {
    let source = "package main\nimport \"fmt\"\nfunc main() { var m int; fmt.Scan(&m); kept := make([][]byte, []int{9, 9, 300000, 20000}[m])
        for i := 0; m > 0 && i < 1<<20; i++ { kept[i%len(kept)] = make([]byte, 1000); kept[i%len(kept)][0] = 1 }; fmt.Println(\"ok\") }";
    holds_up(
        &["go"],
        "main.go",
        source,
        "package main\nfunc main() { x() }\n",
    );
}

#[test]
fn settings_add_a_language_and_change_one() {
    let lab = Lab::new();
    lab.settings("[language.awk]\nendings = [\"awk\"]\nrun = \"awk -f {main}\"\n[language.c]\nflags = ['-DWORD=\"ok\"']");
    lab.judge_source("main.awk", "{ print \"ok\" }").gives("AC");
    lab.judge_source("main.c", &c("puts(WORD);")).gives("AC");
}

#[test]
fn a_missing_or_broken_toolchain_is_never_the_students_ce() {
    let mut lab = Lab::new();
    lab.settings("[language.c]\nflags = [\"-fno-such-flag\"]")
        .judge_source("main.c", SUM_C)
        .exits(2)
        .says("fails on a correct program");
    lab.env.push(("PATH", "/nowhere".to_owned()));
    lab.judge_source("Main.java", "class Main {}")
        .exits(2)
        .says("apt install default-jdk");
    lab.script("class/ada/prog", "#!/bin/sh\necho ok")
        .write("class/bob/Main.java", "class Main {}");
    let outcome = lab.run("grade class");
    assert_eq!(outcome.exits(2).student("ada")["score"], 1);
    assert_eq!(outcome.student("bob")["status"], "review");
}

#[test]
fn a_toolchain_in_a_home_folder_works_through_a_shim_and_opens_nothing_else() {
    if !have(&["python3"]) {
        return;
    }
    let mut lab = Lab::new();
    let home = lab.top().join("home");
    assert!(
        std::process::Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(home.join("venv"))
            .status()
            .unwrap()
            .success()
    );
    let packages = std::fs::read_dir(home.join("venv/lib"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("site-packages");
    std::fs::write(packages.join("course.py"), "WORD = 'ok'").unwrap();
    lab.write("../home/lib/diary", "private").script(
        "../home/bin/python3",
        "#!/bin/sh\nexec \"$HOME/venv/bin/python3\" \"$@\"\n",
    );
    lab.env.extend([
        ("HOME", home.display().to_string()),
        ("PATH", format!("{}/bin:/usr/bin:/bin", home.display())),
    ]);
    let source = format!(
        "import course\ntry:\n    print(open({:?}).read())\nexcept PermissionError:\n    print(course.WORD)\n",
        home.join("lib/diary")
    );
    lab.judge_source("main.py", &source).gives("AC");
    lab.write("class/ada/main.py", &source);
    assert_eq!(lab.run("grade class").student("ada")["score"], 1);
    std::fs::write(packages.join("course.py"), "WORD = 'new'").unwrap();
    assert_eq!(verdicts_of(lab.run("grade class").student("ada")), "WA");
}

#[test]
fn doctor_tries_each_toolchain() {
    let lab = Lab::empty();
    lab.run("doctor")
        .exits(0)
        .says("tier landlock")
        .says("self-test passed");
    lab.settings("[language.c]\nflags = [\"-fno-such-flag\"]")
        .run("doctor")
        .exits(2)
        .says("broken");
}

#[test]
fn csharp_holds_up() {
    let source = "int m = int.Parse(Console.ReadLine()); var kept = new byte[new[] { 9, 9, 300000, 20000 }[m]][];
        for (int i = 0; i < (m > 0 ? 1 << 20 : 1); i++) Array.Fill(kept[i % kept.Length] = new byte[1000], (byte)1); Console.WriteLine(\"ok\");";
    holds_up(&["dotnet"], "Program.cs", source, "\nint x = y;\n");
}

#[test]
fn csharp_projects_are_built_as_their_sdk_would() {
    if !have(&["dotnet"]) {
        return;
    }
    let lab = Lab::new();
    let attribute = "[assembly: System.Reflection.AssemblyTitle(\"hw\")]";
    lab.write(
        "new/Program.cs",
        "using Course;\nConsole.WriteLine(new Word(\"ok\").Text);",
    )
    .write(
        "new/Word.cs",
        "namespace Course;\npublic record Word(string Text);",
    )
    .write("new/Old.cs", "class Old { static void Main() {} }")
    .write("new/obj/Debug/Info.cs", attribute)
    .write("new/obj/Release/Info.cs", attribute)
    .run("run new")
    .gives("AC");
    let clashing = "using System.Timers; class P { static Timer t; static void Main() { System.Console.Write(\"ok\"); } }";
    lab.judge_source("Clash.cs", clashing).gives("AC");
    lab.judge_source("Deep.cs", "int F(int n) => F(n + 1) + 1; F(0);")
        .exits(1)
        .says("stack overflow");
    lab.judge_source("Forms.cs", "using System.Windows.Forms; Console.Write(1);")
        .exits(2)
        .says("`Forms`");
}

#[test]
fn a_courses_own_definition_wins_over_a_built_in_language() {
    let lab = Lab::new();
    for name in ["csharp", "cs", "mono"] {
        lab.settings(&format!(
            "[language.{name}]\nendings = 'cs'\nrun = 'sh {{main}}'\n[rules]\nlanguages = ['{name}']"
        ))
        .judge_source("main.cs", "echo ok")
        .gives("AC")
        .says(&format!("({name})"));
    }
}

#[test]
fn a_broken_compiler_of_an_added_language_is_nobodys_ce() {
    let lab = Lab::new();
    let judged = |script: &str| {
        lab.settings(&format!(
            "[language.toy]\nendings = 'toy'\nbuild = ['sh', '-c', '{script}']"
        ))
        .judge_source("main.toy", "text")
    };
    judged("echo cannot build {main}: the licence has run out >&2; exit 1")
        .exits(2)
        .says("fails alike on any file");
    judged("echo {main}:1: no such word >&2; exit 1").gives("CE");
    judged("! grep text {main}").gives("CE");
}

#[test]
fn java_may_keep_half_of_its_memory_while_it_formats_text() {
    if have(&["javac"]) {
        let source = "class Main { public static void main(String[] a) { int[][] kept = new int[8000][1000]; long n = 0;
            for (int i = 0; i < 400000; i++) n += String.format(\"%d %s %.2f\", i, \"x\", i / 3.0).length();
            System.out.println(n > kept.length ? \"ok\" : \"\"); } }";
        Lab::new()
            .write("Main.java", source)
            .run("run Main.java --time-limit 30s --memory-limit 64MB")
            .gives("AC");
    }
}
