//! A Mac's `gcc` is clang with libc++, and is to give the verdicts of gcc.

use crate::dialects::{extensions, grade, in_c, in_cpp, one, text_of, with};
use crate::support::*;

/// Its tools are shims, as Apple's are, that work only through `xcrun` and with the SDK named.
/// The real ones need another package, as those of Homebrew do.
fn mac() -> Option<Lab> {
    let flags = ["-stdlib=libc++", "-fsanitize=address,undefined"];
    if !have(&["clang", "llvm-symbolizer"]) || !can_build("clang++", &flags) {
        return None;
    }
    let mut lab = Lab::new();
    let home = lab.top().join("mac");
    let home = home.display();
    for (name, shim) in [("clang", "gcc"), ("clang++", "g++")] {
        let real = which::which(name).unwrap();
        let library = if shim == "g++" { "-stdlib=libc++" } else { "" };
        let run = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] || [ -d \"$SDKROOT\" ] || exit 1\n. {home}/opt/library\nexec {} {library} \"$@\"",
            real.display()
        );
        lab.script(&format!("../mac/Cellar/tools/bin/{name}"), &run);
        lab.script(&format!("../mac/Cellar/tools/bin/{shim}"), &run);
        lab.script(&format!("../mac/bin/{shim}"), "#!/bin/sh\nexit 1");
    }
    lab.write("../mac/opt/library", "");
    lab.script("../mac/bin/xcode-select", "#!/bin/sh");
    lab.script(
        "../mac/bin/xcrun",
        &format!("#!/bin/sh\necho {home}/Cellar/tools${{2:+/bin/$2}}"),
    );
    let path = format!("{home}/bin:{}", std::env::var("PATH").unwrap());
    lab.env.push(("PATH", path));
    Some(lab)
}

