//! Assignments as Windows leaves them for WSL2: on a path with spaces, with CRLF and no run bits.

use std::fs;

use crate::support::{Lab, Outcome, SUM_C, files_below, have, verdicts_of};

const FOLDER: &str = "Ada Example/OneDrive - Uni (2)/hw 1";

struct Windows(Lab);

impl Windows {
    /// `Lab::write` sets no run bit.
    fn of(plain: &Lab) -> Self {
        let lab = Lab::empty();
        for (name, path) in files_below(&plain.path("")) {
            let bytes = fs::read(path).unwrap();
            let text =
                str::from_utf8(&bytes).map(|it| it.replace("\r\n", "\n").replace('\n', "\r\n"));
            lab.write(
                &format!("{FOLDER}/{name}"),
                text.map_or(bytes.clone(), Into::into),
            );
        }
        for folder in ["App Data/cache", "App Data/temp"] {
            fs::create_dir_all(lab.top().join(folder)).unwrap();
        }
        Self(lab)
    }

    fn run(&self, arguments: &str) -> Outcome {
        let mut command = self.0.command(arguments);
        command
            .current_dir(self.0.path(FOLDER))
            .env("XDG_CACHE_HOME", self.0.top().join("App Data/cache"))
            .env("TMPDIR", self.0.top().join("App Data/temp"));
        let mut outcome = self.0.finish(command);
        let report = fs::read(self.0.path(&format!("{FOLDER}/reports/report.json")));
        outcome.report =
            report.map_or_else(|_| ().into(), |it| serde_json::from_slice(&it).unwrap());
        outcome
    }
}

#[test]
fn every_kind_of_script_and_build_works() {
    if !have(&["make", "python3"]) {
        return;
    }
    let plain = Lab::of_sums(2);
    plain
        .settings(
            "reference = 'model answer.py'\ngenerator = 'my tools/generate'\n\
             input_validator = 'my tools/valid.sh'\nchecker = 'kattis:my tools/check.sh'\n\
             [[case]]\nname = 'piped'\nchecker = 'exact'\ncommand = '''\n{program} |\n  tr 7 x\n'''\n\
             input = '''\n3 4\n'''\nexpected = '''\nx\n'''\n\
             [[check]]\nname = 'style'\ncommand = '! grep goto {sources}'\n",
        )
        .write("model answer.py", "#!/usr/bin/env python3\nprint(sum(map(int, input().split())))\n")
        .write("my tools/generate", "#!/usr/bin/env bash\nif true; then\n  echo $1 $2\nfi\n")
        .write("my tools/valid.sh", "#!/bin/sh\ngrep -qx '[0-9]* [0-9]*'\n")
        .write("my tools/check.sh", "#!/bin/sh\ncmp -s - \"$2\" && exit 42\nexit 43\n")
        .write("class/Ada Example/sum.c", format!("#ifdef MADE\n{SUM_C}#endif\n"))
        .write("class/Ada Example/Makefile", "FLAGS = -O1 \\\n  -DMADE\nsum: sum.c\n\tcc $(FLAGS) -o sum sum.c\n")
        .write("class/Bob Example/my sum.sh", "#!/bin/sh\nread a b\necho $((a + b))\n")
        .write("class/Cy Example/my sum.c", SUM_C.replace("a + b", "a - b"));
    let windows = Windows::of(&plain);
    windows.run("run").gives("AC AC AC AC");
    windows.run("run 'class/Ada Example'").gives("AC AC AC AC");
    windows
        .run("run 'class/Bob Example/my sum.sh'")
        .exits(2)
        .says("`chmod +x 'class/Bob Example/my sum.sh'`");
    let class = windows.run("grade class");
    let verdicts = Vec::from_iter(class.exits(0).students().iter().map(verdicts_of));
    // A shell script is no source file, which the check asks for.
    assert_eq!(verdicts, ["AC AC AC AC", "AC AC AC WA", "WA WA WA AC"]);
    windows.run("stress 'class/Ada Example' --count 3").exits(0);
    windows.run("gen --count 2").exits(0);
    windows.run("verify").exits(0);
    windows.run("handout '../for students'").exits(0);
    windows
        .run("run -C '../for students' 'model answer.py'")
        .exits(0);
}

#[test]
fn the_examples_still_verify() {
    if have(&["g++", "python3", "pytest"]) {
        for example in ["grid-maze", "guess", "word-count"] {
            let plain = Lab::of_example(&format!("examples/{example}"));
            Windows::of(&plain).run("verify").exits(0);
        }
    }
}

#[test]
fn a_shell_line_can_start_the_courses_script() {
    let plain = Lab::empty();
    plain
        .settings(
            "files = 'tool.sh'\n\
             [[case]]\nname = 'piped'\ncommand = '{program} | sh tool.sh'\ninput = '3 4'\nexpected = 'x'\n\
             [[check]]\nname = 'style'\nfiles = 'tool.sh'\ncommand = './tool.sh <{sources}'\n",
        )
        .write("tool.sh", "#!/bin/sh\nif true; then\n  tr 7 x\nfi\n")
        .write("main.c", SUM_C);
    Windows::of(&plain).run("run main.c").gives("AC AC");
}
