use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::intake::read_class;
use crate::intake::testing::*;

/// The files that remain of `names`, the same from a folder as from a zip.
#[track_caller]
fn kept(names: &[&str]) -> Vec<String> {
    let dir = TestDir::new();
    let files: Vec<_> = names.iter().map(|name| (*name, MAIN)).collect();
    let loose = dir.gather_path(&dir.folder(&files)).unwrap();
    let packed = dir.gather_path(&dir.file("hw.zip", &zip(&files))).unwrap();
    assert_eq!(
        (&loose.files, &loose.digest),
        (&packed.files, &packed.digest)
    );
    assert_eq!(loose.wrapper, packed.wrapper);
    assert_eq!((loose.from_archive, packed.from_archive), (false, true));
    loose.files
}

fn from_moodle(dir: &TestDir, files: Files) -> Result<Gathered, Obstacle> {
    let class = dir.empty_folder();
    let student = class.join("Ada Example_1_assignsubmission_file");
    fs::rename(dir.folder(files), student).unwrap();
    let class = read_class(&class, &dir.empty_folder(), &unpack, &|_| false).unwrap();
    dir.gather(&class.uploads[0])
}

#[test]
fn wrappers_and_litter_go() {
    let files = kept(&[
        "hw/hw/main.c",
        "hw/hw/a.out",
        "hw/hw/main.o",
        "hw/hw/main.c~",
        "hw/hw/._main.c",
        "hw/hw/.git/config",
        "hw/hw/.vscode/tasks.json",
        "hw/hw/bin/Debug/hw.exe",
        "hw/hw/build/lib/main.c",
        "hw/hw/cmake-build-debug/CMakeCache.txt",
        "hw/hw/cmake-build-debug/_deps/generated.c",
        "hw/hw/CMakeFiles/CMakeCCompilerId.c",
        "hw/x64/Debug/hw.exe",
        "hw/.DS_Store",
        "__MACOSX/hw/._hw",
    ]);
    assert_eq!(files, ["a.out", "main.c"]);
    assert_eq!(
        kept(&["hw/shapes/__init__.py", "hw/shapes/main.py"])[1],
        "shapes/main.py"
    );
    assert_eq!(
        kept(&["hw/Report.pdf", "hw/src/main.c"]),
        ["Report.pdf", "src/main.c"]
    );
}

#[test]
fn a_students_own_files_stay_in_any_folder() {
    for names in [
        &["bin/main.c", "Report.pdf"][..],
        &["build/CMakeCache.txt", "build/main.c", "run.sh"],
        &[".vscode/main.cpp", "notes.txt"],
        &["bin/main.c", "lib/util.c"],
        &["debug/log.h", "main.c"],
        &["main.c", "out/test1.out", "Release/Report.pdf"],
        &["build/rules.mk", "main.c", "Makefile"],
        &["Debug/hw", "Report.pdf"],
        &["index.js", "node_modules/pad/dist/index.js"],
    ] {
        assert_eq!(kept(names), names);
    }
    assert_eq!(
        kept(&["release/main.c", "release/Debug/hw.exe"]),
        ["main.c"]
    );
}

#[test]
fn environments_and_huge_packages_go() {
    let environment = [
        "my env/pyvenv.cfg",
        "my env/bin/activate_this.py",
        "my env/Lib/x.py",
    ];
    assert_eq!(
        kept(&[&environment[..], &["main.py"]].concat()),
        ["main.py"]
    );
    assert_eq!(
        kept(&[&environment[..], &["my env/main.py"]].concat()),
        ["main.py"]
    );
    let packages: Vec<_> = (0..2001).map(|n| format!("node_modules/{n}.js")).collect();
    let names: Vec<_> = packages
        .iter()
        .map(String::as_str)
        .chain(["a.js"])
        .collect();
    assert_eq!(kept(&names), ["a.js"]);
}

#[test]
fn a_makefile_finds_its_output_folders() {
    let dir = TestDir::new();
    let folder = dir.folder(&[("hw/Makefile", b""), ("hw/a.c", MAIN), ("hw/obj/a.o", b"")]);
    fs::create_dir(folder.join("hw/bin")).unwrap();
    let work = dir.gather_path(&folder).unwrap();
    assert!(work.root.join("obj").is_dir() && work.root.join("bin").is_dir());
    assert_eq!(work.wrapper, "hw");
    assert_eq!(work.notes, ["Left out: hw/obj/a.o"]);
}

#[test]
fn sources_become_utf8_and_the_original_stays() {
    let dir = TestDir::new();
    let text = "// 迷宮\r\nint x;\r\n";
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let marked = format!("\u{feff}{text}");
    let files: Files = &[
        ("le.c", &utf16(u16::to_le_bytes)),
        ("be.CPP", &utf16(u16::to_be_bytes)),
        ("Makefile", marked.as_bytes()),
        ("big5.c", b"// \xb0\x67"),
        ("data.bin", b"\xff\xfe\0\x01"),
    ];
    let folder = dir.folder(files);
    let work = dir.gather_path(&folder).unwrap();
    for (index, (name, original)) in files.iter().enumerate() {
        let wanted = if index < 3 { text.as_bytes() } else { original };
        assert_eq!(work.content(name), wanted, "{name}");
        assert_eq!(fs::read(folder.join(name)).unwrap(), *original);
    }
    assert_eq!(work.notes, ["Converted from UTF-16 to UTF-8: be.CPP, le.c"]);
}

