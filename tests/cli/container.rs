//! Runs in a container, and the `/autograder` of a Gradescope grader with and without one.

use crate::support::*;

/// A Gradescope grader that gives its point if each line of `script` succeeds.
fn with_gradescope_grader(script: &str) -> Lab {
    let lab = Lab::empty();
    let results = r#"{"tests": [{"name": "all", "score": 1, "max_score": 1}]}"#;
    lab.settings(
        "[[suite]]\nname = 'gs'\nframework = 'gradescope'\nfiles = 'autograder'\npoints = 1",
    )
    .script(
        "autograder/run_autograder",
        &format!(
            "#!/bin/bash\nset -e\ntrap 'echo failed: $BASH_COMMAND >&2' ERR\n{script}\n\
                 echo '{results}' > /autograder/results/results.json\n"
        ),
    )
    .write("autograder/data", "staff\n")
    .write("work/main.c", SUM_C);
    lab
}

const USES_AUTOGRADER_FOLDER: &str = r#"
    test -d /autograder/source
    test "$(/bin/pwd) $HOME" = "/autograder /autograder"
    cd /autograder/source
    test "$(/bin/pwd) $(realpath data)" = "/autograder/source /autograder/source/data"
    cp /autograder/submission/main.c ../../autograder/source/copy.c
    cc -o /autograder/source/sum copy.c
    test "$(echo 1 2 | /autograder/source/sum)" = 3
    ln -s /autograder/source/data /tmp/link
    test "$(cat /tmp/link) $(readlink /tmp/link)" = "staff /autograder/source/data"
    mkdir -p /autograder/a/b
    mv /autograder/source/sum /autograder/a/b/
    chmod 700 /autograder/a/b/sum
    test -x /autograder/../bin/sh
"#;

#[test]
fn a_gradescope_grader_has_its_folder_without_a_container() {
    let lab = with_gradescope_grader(USES_AUTOGRADER_FOLDER);
    for lacks in ["namespaces", "namespaces landlock"] {
        lab.run_without(lacks, "run work --show-hidden").gives("AC");
    }
}

#[test]
fn where_no_path_can_be_redirected_a_gradescope_grader_is_refused() {
    let lab = with_gradescope_grader("");
    for (lacks, flags) in [("ptrace", ""), ("namespaces", "--sandbox off")] {
        lab.run_without(lacks, &format!("run work {flags}"))
            .exits(2)
            .says("cannot be given the folder /autograder");
    }
}
