//! `--shard` and `merge` give what one run would have.

use crate::support::*;

/// The files of a report folder. Times and memory differ from run to run, and are left out.
pub fn outputs(lab: &Lab, folder: &str) -> Vec<(String, String)> {
    let measured = regex_lite::Regex::new(r#""(?:cpu_ms|wall_ms|memory_kib)":[0-9.]+"#).unwrap();
    let files = files_below(&lab.path(folder))
        .into_iter()
        .filter(|(name, _)| !name.starts_with('.'));
    let has_figures = |name: &str| {
        [".html", ".txt", ".xml", ".zip"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    let text = |name: &str| {
        if has_figures(name) {
            String::new()
        } else {
            lab.read(&format!("{folder}/{name}"))
        }
    };
    files
        .map(|(name, _)| {
            (
                name.clone(),
                measured.replace_all(&text(&name), "").into_owned(),
            )
        })
        .collect()
}

#[test]
fn the_shards_of_a_run_merge_into_that_run() {
    let lab = Lab::of_sums(3);
    lab.settings("[[group]]\nname = \"all\"\npoints = 10\nscoring = \"all\"\n[[group]]\nname = \"secret\"\nhidden = true");
    for (name, input, expected) in [
        ("all/1", "1 1", "2"),
        ("all/2", "1 1", "0"),
        ("all/3", "1 1", "2"),
        ("all/4", "1 1", "0"),
        ("null1", "0 0", ""),
        ("null2", "0 0", ""),
        ("secret/1", "5 5", "1"),
    ] {
        lab.case(name, input, expected);
    }
    lab.write(
        "main.c",
        SUM_C.replace("return 0", "return a ? 0 : *(volatile int *)0"),
    );
    lab.run("run main.c --time-limit 3s --reports whole")
        .exits(1);
    for count in [1, 3, 12] {
        let folders: Vec<String> = (1..=count)
            .rev()
            .map(|index| format!("part{index}of{count}"))
            .collect();
        for index in 1..=count {
            lab.run(&format!(
                "run main.c --time-limit 3s --shard {index}/{count} --reports part{index}of{count}"
            ));
        }
        lab.run(&format!("merge {}", folders.join(" "))).exits(1);
        assert_eq!(outputs(&lab, "reports"), outputs(&lab, "whole"));
    }
}

#[test]
#[ignore = "slow"]
fn the_shards_of_a_class_merge_into_the_same_upload_files() {
    if !have(&["g++"]) {
        return;
    }
    let lab = Lab::of_example("examples/grid-maze");
    let grade = "grade download.zip --worksheet from-moodle.csv";
    for index in 1..=3 {
        lab.run(&format!("{grade} --shard {index}/3 --reports part{index}"))
            .exits(0);
        assert!(!lab.path(&format!("part{index}/from-moodle.csv")).exists());
    }
    lab.run("merge part3 part1 part2").exits(0);
    lab.run(&format!("{grade} --reports whole")).exits(0);
    assert_eq!(outputs(&lab, "reports"), outputs(&lab, "whole"));
}

#[test]
fn shards_that_are_older_than_added_work_are_not_merged() {
    let lab = Lab::new();
    lab.script("class/ada/main.sh", "#!/bin/sh\necho ok")
        .script("class/bob/main.sh", "#!/bin/sh\necho no")
        .script("../bob/main.sh", "#!/bin/sh\necho ok");
    let run_shards = || {
        for index in 1..=2 {
            lab.run(&format!("grade class --shard {index}/2 --reports p{index}"));
        }
    };
    run_shards();
    lab.run("merge p1 p2").exits(0);
    lab.run("grade --add ../bob").exits(0);
    lab.run("merge p1 p2").exits(2).says("after the shards ran");
    run_shards();
    assert_eq!(verdicts_of(lab.run("merge p1 p2").student("bob")), "AC");
}

#[test]
fn a_missing_repeated_or_foreign_shard_is_named() {
    let lab = Lab::of_sums(3);
    lab.binary("sum", SUM_C, &[]);
    for (index, folder, more) in [
        (1, "one", ""),
        (2, "two", ""),
        (2, "again", ""),
        (3, "three", ""),
        (3, "slower", "--time-limit 5s"),
    ] {
        lab.run(&format!(
            "run sum --shard {index}/3 --reports {folder} {more}"
        ))
        .exits(0);
    }
    lab.case("3", "9 9", "18")
        .run("run sum --shard 3/3 --reports changed");
    lab.run("merge one three")
        .exits(2)
        .says("shard 2/3 is missing");
    lab.run("merge one two again three")
        .exits(2)
        .says("shard 2/3 in two is repeated in again");
    lab.run("merge slower one two")
        .exits(2)
        .says("shard 3/3 in slower is foreign");
    lab.run("merge one two changed")
        .exits(2)
        .says("in changed is foreign");
    lab.run("run sum --shard 0/3").exits(2).says("from 1");
}

#[test]
fn shards_from_different_folders_and_homes_merge() {
    let labs = [1, 2].map(|index| {
        let mut lab = Lab::of_sums(2);
        lab.env.push(("HOME", lab.top().display().to_string()));
        lab.settings(
            "checker = { program = \"check.c\", protocol = \"testlib\" }\nbuild_files = [\"given.h\"]\n[language.c]\nread = [\"lib\", \"~/sdk\", \"../beside\"]",
        );
        for name in ["given.h", "lib/a.h", "../sdk/a.h", "../beside/a.h"] {
            lab.write(name, "// nothing\n");
        }
        lab.write("check.c", "int main(void) { return 0; }")
            .write("class/ada.c", SUM_C)
            .write("class/bob.zip", "PK\x03\x04 cut")
            .write("fixed/bob/main.c", SUM_C)
            .write("decisions.toml", "[bob]\nfolder = \"fixed/bob\"");
        for (job, folder) in [("grade class", "class"), ("run class/ada.c", "run")] {
            lab.run(&format!("{job} --shard {index}/2 --reports ../{folder}")).exits(0);
        }
        lab
    });
    for (folder, students) in [("run", 1), ("class", 2)] {
        let other = labs[1].top().join(folder);
        let merged = labs[0].run(&format!("merge ../{folder} {}", other.display()));
        let scores = merged
            .exits(0)
            .students()
            .iter()
            .map(|it| it["score"].as_f64());
        assert_eq!(Vec::from_iter(scores), vec![Some(2.0); students]);
    }
}