#[test]
fn archives_open_inside_archives_but_documents_do_not() {
    let dir = TestDir::new();
    let document = zip(&[("word/document.xml", b"")]);
    let misnamed = zip(&[("[Content_Types].xml", b"")]);
    let mut packed = zip(&[
        ("hw/main.c", MAIN),
        ("hw/a.docx", &document),
        ("hw/b.doc", &misnamed),
    ]);
    for (name, pack) in [
        ("inner", PACKERS[1].1),
        ("inner.c", PACKERS[2].1),
        ("x.tgz", PACKERS[5].1),
    ] {
        packed = pack(&[(name, &packed)]);
    }
    let work = dir.gather_path(&dir.file("A1_hw3.rar", &packed)).unwrap();
    assert_eq!(work.files, ["a.docx", "b.doc", "main.c"]);
    assert_eq!(work.upload_names, ["A1_hw3.rar"]);
    assert_eq!(files_in(work.root.parent().unwrap()).len(), 3);
    let deeper = dir.file("hw.zip", &zip(&[("more.zip", &packed)]));
    assert_review(dir.gather_path(&deeper), "4 levels deep");
}

#[test]
fn the_archives_of_one_upload_share_its_limits() {
    let dir = TestDir::new();
    let packed = zip(&[("main.c", MAIN)]);
    let names: Vec<_> = (0..33).map(|n| format!("{n}.zip")).collect();
    let files: Vec<_> = names.iter().map(|n| (n.as_str(), &packed[..])).collect();
    let upload = Upload::from_path(&dir.folder(&files)).unwrap();
    let offered = std::sync::Mutex::new(Vec::new());
    let watched = |archive: &Path, into: &Path, limits: UnpackLimits| {
        offered.lock().unwrap().push(limits);
        unpack(archive, into, limits)
    };
    assert_review(
        gather(&upload, &dir.empty_folder(), &watched, &|_| false),
        "32 archives",
    );
    let offered = offered.into_inner().unwrap();
    assert_eq!(
        offered[0].bytes.0 - offered[2].bytes.0,
        2 * MAIN.len() as u64
    );
    assert_eq!(offered[0].entries - offered[2].entries, 2);
}

#[test]
fn archives_take_their_place_among_other_files() {
    let dir = TestDir::new();
    let code = zip(&[("hw/main.c", MAIN)]);
    let files = |files: Files| from_moodle(&dir, files).unwrap().files;
    let outputs = zip(&[("outputs/test1.out", b"")]);
    assert_eq!(
        files(&[
            ("hw.zip", &code),
            ("Report.pdf", b""),
            ("outputs.zip", &outputs)
        ]),
        ["main.c", "Report.pdf", "test1.out"]
    );
    assert_eq!(
        files(&[("ex1.zip", &code), ("ex2.zip", &code)]),
        ["ex1/main.c", "ex2/main.c"]
    );
    let twin = seven_zip(&[("main.c", MAIN)]);
    assert_eq!(files(&[("hw.zip", &code), ("hw.7z", &twin)]), ["main.c"]);
    let rival = seven_zip(&[("main.c", OTHER)]);
    assert_eq!(
        files(&[("hw.zip", &code), ("hw.7z", &rival)]),
        ["hw/main.c", "hw.zip/main.c"]
    );
    let library = zip(&[("lib/util.h", b"")]);
    assert_eq!(
        files(&[("main.c", MAIN), ("lib.zip", &library)]),
        ["lib/util.h", "main.c"]
    );
    let whole = zip(&[("hw/main.c", MAIN), ("hw/util.c", b"")]);
    assert_eq!(
        files(&[("main.c", MAIN), ("hw.zip", &whole)]),
        ["main.c", "util.c"]
    );
}

#[test]
fn a_backup_loses_but_a_second_upload_needs_a_person() {
    let dir = TestDir::new();
    let old = zip(&[("hw/main.c", OTHER), ("hw/gone.c", OTHER)]);
    let both: Files = &[("main.c", MAIN), ("old.zip", &old)];
    for path in [dir.folder(both), dir.file("hw.zip", &zip(both))] {
        let work = dir.gather_path(&path).unwrap();
        assert_eq!(work.files, ["main.c"]);
        assert_eq!(work.content("main.c"), MAIN);
        assert_eq!(work.from_archive, path.is_file());
        assert_noted(&work.notes, "old.zip holds another version of main.c");
    }
    assert_review(from_moodle(&dir, both), "the two differ");
}

