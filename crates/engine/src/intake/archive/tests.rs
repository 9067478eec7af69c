use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use ::tar::EntryType;
use ::zip::unstable::write::FileOptionsExt;
use ::zip::write::SimpleFileOptions;
use model::Bytes;
use rars::ArchiveVersion;

use super::*;
use crate::intake::testing::{self, *};

fn extracted_within(
    dir: &TestDir,
    archive: &[u8],
    limits: UnpackLimits,
) -> Result<(PathBuf, Vec<String>), Obstacle> {
    let into = dir.empty_folder();
    let notes = testing::unpack(&dir.file("hw.zip", archive), &into, limits)?;
    Ok((into, notes))
}

fn extracted(dir: &TestDir, archive: &[u8]) -> Result<(PathBuf, Vec<String>), Obstacle> {
    extracted_within(dir, archive, UnpackLimits::SUBMISSION)
}

fn crc32(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

const PROJECT: Files = &[
    ("hw/main.c", MAIN),
    ("hw/lib/util.h", OTHER),
    ("hw/empty", b""),
];

#[test]
fn every_format_is_known_by_its_content() {
    let dir = TestDir::new();
    for (format, pack) in PACKERS {
        let (into, notes) = extracted(&dir, &pack(PROJECT)).unwrap();
        assert_eq!(files_in(&into), ["hw/empty", "hw/lib/util.h", "hw/main.c"]);
        assert_eq!(
            fs::read(into.join("hw/lib/util.h")).unwrap(),
            OTHER,
            "{format}"
        );
        assert_eq!(notes, [""; 0]);
    }
    assert_review(extracted(&dir, b"<html>Sign in</html>"), "is not a zip");
    assert_review(extracted(&dir, &gzip(MAIN)), "is not a zip");
    assert_review(extracted(&dir, b""), "is not a zip");
}

#[test]
fn a_truncated_archive_never_yields_part_of_the_work() {
    let dir = TestDir::new();
    for (format, pack) in PACKERS {
        let archive = pack(PROJECT);
        let step = if format == "tar" { 128 } else { 1 };
        for length in (0..archive.len()).step_by(step) {
            match extracted(&dir, &archive[..length]) {
                Err(Obstacle::Review(_, _)) => {}
                Ok((into, _)) if files_in(&into).len() == PROJECT.len() => {}
                // Rar 4 needs no end mark, so a cut between two files looks like a whole archive.
                Ok((into, _)) if format == "rar4" => {
                    for name in files_in(&into) {
                        let content = fs::read(into.join(&name)).unwrap();
                        assert!(PROJECT.contains(&(&name, &content)));
                    }
                }
                other => panic!("{format} cut to {length}: {other:?}"),
            }
        }
    }
}

#[test]
fn a_truncated_zip_is_not_mistaken_for_the_zip_inside_it() {
    let inner = testing::zip(&[("old.c", OTHER)]);
    let outer = stored_zip(&[("old.zip", &inner), ("main.c", MAIN)]);
    let cut = &outer[..inner.len() + 60];
    assert_review(extracted(&TestDir::new(), cut), "damaged or cut short");
}

#[test]
fn damage_gives_a_review_or_the_right_bytes() {
    let dir = TestDir::new();
    let mut random = fastrand::Rng::with_seed(7);
    // A plain tar has no checksum of its contents.
    for (format, pack) in PACKERS.into_iter().filter(|(format, _)| *format != "tar") {
        let archive = pack(&[("main.c", MAIN)]);
        for _ in 0..120 {
            let mut damaged = archive.clone();
            let at = random.usize(..damaged.len());
            damaged[at] ^= random.u8(1..);
            match extracted(&dir, &damaged) {
                Err(Obstacle::Review(_, _)) => {}
                Err(fault) => panic!("{format} at {at}: {fault:?}"),
                Ok((into, _)) => {
                    for name in files_in(&into) {
                        assert_eq!(fs::read(into.join(name)).unwrap(), MAIN, "{format} at {at}");
                    }
                }
            }
        }
    }
}

#[test]
fn an_encrypted_zip_is_named_as_such() {
    let options = SimpleFileOptions::default().with_deprecated_encryption(b"secret");
    let archive = zip_with(options.unwrap(), &[("main.c", MAIN)]);
    assert_review(extracted(&TestDir::new(), &archive), "encrypted");
}

/// The writers are built without ciphers, so these tests write the headers that announce one.
#[test]
fn an_encrypted_rar_is_named_as_such() {
    let dir = TestDir::new();
    let mut rar4 = rar(ArchiveVersion::Rar29, &[("main.c", MAIN)]);
    let (name_offset, password_flag) = (32, 0x04);
    let file_header = memchr::memmem::find(&rar4, b"main.c").unwrap() - name_offset;
    rar4[file_header + 3] |= password_flag;
    let end = file_header + usize::from(rar4[file_header + 5]);
    let crc = crc32(&rar4[file_header + 2..end]);
    rar4[file_header..file_header + 2].copy_from_slice(&crc[..2]);
    assert_review(extracted(&dir, &rar4), "encrypted");

    // Size, type 4, no flags, AES-256, no flags, 2^15 rounds, and the salt.
    let header = [&[21, 4, 0, 0, 0, 15][..], &[7; 16]].concat();
    let rar5 = [
        b"Rar!\x1a\x07\x01\0",
        &crc32(&header)[..],
        &header,
        &[9; 64],
    ]
    .concat();
    assert_review(extracted(&dir, &rar5), "encrypted");
}

#[test]
fn an_encrypted_7z_is_named_as_such() {
    let packed = [9; 16];
    let pack_info = [0x06, 0, 1, 0x09, 16, 0];
    let aes_block = [
        0x07, 0x0b, 1, 0, 1, 0x24, 0x06, 0xf1, 0x07, 0x01, 2, 19, 0, 0x0c, 16, 0,
    ];
    let header = [&[0x17][..], &pack_info, &aes_block, &[0]].concat();
    let sizes = [packed.len() as u64, header.len() as u64].map(u64::to_le_bytes);
    let start = [&sizes.concat()[..], &crc32(&header)].concat();
    let signature = b"7z\xbc\xaf\x27\x1c\0\x04";
    let archive = [signature, &crc32(&start)[..], &start, &packed, &header].concat();
    assert_review(extracted(&TestDir::new(), &archive), "encrypted");
}

#[test]
fn windows_and_absolute_paths_stay_inside() {
    let dir = TestDir::new();
    let outside = dir.empty_folder().join("x.c");
    let outside_name = outside.to_str().unwrap();
    let archive = testing::zip(&[
        ("src\\", b""),
        ("src\\main.c", MAIN),
        ("C:\\hw\\.\\a\n.h", MAIN),
        (outside_name, MAIN),
    ]);
    let (into, _) = extracted(&dir, &archive).unwrap();
    assert!(into.join("src/main.c").is_file() && into.join("hw/a_.h").is_file());
    assert!(into.join(&outside_name[1..]).is_file() && !outside.exists());
}

#[test]
fn a_path_that_climbs_is_refused() {
    let dir = TestDir::new();
    for name in ["../x", "a/../../x", "..\\x"] {
        let into = dir.empty_folder();
        let archive = dir.file("hw.zip", &testing::zip(&[(name, MAIN)]));
        let result = testing::unpack(&archive, &into, UnpackLimits::SUBMISSION);
        assert_review(result, "leads out of the archive");
        assert!(!into.join("../x").exists());
    }
}

#[test]
fn names_in_a_local_code_page_are_decoded() {
    let dir = TestDir::new();
    // 功, 許, ソ and 表 end in the byte of a backslash.
    for (encoding, names) in [
        (
            encoding_rs::BIG5,
            ["資料結構作業/功能測試.c", "資料結構作業/報告_許"],
        ),
        (
            encoding_rs::GBK,
            ["数据结构作业/迷宫程序.c", "数据结构作业/实验报告.pdf"],
        ),
        (
            encoding_rs::SHIFT_JIS,
            ["課題/ソースコード.c", "課題/結果の表"],
        ),
    ] {
        let archive = stored_zip(&names.map(|name| (encoding.encode(name).0, MAIN)));
        let (into, _) = extracted(&dir, &archive).unwrap();
        for name in names {
            assert!(into.join(name).is_file(), "{:?}", files_in(&into));
        }
    }
}

#[test]
fn long_names_are_shortened_and_deep_ones_refused() {
    let dir = TestDir::new();
    let long = ["1", "2"].map(|digit| format!("{0}{digit}{0}.cpp", "迷".repeat(70)));
    let archive = testing::zip(&[(&long[0], MAIN), (&long[1], OTHER)]);
    let files = files_in(&extracted(&dir, &archive).unwrap().0);
    assert!(files.len() == 2 && files.iter().all(|name| name.ends_with("迷.cpp")));
    let deep = testing::zip(&[(&("a/".repeat(5000) + "main.c"), MAIN)]);
    assert_review(extracted(&dir, &deep), "64 levels");
}

#[test]
fn of_repeated_entries_the_last_counts() {
    let dir = TestDir::new();
    let distinct = stored_zip(&[
        ("a/main.c", &b"a longer first version"[..]),
        ("a/MAIN.c", b"x"),
    ]);
    let same_name = replaced(&replaced(&distinct, b"MAIN", b"main"), b"MAIN", b"main");
    for archive in [
        same_name,
        testing::zip(&[("a/main.c", MAIN), ("a\\main.c", b"x")]),
        testing::tar(&[("a/main.c", MAIN), ("a/main.c", b"x")]),
    ] {
        let (into, notes) = extracted(&dir, &archive).unwrap();
        assert_eq!(fs::read(into.join("a/main.c")).unwrap(), b"x");
        assert_noted(&notes, "the last copy counts");
    }
    for clash in [["a", "a/b"], ["a/b", "a"]] {
        let archive = testing::zip(&clash.map(|name| (name, MAIN)));
        assert_review(extracted(&dir, &archive), "share a name");
    }
}

#[test]
fn links_inside_become_copies() {
    let dir = TestDir::new();
    let tar = tar_with_links(
        &[("lib/real.h", MAIN), ("env/pyvenv.cfg", b"")],
        &[
            (EntryType::Symlink, "src/soft.h", "../chain.h"),
            (EntryType::Symlink, "chain.h", "lib/real.h"),
            (EntryType::Link, "hard.h", "lib/real.h"),
            (EntryType::Symlink, "env/bin/python", "/usr/bin/python3"),
            (EntryType::Symlink, "latest", "lib"),
            (EntryType::Fifo, "pipe", "unused"),
        ],
    );
    let (into, notes) = extracted(&dir, &tar).unwrap();
    for name in ["src/soft.h", "hard.h"] {
        assert!(!into.join(name).is_symlink());
        assert_eq!(fs::read(into.join(name)).unwrap(), MAIN);
    }
    assert_eq!(notes, ["Left out: latest, pipe"]);
}

#[test]
fn links_that_lead_outside_are_refused() {
    let dir = TestDir::new();
    let secret = dir.file("secret", b"42");
    let secret = secret.to_str().unwrap();
    let mut zip = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.add_symlink("answer", secret, SimpleFileOptions::default())
        .unwrap();
    let mut archives = vec![
        zip.finish().unwrap().into_inner(),
        tar_with_links(&[], &[(EntryType::Symlink, "answer", "../secret")]),
        tar_with_links(&[], &[(EntryType::Symlink, "answer", "answer")]),
        tar_with_links(&[], &[(EntryType::Link, "answer", secret)]),
    ];
    for version in [ArchiveVersion::Rar29, ArchiveVersion::Rar50] {
        let mut rar = rars::Builder::new(version);
        rar.add_unix_symlink(b"answer".into(), secret.into(), false, None, None)
            .unwrap();
        archives.push(rar.to_bytes().unwrap());
    }
    for archive in archives {
        assert_review(extracted(&dir, &archive), "answer is a link");
    }
}

#[test]
fn nothing_is_written_through_a_link() {
    let dir = TestDir::new();
    let outside = dir.empty_folder();
    let link = tar_with_links(&[], &[(EntryType::Symlink, "a", outside.to_str().unwrap())]);
    let archive = [
        &link[..link.len() - 1024],
        &testing::tar(&[("a/x.c", MAIN)]),
    ]
    .concat();
    let (into, _) = extracted(&dir, &archive).unwrap();
    assert_eq!(files_in(&into), ["a/x.c"]);
    let into = dir.empty_folder();
    extract(
        File::open(dir.file("class", &archive)).unwrap(),
        &into,
        UnpackLimits::CLASS,
    )
    .unwrap();
    assert_eq!(files_in(&into), ["a/x.c"]);
    assert_eq!(files_in(&outside), [""; 0]);
}

#[test]
fn run_bits_are_kept_and_no_other() {
    let dir = TestDir::new();
    let mut writer = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, mode) in [("run", 0o4555), ("locked", 0o000)] {
        let options = SimpleFileOptions::default().unix_permissions(mode);
        writer.start_file(name, options).unwrap();
        writer.write_all(MAIN).unwrap();
    }
    let (into, _) = extracted(&dir, &writer.finish().unwrap().into_inner()).unwrap();
    let mode = |name| fs::metadata(into.join(name)).unwrap().permissions().mode() & 0o7700;
    assert_eq!((mode("run"), mode("locked")), (0o700, 0o600));
}

