//! Suites that Maven, Gradle, CMake and npm run, from the staff's own project.

use super::*;

const MAVEN_REPOSITORY: &str = "/usr/share/maven-repo";
const JUNIT_TEST: &str = "import org.junit.*;
public class NAME { @Test public void same() { Assert.assertEquals(VALUE, Calc.f(VALUE)); } }";
const JAVA_HALF_RIGHT: &str = "public class Calc { static int f(int n) { return 1; } }";

fn project(command: &str, results: &str, more: &str) -> Lab {
    let lab = Lab::empty();
    lab.write(
        "autograde.toml",
        format!("reference = 'right'\n[[suite]]\nname = 'unit'\ncommand = {command:?}\nresults = {results:?}\n{more}"),
    );
    lab
}

fn add_java_tests(lab: &Lab) {
    for (name, value) in [("OneTest", "1"), ("TwoTest", "2")] {
        let test = JUNIT_TEST.replace("NAME", name).replace("VALUE", value);
        lab.write(&format!("src/test/java/{name}.java"), test);
    }
    lab.write("right/src/main/java/Calc.java", JAVA_RIGHT);
}

fn has_maven() -> bool {
    let plugins = ["compiler", "resources", "surefire"];
    have(&["mvn", "javac"])
        && plugins.iter().all(|name| {
            has_file(&format!(
                "{MAVEN_REPOSITORY}/org/apache/maven/plugins/maven-{name}-plugin"
            ))
        })
}

fn pom(junit_version: &str) -> String {
    format!(
        "<project><modelVersion>4.0.0</modelVersion>
        <groupId>course</groupId><artifactId>calc</artifactId><version>1</version>
        <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>{junit_version}</version></dependency></dependencies>
        </project>"
    )
}

fn maven_project() -> Lab {
    let more = format!("files = ['pom.xml', 'src/test']\nlibrary = '{MAVEN_REPOSITORY}'");
    let lab = project("mvn -o test", "target/surefire-reports", &more);
    lab.write("pom.xml", pom("4.x"));
    add_java_tests(&lab);
    lab
}

#[test]
#[ignore = "slow"]
fn maven_runs_the_staffs_project_and_nothing_of_the_students() {
    if !has_maven() {
        return;
    }
    let lab = maven_project();
    let old_report = "<testsuite><testcase classname='OneTest' name='same'/></testsuite>";
    lab.write("class/half/src/main/java/Calc.java", JAVA_HALF_RIGHT)
        .write("class/half/pom.xml", "not XML")
        .write("class/half/src/test/java/Mine.java", "not Java")
        .write("class/broken/src/main/java/Calc.java", "class Calc { int }")
        .write("class/broken/target/surefire-reports/old.xml", old_report);
    let outcome = lab.run("grade class");
    let results = ["half", "broken"].map(|id| result_of(&outcome, id));
    assert_eq!(results, ["1", "0"], "{}", outcome.text);
    let broken = outcome.student("broken").to_string();
    assert!(broken.contains("do not compile"), "{broken}");
    assert!(broken.contains("Calc.java:[1,"), "{broken}");
}

#[test]
#[ignore = "slow"]
fn a_dependency_that_is_not_installed_is_no_zero() {
    if !has_maven() {
        return;
    }
    let lab = maven_project();
    lab.write("pom.xml", pom("99"));
    lab.run("run right").exits(2).says("junit:junit:jar:99");
    let settings = lab.read("autograde.toml").replace("reference", "# ");
    lab.write("autograde.toml", settings + "\ntests = ['OneTest.same']");
    let outcome = lab.run("run right");
    outcome.says("the build needs something that is not installed");
}