#[test]
fn a_review_names_the_file_and_the_cause() {
    let dir = TestDir::new();
    let packed = zip(&[("main.c", MAIN)]);
    let cut = zip(&[("src.zip", &packed[..40])]);
    for (name, content, words) in [
        ("hw.zip", &cut[..], "hw.zip: src.zip: it is damaged"),
        ("hw.rar", b"", "hw.rar: it is not a zip"),
        ("hw.tar.xz", b"\xfd7zXZ\0", "pack it again as a zip"),
        ("hw.zip", &zip(&[]), "the upload is empty"),
        ("Main.class", b"", "Left out: Main.class"),
    ] {
        assert_review(dir.gather_path(&dir.file(name, content)), words);
    }
    assert_review(dir.gather_path(&dir.empty_folder()), "the upload is empty");
    let twice = dir.folder(&[("a/main.c", MAIN), ("a\\main.c", OTHER)]);
    assert_review(
        dir.gather_path(&twice),
        "two different files are called a/main.c",
    );
}

#[test]
fn a_huge_file_is_refused_without_being_copied() {
    let dir = TestDir::new();
    let folder = dir.folder(&[("main.c", MAIN)]);
    let sparse = fs::File::create(folder.join("talk.mp4")).unwrap();
    sparse.set_len(5 << 30).unwrap();
    let into = dir.empty_folder();
    let result = gather(
        &Upload::from_path(&folder).unwrap(),
        &into,
        &unpack,
        &|_| false,
    );
    assert_review(
        result,
        "largest file is talk.mp4: it holds more than 256 MB",
    );
    assert_eq!(files_in(&into), [""; 0]);
}

#[test]
fn the_assignment_is_never_copied() {
    let dir = TestDir::new();
    let folder = dir.folder(&[
        ("main.c", MAIN),
        ("expected/1.out", b"42"),
        ("lib/check.c", b""),
    ]);
    symlink("expected/1.out", folder.join("answer.txt")).unwrap();
    symlink("expected", folder.join("answers")).unwrap();
    let private = [folder.join("expected"), folder.join("lib/check.c")];
    let is_private = |path: &Path| private.iter().any(|private| private == path);
    let gathered = |path: &Path| {
        let upload = Upload::from_path(path).unwrap();
        gather(&upload, &dir.empty_folder(), &unpack, &is_private)
    };
    assert_eq!(
        files_in(&gathered(&folder.join(".")).unwrap().root),
        ["main.c"]
    );
    assert_review(gathered(&folder.join("answers")), "assignment's own");
    assert_eq!(
        dir.gather_path(&folder).unwrap().content("answer.txt"),
        b"42"
    );
}

#[test]
fn links_and_pipes_lead_nowhere() {
    let dir = TestDir::new();
    let secret = dir.file("secret", b"42");
    let folder = dir.folder(&[("lib/real.h", MAIN)]);
    symlink(folder.join("lib/real.h"), folder.join("lib/alias.h")).unwrap();
    symlink(&secret, folder.join("answer.txt")).unwrap();
    symlink(".", folder.join("loop")).unwrap();
    let mode = rustix::fs::Mode::RUSR;
    rustix::fs::mkfifoat(rustix::fs::CWD, folder.join("pipe.c"), mode).unwrap();
    let work = dir.gather_path(&folder).unwrap();
    assert_eq!(work.files, ["alias.h", "real.h"]);
    let note = "Left out: answer.txt (a link), loop (a link), pipe.c (a pipe or device)";
    assert_eq!(work.notes, [note]);
    assert!(Upload::from_path(&folder.join("pipe.c")).is_err());
    symlink(&secret, folder.join("main.c")).unwrap();
    assert_review(dir.gather_path(&folder), "main.c is a link");
}

#[test]
fn programs_can_still_run() {
    let dir = TestDir::new();
    let folder = dir.folder(&[
        ("script", b"#!/bin/sh"),
        ("binary", b"\x7fELF"),
        ("text", b""),
    ]);
    fs::set_permissions(folder.join("script"), fs::Permissions::from_mode(0o500)).unwrap();
    let root = dir.gather_path(&folder).unwrap().root;
    let mode = |name| fs::metadata(root.join(name)).unwrap().permissions().mode() & 0o700;
    assert_eq!(
        ["script", "binary", "text"].map(mode),
        [0o700, 0o700, 0o600]
    );
}

#[test]
fn a_folder_unpacked_by_a_careless_tool_is_read() {
    let dir = TestDir::new();
    let folder = dir.folder(&[("src\\main.c", MAIN)]);
    let big5 = encoding_rs::BIG5.encode("資料結構功課報告.pdf").0;
    fs::write(folder.join(OsStr::from_bytes(&big5)), "").unwrap();
    let files = dir.gather_path(&folder).unwrap().files;
    assert_eq!(files, ["src/main.c", "資料結構功課報告.pdf"]);
}

#[test]
fn the_digest_follows_names_and_contents() {
    let dir = TestDir::new();
    let digest = |files: Files| dir.gather_path(&dir.folder(files)).unwrap().digest;
    let plain = digest(&[("a.c", MAIN)]);
    assert_eq!(plain, digest(&[("hw/a.c", MAIN), (".DS_Store", b"")]));
    assert_ne!(plain, digest(&[("b.c", MAIN)]));
    assert_ne!(plain, digest(&[("a.c", OTHER)]));
}
