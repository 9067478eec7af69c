//! Each kind of archive opens in the sandbox, whatever it is called.

use std::io::Cursor;
use std::process::Command;

use crate::support::*;

#[test]
fn rar_7z_and_tar_gz_are_graded_and_a_cut_one_is_a_review() {
    let mut lab = Lab::of_sums(1);
    let mut rar = rars::Builder::new(rars::ArchiveVersion::Rar50);
    rar.add_bytes(b"hw/main.c".to_vec(), SUM_C.into(), None, None)
        .unwrap();
    let mut seven = sevenz_rust2::ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
    let entry = sevenz_rust2::ArchiveEntry::new_file("hw/main.c");
    seven
        .push_archive_entry(entry, Some(SUM_C.as_bytes()))
        .unwrap();
    lab.write("hw/main.c", SUM_C);
    let tar = Command::new("tar")
        .args(["cz", "hw"])
        .current_dir(lab.path(""))
        .output();
    let archives = [
        rar.to_bytes().unwrap(),
        seven.finish().unwrap().into_inner(),
        tar.unwrap().stdout,
    ];
    for (number, archive) in archives.iter().enumerate() {
        lab.write(&format!("class/whole{number}.zip"), archive);
        lab.write(
            &format!("class/cut{number}.zip"),
            &archive[..archive.len() / 2],
        );
    }
    for abi in ["1", "99"] {
        lab.env.push(("AUTOGRADE_LANDLOCK_ABI", abi.to_owned()));
        let outcome = lab.run("grade class");
        let scores: Vec<_> = outcome
            .exits(0)
            .students()
            .iter()
            .map(|it| it["score"].as_u64())
            .collect();
        assert_eq!(
            scores,
            [None, None, None, Some(1), Some(1), Some(1)],
            "{}",
            outcome.text
        );
    }
}