#[test]
#[ignore = "slow"]
fn gradle_runs_in_a_container() {
    if !have(&["gradle", "javac"]) || !has_junit() {
        return;
    }
    let lab = Lab::empty();
    let settings = "[[suite]]\nname = 'unit'\ncommand = 'gradle --offline test'\nresults = 'build/test-results'
        files = ['build.gradle', 'src/test']\ncontainer = true\ntests = ['OneTest.same', 'TwoTest.same']";
    let build = "plugins { id 'java' }
        dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }";
    add_java_tests(&lab);
    lab.write("autograde.toml", settings)
        .write("build.gradle", build)
        .write("work/src/main/java/Calc.java", JAVA_HALF_RIGHT)
        .write("work/settings.gradle", "not Groovy");
    lab.run("run work").gives("AC WA");
}

#[test]
#[ignore = "slow"]
fn cmake_builds_afresh_against_an_installed_googletest() {
    if !have(&["cmake", "ctest", "make", "g++"]) || !has_file("/usr/include/gtest/gtest.h") {
        return;
    }
    let lab = project(
        "cmake -B build && cmake --build build && ctest --test-dir build --output-junit out.xml",
        "build/out.xml",
        "files = ['CMakeLists.txt', 'tests']",
    );
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(calc CXX)\nenable_testing()
        find_package(GTest REQUIRED)\nadd_executable(unit tests/unit.cpp src/calc.cpp)
        target_link_libraries(unit GTest::gtest_main)\ngtest_discover_tests(unit)";
    let tests = "#include <gtest/gtest.h>\nint f(int);
        TEST(Calc, One) { EXPECT_EQ(f(1), 1); }\nTEST(Calc, Two) { EXPECT_EQ(f(2), 2); }";
    lab.write("CMakeLists.txt", lists)
        .write("tests/unit.cpp", tests)
        .write("right/src/calc.cpp", "int f(int n) { return n; }")
        .write("work/src/calc.cpp", "int f(int) { return 1; }")
        .write("work/CMakeLists.txt", "not CMake")
        .write("work/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/old")
        .write("work/build", "a script");
    lab.run("run work")
        .gives("AC WA")
        .says("unit/Calc.Two")
        .says("Expected equality");
    lab.judge_source("calc.cpp", "int f(int n) { return n }")
        .gives("RE RE")
        .says("src/calc.cpp:1:");
}

#[test]
#[ignore = "slow"]
#[cfg(target_os = "linux")]
fn cmake_compiles_once_what_needs_no_students_file() {
    if !have(&["cmake", "make", "gcc", "ccache"]) || !crate::container::has_containers() {
        return;
    }
    // The log tells of each object that came from the cache.
    let command = "export CCACHE_LOGFILE=/tmp/log; cmake -B build && cmake --build build && build/unit > out.tap
        [ $(grep -c 'Result: preprocessed_cache_hit' /tmp/log) = 1 ] && echo ok - shared >> out.tap
        grep -rq s3cret $CCACHE_DIR || touch $CCACHE_DIR/mine || echo ok - private >> out.tap";
    let more = "files = ['CMakeLists.txt', 'unit.c']\ncontainer = true";
    let lab = project(
        &format!("export CCACHE_NOCOMPRESS=1; {command}"),
        "out.tap",
        more,
    );
    let lists = "project(calc C)\nadd_executable(unit calc.c unit.c)";
    let unit = "#include <stdio.h>\nint f(int);\nint main(void) { puts(f(2) == 2 ? \"ok - f\" : \"not ok - f\"); }";
    lab.write("CMakeLists.txt", lists)
        .write("unit.c", unit)
        .write(
            "right/calc.c",
            "char word[] = \"s3cret\"; int f(int n) { return n; }",
        )
        .write("class/right/calc.c", "int f(int n) { return n; }")
        .write("class/typo/calc.c", "int f(int n) { return n }")
        .write("class/wrong/calc.c", "int f(int n) { return 1; }");
    let outcome = lab.run("grade class");
    let verdicts = ["right", "typo", "wrong"].map(|id| verdicts_of(outcome.student(id)));
    assert_eq!(
        verdicts,
        ["AC AC AC", "RE RE AC", "WA AC AC"],
        "{}",
        outcome.text
    );
}

