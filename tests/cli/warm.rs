//! The compilers that stay warm between the builds of a class.

use std::collections::BTreeSet;
use std::fs;

use crate::support::*;

fn main_that(body: &str) -> String {
    format!("public class Main {{ public static void main(String[] a) {{ {body} }} }}\n")
}

/// A lab with a JDK whose plain `javac` ends each build's errors with a line of its own.
fn lab_with_marked_javac(java_first: &str) -> Lab {
    let mut lab = Lab::new();
    let javac = which::which("javac").unwrap().canonicalize().unwrap();
    let (bin, jdk) = (javac.parent().unwrap(), lab.top().join("jdk"));
    let mark = "{ echo 'Main.java:1: error: by plain javac' >&2; exit 1; }";
    let javac = format!("case $1 in *show*) exit;; esac\n{javac:?} \"$@\" || {mark}");
    let java = format!("{java_first}\nexec {bin:?}/java \"$@\"");
    for (name, script) in [("javac", javac), ("java", java)] {
        lab.script(
            &format!("../jdk/bin/{name}"),
            &format!("#!/bin/sh\n{script}\n"),
        );
    }
    let path = std::env::var("PATH").unwrap();
    (lab.env).push(("PATH", format!("{}/bin:{path}", jdk.display())));
    let read = bin.ancestors().take(4).filter(|it| it.join("bin").is_dir());
    let read = Vec::from_iter(read.filter(|it| it.components().count() > 2));
    lab.settings(&format!("[language.java]\nread = {read:?}\n"));
    for student in ["ada", "bo", "cy"] {
        lab.write(
            &format!("class/{student}/Main.java"),
            main_that(&format!("{student}();")),
        );
    }
    lab
}