#[test]
#[ignore = "slow"]
fn c_gets_gccs_verdicts() {
    let Some(lab) = mac() else { return };
    let outcome = grade(
        &lab,
        &[
            in_c(
                "old",
                "AC",
                r#"main() { puts(two() == 2 ? "ok" : ""); return; } int two() { return 2; }"#,
            ),
            in_c(
                "c23",
                "AC",
                r#"int main() { bool b = true; puts(b ? "ok" : ""); }"#,
            ),
            in_c(
                "windows",
                "AC",
                "#include <conio.h>\nvoid main() { int a; scanf_s(\"%d\", &a); printf(\"ok\"); getch(); }",
            ),
            in_c(
                "division",
                "RE",
                r#"int main() { int a; scanf("%d", &a); a = 1 / (a - 1); puts("ok"); }"#,
            ),
            in_c(
                "nested",
                "other-system: CE",
                r#"int main() { void say() { puts("ok"); } say(); }"#,
            ),
            in_c(
                "unclosed",
                "CE",
                "void say() { puts(\"ok\");\nint main() { say(); }",
            ),
            in_c(
                "unset",
                "AC",
                r#"int main() { int a; if (getchar() == '1') a = 1; puts(a ? "ok" : ""); }"#,
            ),
            // With two of that name, neither is taken for it.
            with(
                with(
                    in_c("above", "CE", "#include \"../a.h\"\nint main() {}"),
                    "a.h",
                    "",
                ),
                "lib/a.h",
                "int b;",
            ),
            in_c("syntax", "CE", r#"int main() { puts("ok") }"#),
            in_c("misspelt", "CE", r#"int main() { putz("ok"); }"#),
            in_c(
                "library",
                "not-installed: CE",
                "#include <graphics.h>\nint main() {}",
            ),
            with(
                in_c("make", "AC", "main() { puts(WORD); }"),
                "Makefile",
                "all:\n\tgcc -DWORD='\"ok\"' main.c",
            ),
        ],
    );
    assert!(text_of(&outcome, "unset").contains("main.c:2: a variable may be read before"));
    assert!(text_of(&outcome, "nested").contains("which gcc takes"));
    assert!(text_of(&outcome, "syntax").contains("expected ';' after expression"));
}

#[test]
#[ignore = "slow"]
fn cpp_gets_gccs_verdicts() {
    let Some(lab) = mac() else { return };
    let contest = "#include <bits/stdc++.h>\nusing namespace std;\n#define int long long\n\
        main() { int n; cin >> n; int a[n + 1] = {0}, b = 6; optional<char> c{'o'}; char d[] = {n + 106};\n\
        struct A { bool operator<(A &) { return 0; } } v[2]; random_shuffle(v, v + 2); sort(v, v + 2);\n\
        if (__gcd(b, 4 * n) == 2 && __lg(b) == 2 && !a[n]) cout << *c << *d; }";
    let plain = |id, wanted, text: &str| {
        one(
            id,
            wanted,
            "main.cpp",
            &format!("#include <cstdio>\n{text}"),
        )
    };
    grade(
        &lab,
        &[
            one("contest", "AC", "main.cpp", contest),
            plain(
                "no-return",
                "AC",
                "int say() { puts(\"ok\");\n}\nint main() { say(); }",
            ),
            plain(
                "studio",
                "AC",
                "struct A { void A::say() { puts(\"ok\"); } };\nvoid main() { if (INT_MAX) A().say(); }",
            ),
            plain("undeclared", "CE", "int main() { total = 1; }"),
            with(
                plain(
                    "mixed",
                    "AC",
                    "extern \"C\" int two();\nint main() { if (two()) puts(\"ok\"); }",
                ),
                "two.c",
                "int two(void) { int class = 2; return class; }",
            ),
        ],
    );
}

#[test]
fn only_what_gcc_warns_of_breaks_werror() {
    let Some(lab) = mac() else { return };
    lab.settings("[language.c]\nflags = '-Wall -Werror'");
    grade(
        &lab,
        &[
            in_c(
                "clangs",
                "AC",
                r#"int main(void) { int a = 1.5; puts("?ok" + a); }"#,
            ),
            in_c(
                "undeclared",
                "CE",
                r#"int main(void) { two(); } int two(void) { return puts("ok"); }"#,
            ),
        ],
    );
}

#[test]
fn a_crash_is_explained_and_a_hidden_file_stays_hidden() {
    let Some(lab) = mac() else { return };
    let crash = "int main(void) {\nint *volatile p = 0;\nreturn *p; }";
    lab.judge_source("crash.c", crash)
        .gives("RE")
        .says("crash.c:3");
    lab.write(
        "driver.c",
        "int add(int, int);\n#include \"add.h\"\nint main(void) { return sum(731942, 5); }",
    )
    .write("work/add.h", "int sum(int);")
    .write("work/add.c", "int sum(int a) { return a; }")
    .settings("[[group]]\nname = '1'\nhidden = true\nbuild_files = ['driver.c']");
    lab.run("run work")
        .gives("CE")
        .says("as the assignment asks: sum")
        .never_says("731942");
}

#[test]
fn what_a_mac_lets_pass_is_no_zero_here() {
    let mut students = vec![in_cpp(
        "headers",
        "AC",
        r#"int main() { std::queue<int> q; std::unordered_map<int, int> m; std::cout << "ok"; }"#,
    )];
    if have(&["node"]) {
        let main = one("import", "AC", "main.js", "console.log(require('./Word'))");
        students.push(with(main, "word.js", "module.exports = 'ok'"));
    }
    grade(&Lab::new(), &students);
}

#[test]
fn a_cases_file_in_another_letter_case_is_pointed_out() {
    let lab = Lab::new();
    lab.write("testcases/1.files/data.txt", "ok");
    let reading = c(r#"if (fopen("Data.txt", "r")) puts("ok");"#);
    lab.judge_source("main.c", &reading).says("`Data.txt`");
}

#[test]
#[ignore = "slow"]
fn another_compilers_extensions_get_gccs_verdicts() {
    let Some(lab) = mac() else { return };
    grade(&lab, &extensions());
}