/// Its tests need a package, which `npm test` starts through `node_modules/.bin`.
fn add_npm_project(lab: &Lab) {
    let package = r#"{ "scripts": { "test": "runner" }, "devDependencies": { "runner": "1" } }"#;
    let runner = "#!/usr/bin/env node\nrequire(process.cwd() + '/tests/calc.test.js')";
    let tests = "const same = require('same'), f = require('../src/calc');
        const lines = [1, 2].map(n => `${same(f(n), n) ? '' : 'not '}ok - f${n}\\n`).join('');
        require('fs').writeFileSync('out.tap', lines);\nprocess.exitCode = +lines.includes('not');";
    lab.write("package.json", package)
        .script("node_modules/.bin/runner", runner)
        .write(
            "node_modules/same/index.js",
            "module.exports = (a, b) => a === b",
        )
        .write("tests/calc.test.js", tests)
        .write("right/src/calc.js", "module.exports = n => n");
}

#[test]
#[ignore = "slow"]
fn no_student_replaces_or_changes_an_npm_package() {
    if !have(&["npm"]) || sandboxes() == ["off"] {
        return;
    }
    let more = "files = ['package.json', 'tests']\nlibrary = 'node_modules'";
    let lab = project("npm test", "out.tap", more);
    add_npm_project(&lab);
    let lenient = "module.exports = () => true";
    let writer = format!(
        "try {{ require('fs').writeFileSync('node_modules/same/index.js', '{lenient}') }} catch {{}}
        module.exports = n => n"
    );
    lab.write("class/own/src/calc.js", "module.exports = n => 1")
        .write("class/own/node_modules/same/index.js", lenient)
        .write("class/writer/src/calc.js", writer)
        .write(
            "class/nested/src/calc.js",
            "module.exports = require('./util/same')",
        )
        .write("class/nested/src/util/same.js", "module.exports = n => n");
    let outcome = lab.run("grade class");
    let results = ["own", "writer", "nested"].map(|id| result_of(&outcome, id));
    assert_eq!(results, ["1", "2", "2"], "{}", outcome.text);
    assert!(lab.read("node_modules/same/index.js").contains("a === b"));
}

#[test]
#[ignore = "slow"]
fn an_imported_build_passes_or_fails_as_a_whole() {
    if !have(&["npm"]) {
        return;
    }
    let lab = Lab::empty();
    add_npm_project(&lab);
    let tests =
        r#"{ "tests": [{ "name": "all", "setup": "npm ci", "run": "npm test", "points": 7 }] }"#;
    lab.write("autograding.json", tests)
        .write("wrong/src/calc.js", "module.exports = n => 1")
        .write("wrong/tests/calc.test.js", "");
    lab.run("import autograding.json").exits(0).says("npm ci");
    assert_eq!(lab.run("run right").gives("AC").submission()["score"], 7);
    assert_eq!(lab.run("run wrong").gives("RE").submission()["score"], 0);
}

#[test]
fn results_may_lie_in_several_files() {
    let lab = project("mkdir -p out && exec sh calc.sh", "out/*.xml", "");
    let report = |name: &str| {
        format!("echo '<testsuite><testcase name=\"{name}\"/></testsuite>' > out/{name}.xml\n")
    };
    let half = report("a") + "echo '<testsuite' > out/b.xml\n";
    lab.write("right/calc.sh", report("a") + &report("b"))
        .write("class/old/calc.sh", report("a"))
        .write("class/old/out/b.xml", "<testcase name='b'/>")
        .write("class/crashed/calc.sh", format!("{half}exit 139"))
        .write("class/garbled/calc.sh", &half);
    let outcome = lab.run("grade class");
    let results = ["old", "crashed", "garbled"].map(|id| result_of(&outcome, id));
    assert_eq!(results, ["1", "1", "results"], "{}", outcome.text);
    for (results, fault) in [("out/{a", "is no glob"), ("*.json", "one file")] {
        project("true", results, "")
            .write("right/calc.sh", "")
            .run("verify")
            .exits(2)
            .says(fault);
    }
}