fn is_by_plain(student: &serde_json::Value) -> bool {
    let errors = student["builds"][0]["errors"].to_string();
    assert!(errors.contains("cannot find symbol"), "{student}");
    errors.contains("by plain javac")
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow"]
fn a_warm_build_is_the_plain_one_and_knows_no_other_student() {
    if !have(&["javac"]) {
        return;
    }
    let mut lab = Lab::new();
    let uses_word = main_that("Runnable it = () -> System.out.println(Word.of()); it.run();");
    let word = |it| format!("class Word {{ static String of() {{ return \"{it}\"; }} }}\n");
    let raw = "new java.util.ArrayList().add(1); int é = \"ü\";";
    let old = "int _ = 1; System.out.println(_ > 0 ? \"ok\" : \"\");";
    lab.write("class/ada/Main.java", &uses_word)
        .write("class/ada/Word.java", word("ok"))
        .write("class/bo/Main.java", &uses_word)
        .write("class/cy/Main.java", &uses_word)
        .write("class/cy/my files/Word.java", word("no"))
        .write("class/di/Main.java", main_that(raw))
        .write("class/ed/Main.java", main_that(old));
    // A build limit that is near keeps every build plain.
    let [warm, plain] = [("warm", 60), ("plain", 29)].map(|(name, seconds)| {
        let cache = lab.top().join(name);
        lab.env = vec![("XDG_CACHE_HOME", cache.display().to_string())];
        lab.settings(&format!("build_time_limit = \"{seconds}s\"\n"));
        let graded = lab.run("grade class --fresh -j 1");
        let verdicts = Vec::from_iter(graded.students().iter().map(verdicts_of));
        assert_eq!(verdicts, ["AC", "CE", "WA", "CE", "AC"], "{}", graded.text);
        let builds = Vec::from_iter(graded.students().iter().map(|it| it["builds"].clone()));
        let classes = files_below(&cache)
            .into_iter()
            .filter(|it| it.0.ends_with(".class"));
        (
            builds,
            BTreeSet::from_iter(classes.map(|it| fs::read(it.1).unwrap())),
        )
    });
    assert!(warm.1.len() >= 4);
    assert_eq!(warm, plain);
    assert!(lab.is_scratch_empty() && lab.programs_alive() == 0);
}

#[test]
#[ignore = "slow"]
fn plain_javac_decides_what_is_unusual_and_for_that_student_alone() {
    if !have(&["javac"]) {
        return;
    }
    let lab = lab_with_marked_javac("");
    let alone = lab.judge_source("Main.java", &main_that("alone();"));
    assert!(is_by_plain(alone.submission()));
    fs::remove_dir_all(lab.path("reports")).unwrap();
    // It is too deep for the warm one's stack, and not for javac's.
    let deep = format!("{}\nbo();", "if (a == null) return; else ".repeat(300));
    lab.write("class/bo/Main.java", main_that(&deep))
        .write("class/di/Main.java", main_that("di();"))
        .write("class/di/META-INF/services/com.sun.source.util.Plugin", "");
    let graded = lab.run("grade class -j 1");
    let by_plain = Vec::from_iter(graded.students().iter().map(is_by_plain));
    assert_eq!(by_plain, [false, true, false, true], "{}", graded.text);
}

#[test]
fn a_jdk_that_cannot_keep_a_compiler_warm_still_builds() {
    if have(&["javac"]) {
        let lab = lab_with_marked_javac("case $* in *WarmCompiler*) exit 1;; esac");
        let graded = lab.run("grade class");
        assert!(graded.students().iter().all(is_by_plain), "{}", graded.text);
    }
}

#[test]
fn a_python_class_gets_the_messages_of_the_plain_check() {
    if !have(&["python3"]) {
        return;
    }
    let lab = Lab::new();
    let programs: [(&str, &[u8]); 7] = [
        ("ada/main.py", b"print('ok')"),
        ("bo/main.py", b"print('ok'"),
        ("cy/-my é.py", b"print('ok' if 1 is 1 else 0)"),
        ("di/main.py", b"# coding: latin-1\nprint('ok') # \xe9"),
        ("ed/main.py", b"print('ok')\nreturn"),
        ("flo/main.py", b"print('ok')\nopen('made', 'w'); exit(1)"),
        ("gus/main.py", b"if 1:\n\tx = 1\n        print('ok')"),
    ];
    for (name, text) in programs {
        lab.write(&format!("class/{name}"), text);
    }
    let [warm, plain] = [60, 29].map(|seconds| {
        lab.settings(&format!("build_time_limit = \"{seconds}s\"\n"));
        let graded = lab.run("grade class --fresh -j 1");
        let verdicts = Vec::from_iter(graded.students().iter().map(verdicts_of));
        assert_eq!(
            verdicts,
            ["AC", "CE", "AC", "AC", "CE", "RE", "CE"],
            "{}",
            graded.text
        );
        Vec::from_iter(graded.students().iter().map(|it| it["builds"].clone()))
    });
    assert_eq!(warm, plain);
}

#[test]
#[ignore = "slow"]
fn a_junit_class_builds_warm_as_it_does_plain() {
    if !have(&["javac"]) || !has_file("/usr/share/java/junit4.jar") {
        return;
    }
    let lab = Lab::empty();
    let test = "public class CalcTest { @org.junit.Test public void one() { org.junit.Assert.assertEquals(1, Calc.f()); } }";
    let calc = |body: &str| format!("class Calc {{ static int f() {{ {body} }} }}\n");
    lab.write("tests/CalcTest.java", test)
        .write("right/Calc.java", calc("return 1;"))
        .write("class/ada/Calc.java", calc("return +1;"))
        .write("class/bo/Other.java", "class Other {}")
        .write("class/cy/Calc.java", calc("return 2;"))
        .write("class/di/Calc.java", calc("return 1"));
    let [warm, plain] = [60, 29].map(|seconds| {
        lab.settings(&format!(
            "build_time_limit = \"{seconds}s\"\nreference = \"right\"\n\
             [[suite]]\nname = \"unit\"\nframework = \"junit\"\nfiles = \"tests\"\n"
        ));
        let graded = lab.run("grade class --fresh -j 1");
        let verdicts = Vec::from_iter(graded.students().iter().map(verdicts_of));
        assert_eq!(verdicts, ["AC", "CE", "WA", "CE"], "{}", graded.text);
        Vec::from_iter(graded.students().iter().map(|it| it["builds"].clone()))
    });
    assert_eq!(warm, plain);
}
