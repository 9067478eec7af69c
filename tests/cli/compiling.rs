//! The build cache, the compiler's limits and what makes builds quicker.

use std::fs;

use crate::support::*;

#[test]
fn a_change_in_the_courses_library_is_built_in() {
    let lab = Lab::new();
    let library = lab.top().join("library");
    lab.settings(&format!(
        "[language.c]\nread = [{library:?}]\nflags = [\"-I{}\"]",
        library.display()
    ));
    lab.write("../library/word.h", "#define WORD \"no\"")
        .judge_source("main.c", &c("\n#include <word.h>\nputs(WORD);"))
        .gives("WA");
    lab.write("../library/word.h", "#define WORD \"ok\" ")
        .run("run main.c")
        .gives("AC");
}

#[test]
fn the_cache_is_keyed_by_source_and_flags() {
    let mut lab = Lab::new();
    lab.env.push((
        "XDG_CACHE_HOME",
        lab.top().join("cache").display().to_string(),
    ));
    // Each compile gives another output.
    lab.write(
        "main.c",
        "#include <stdio.h>\nint main(void) { puts(STAMP); }",
    );
    let output_with = |flag: &str| {
        lab.settings(&format!("[language.c]\nbuild = ['sh', '-c', 'cc {flag} -DSTAMP=\\\"$(date +%N)\\\" -o {{output}} {{main}}']"));
        lab.run("run main.c --save-outputs out").gives("WA");
        lab.read("out/1.out")
    };
    let first = output_with("-O1");
    assert_eq!(output_with("-O1"), first);
    assert_ne!(output_with("-O2"), first);
    fs::remove_dir_all(lab.top().join("cache")).unwrap();
    assert_ne!(output_with("-O1"), first);
}

#[test]
fn a_compiler_has_limits_of_its_own() {
    let lab = Lab::new();
    lab.settings("build_time_limit = '1s'\n[language.c]\nbuild = ['sh', '-c', 'grep -q slow {main} && sleep 30; cc -o {output} {main}']");
    let outcome = lab.judge_source("main.c", &format!("{SUM_C}// slow"));
    outcome
        .exits(2)
        .says("the build was still waiting")
        .says("build_time_limit");
}

#[test]
fn a_syntax_error_is_ce_whatever_the_flags_demand() {
    let lab = Lab::new();
    for flags in ["-DSIZE=5", "-Dmain=student_main", "-D c=1 -include given.h"] {
        lab.settings(&format!("[language.c]\nflags = '{flags}'"));
        lab.judge_source("main.c", "int main(void) { return 0 }")
            .gives("CE");
    }
}

#[test]
fn libraries_of_a_clusters_modules_are_found_and_open_nothing_else() {
    let mut lab = Lab::new();
    let (module, home) = (lab.top().join("module"), lab.top().join("home"));
    lab.binary(
        "../module/libword.so",
        "const char *word(void) { return \"ok\"; }",
        &["-shared", "-fPIC"],
    )
    .write("../module/word.h", "const char *word(void);")
    .write("../home/diary", "private")
    .settings("[language.c]\nflags = '-Wl,--no-as-needed -lword'");
    let folders = [&module, &home, &lab.path("expected")]
        .map(|it| it.display().to_string())
        .join(":");
    lab.env
        .extend(["LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH"].map(|it| (it, folders.clone())));
    lab.env.push(("HOME", home.display().to_string()));
    let (diary, answer) = (home.join("diary"), lab.path("expected/1.out"));
    let code = format!(
        "\n#include <word.h>\nif (!fopen({diary:?}, \"r\") && !fopen({answer:?}, \"r\")) puts(word());"
    );
    lab.judge_source("main.c", &c(&code)).gives("AC");
}

#[test]
#[ignore = "slow"]
fn a_precompiled_header_changes_nothing() {
    if !have(&["g++"]) {
        return;
    }
    let mut lab = Lab::new();
    lab.env.push((
        "XDG_CACHE_HOME",
        lab.top().join("cache").display().to_string(),
    ));
    let say = "int main() { std::cout << \"ok\"; }";
    for student in 0..8 {
        lab.write(
            &format!("class/plain{student}/main.cpp"),
            format!("#include <iostream>\n// {student}\n{say}"),
        );
    }
    lab.write(
        "class/x-lacks/main.cpp",
        format!("#include <iostream>\nstd::list<int> d;\n{say}"),
    );
    let early = "#define _GLIBCXX_USE_CXX11_ABI 0\n#include <iostream>\nint main() { std::cout << (sizeof(std::string) == 8 ? \"ok\" : \"no\"); }";
    let outcome = lab
        .write("class/y-macro/main.cpp", early)
        .run("grade class -j 1");
    assert_eq!(
        outcome
            .students()
            .iter()
            .map(verdicts_of)
            .collect::<Vec<_>>()
            .join(" "),
        "AC AC AC AC AC AC AC AC CE AC"
    );
    assert!(
        files_below(&lab.top().join("cache"))
            .iter()
            .any(|(name, _)| name.ends_with(".gch"))
    );
}

#[test]
#[ignore = "slow"]
fn a_header_of_several_includes_serves_only_those_who_include_them_all() {
    if !have(&["g++"]) {
        return;
    }
    let mut lab = Lab::new();
    let cache = lab.top().join("cache");
    lab.env
        .push(("XDG_CACHE_HOME", cache.display().to_string()));
    let say = "std::mt19937 dice;\nint main() { std::cout << \"ok\"; }";
    let first =
        "\u{feff}// D:\\hw\r\n#define _CRT_SECURE_NO_WARNINGS\r\n#pragma warning(disable:4996)\r\n";
    for student in 0..16 {
        lab.write(
            &format!("class/plain{student}/main.cpp"),
            format!("{first}#include <random>\n#include <iostream>\n// {student}\n{say}"),
        );
    }
    lab.write(
        "class/x-lacks/main.cpp",
        format!("#include <iostream>\n{say}"),
    );
    let own = "#include <iostream>\nusing namespace std;\nconst char *mt19937 = \"ok\";\nint main() { cout << mt19937; }";
    let outcome = lab
        .write("class/y-own-name/main.cpp", own)
        .run("grade class -j 1");
    let verdicts = Vec::from_iter(outcome.students().iter().map(verdicts_of)).join(" ");
    assert_eq!(verdicts, "AC ".repeat(16) + "CE AC");
    let headers = files_below(&cache)
        .into_iter()
        .filter(|it| it.0.ends_with("precompiled.h"));
    let mut texts = headers.map(|it| std::fs::read_to_string(cache.join(it.0)).unwrap());
    assert!(texts.any(|it| it == "#include <iostream>\n#include <random>\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_has_no_huge_pages_though_its_compiler_had() {
    let code = c("puts(prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) ? \"ok\" : \"huge\");");
    let lab = Lab::new();
    lab.write("main.c", format!("#include <sys/prctl.h>\n{code}"))
        .run("run main.c -j 1")
        .gives("AC");
}