const SMALL: UnpackLimits = UnpackLimits {
    is_class: false,
    bytes: Bytes::kib(4),
    entries: 3,
};

#[test]
fn too_much_is_refused_before_it_is_written() {
    let dir = TestDir::new();
    for (format, pack) in PACKERS {
        let into = dir.empty_folder();
        let large = dir.file("hw", &pack(&[("zeros", &[0; 4097])]));
        assert_review(testing::unpack(&large, &into, SMALL), "more than 4 KB");
        assert_eq!(files_in(&into), [""; 0], "{format}");
        extracted_within(&dir, &pack(&[("zeros", &[0; 4096])]), SMALL).unwrap();
        for many in [&["a", "b", "c", "d"][..], &["a/b/c/d"]] {
            let many: Vec<_> = many.iter().map(|name| (*name, MAIN)).collect();
            let result = extracted_within(&dir, &pack(&many), SMALL);
            assert_review(result, "more than 3 files");
        }
    }
}

#[test]
fn a_false_size_gains_nothing() {
    let dir = TestDir::new();
    let honest = testing::zip(&[("zeros", &[0; 0x12345])]);
    let (real, stated) = (0x12345u32.to_le_bytes(), 9u32.to_le_bytes());
    let lying = replaced(&replaced(&honest, &real, &stated), &real, &stated);
    let into = dir.empty_folder();
    let result = testing::unpack(&dir.file("hw", &lying), &into, SMALL);
    assert!(matches!(result, Err(Obstacle::Review(_, _))), "{result:?}");
    assert!(fs::metadata(into.join("zeros")).unwrap().len() <= SMALL.bytes.0);

    let padded = gzip(&[testing::tar(&[("a", MAIN)]), vec![0; 1 << 20]].concat());
    assert_review(extracted_within(&dir, &padded, SMALL), "more than 4 KB");
}

#[test]
fn a_zip_is_not_too_large_for_its_litter() {
    let archive = testing::zip(&[("main.c", MAIN), (".vs/hw/big.ipch", &[0; 9999])]);
    let dir = TestDir::new();
    let (into, notes) = extracted_within(&dir, &archive, SMALL).unwrap();
    assert_eq!(files_in(&into), ["main.c"]);
    assert_eq!(notes, ["Left out: .vs"]);
}

#[test]
fn a_place_that_cannot_be_written_is_no_fault_of_the_student() {
    let dir = TestDir::new();
    let missing = dir.empty_folder().join("missing");
    for (format, pack) in PACKERS {
        let result = testing::unpack(
            &dir.file("hw", &pack(PROJECT)),
            &missing,
            UnpackLimits::SUBMISSION,
        );
        assert!(matches!(result, Err(Obstacle::Fault(_))), "{format}");
    }
}
