use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

fn staged(dir: &Path, files: &[(&str, &str)]) -> OutputFolder {
    let folder = OutputFolder::begin(dir).unwrap();
    for (name, text) in files {
        (folder.write(name, |out| out.write_all(text.as_bytes()))).unwrap();
    }
    folder
}

fn save(dir: &Path, files: &[(&str, &str)]) -> Result<()> {
    staged(dir, files).commit(Stale::Remove)
}

/// Every file but the grader's state, as `path=text`.
fn contents(dir: &Path) -> String {
    let entries = WalkDir::new(dir).into_iter().map(Result::unwrap);
    let mut files: Vec<String> = entries
        .filter(|entry| entry.file_type().is_file() && !entry.path().starts_with(dir.join(STATE)))
        .map(|entry| {
            let name = entry.path().strip_prefix(dir).unwrap().display();
            format!("{name}={}", fs::read_to_string(entry.path()).unwrap())
        })
        .collect();
    files.sort();
    files.join(" ")
}

fn leftovers(dir: &Path) -> usize {
    let entries = fs::read_dir(dir.join(STATE)).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(STAGED_PREFIX)).count()
}

#[track_caller]
fn assert_refused(result: Result<()>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn own_files_are_replaced_and_stale_ones_go_or_stay() {
    let root = TempDir::new().unwrap();
    let dir = &root.path().join("new/reports");
    OutputFolder::check(dir, &["a", "sub"]).unwrap();
    assert!(!dir.exists() && !OutputFolder::is_ours(dir));
    save(dir, &[("a", "1"), ("sub/deep/b", "1")]).unwrap();
    assert!(OutputFolder::is_ours(dir));
    OutputFolder::check(dir, &["a", "sub"]).unwrap();
    staged(dir, &[("a", "2")]).commit(Stale::Keep).unwrap();
    assert_eq!(contents(dir), "a=2 sub/deep/b=1");
    save(dir, &[("a", "0"), ("a", "3")]).unwrap();
    assert_eq!(contents(dir), "a=3");
    assert!(!dir.join("sub").exists() && leftovers(dir) == 0);
}

#[test]
fn a_file_that_starts_like_the_old_one_is_whole_and_an_equal_one_stays() {
    use std::os::unix::fs::MetadataExt;
    let dir = tempfile::tempdir().unwrap();
    let (path, start) = (dir.path().join("a"), "x".repeat(200_000));
    let mut last = None;
    for end in ["", "", "a", "b", "b", "bc", "b", ""] {
        let folder = OutputFolder::begin(dir.path()).unwrap();
        let text = [&start, end].concat();
        let in_pieces = |out: &mut dyn Write| {
            text.as_bytes()
                .chunks(999)
                .try_for_each(|it| out.write_all(it))
        };
        folder.write("a", in_pieces).unwrap();
        folder.commit(Stale::Remove).unwrap();
        assert!(fs::read_to_string(&path).unwrap() == text, "{end}");
        let file = path.metadata().unwrap().ino();
        if let Some((last_end, last_file)) = last.replace((end, file)) {
            assert_eq!(last_file == file, last_end == end, "{end}");
        }
        assert_eq!(leftovers(dir.path()), 0);
    }
}

#[test]
fn somebody_elses_file_stops_the_whole_commit() {
    let root = TempDir::new().unwrap();
    let dir = root.path();
    save(dir, &[("a", "1")]).unwrap();
    fs::create_dir(dir.join("sub")).unwrap();
    for name in ["z", "sub/notes"] {
        fs::write(dir.join(name), "mine").unwrap();
    }
    for name in ["z", "sub"] {
        assert_refused(
            OutputFolder::check(dir, &[name]),
            "not written by autograde",
        );
        assert_refused(
            save(dir, &[("a", "2"), (name, "2")]),
            "not written by autograde",
        );
    }
    assert_refused(
        OutputFolder::check(&dir.join("z"), &["a"]),
        "is not a folder",
    );
    assert_eq!(contents(dir), "a=1 sub/notes=mine z=mine");
    save(dir, &[]).unwrap();
    assert_eq!(contents(dir), "sub/notes=mine z=mine");
}

#[test]
fn an_edited_file_is_neither_replaced_nor_removed() {
    let root = TempDir::new().unwrap();
    let dir = root.path();
    save(dir, &[("sub/a", "1")]).unwrap();
    fs::write(dir.join("sub/a"), "7").unwrap();
    assert_refused(OutputFolder::check(dir, &["sub"]), "was changed");
    assert_refused(save(dir, &[("sub/a", "2")]), "was changed");
    save(dir, &[]).unwrap();
    assert_eq!(contents(dir), "sub/a=7");
    // As after a power cut.
    fs::write(dir.join("sub/a"), "").unwrap();
    save(dir, &[("sub/a", "2")]).unwrap();
    assert_eq!(contents(dir), "sub/a=2");
}

#[test]
fn links_and_paths_do_not_lead_outside() {
    let (root, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let (dir, outside) = (root.path(), outside.path());
    save(dir, &[("a", "1"), ("sub/b", "1")]).unwrap();
    fs::write(outside.join("b"), "1").unwrap();
    fs::remove_dir_all(dir.join("sub")).unwrap();
    fs::remove_file(dir.join("a")).unwrap();
    symlink(outside, dir.join("sub")).unwrap();
    symlink(outside.join("b"), dir.join("a")).unwrap();
    for name in ["a", "sub/b", "sub/new/c"] {
        assert_refused(OutputFolder::check(dir, &[name]), "will not be replaced");
        assert_refused(save(dir, &[(name, "2")]), "will not be replaced");
    }
    save(dir, &[]).unwrap();

    let folder = OutputFolder::begin(dir).unwrap();
    let absolute = outside.join("c").display().to_string();
    for name in [
        "../c",
        &absolute,
        "",
        "a//b",
        ".autograde-files/manifest.json",
    ] {
        assert_refused(folder.write(name, |_| Ok(())), "cannot name a file");
    }
    fs::write(dir.join(STATE).join(MANIFEST), r#"{"files":{"../b":[]}}"#).unwrap();
    assert_refused(folder.commit(Stale::Remove), "not a list of files");
    fs::remove_dir_all(dir.join(STATE)).unwrap();
    symlink(outside, dir.join(STATE)).unwrap();
    assert_refused(OutputFolder::begin(dir).map(drop), "will not be replaced");
    assert_eq!(contents(outside), "b=1");
}

#[test]
fn a_file_may_become_a_folder_and_back() {
    let root = TempDir::new().unwrap();
    for name in ["s/a", "s/a/b/c", "s/a"] {
        save(root.path(), &[(name, "1")]).unwrap();
        assert_eq!(contents(root.path()), format!("{name}=1"));
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_files_whole() {
    let root = TempDir::new().unwrap();
    let dir = root.path();
    save(dir, &[("a", "1"), ("b", "1")]).unwrap();
    let folder = staged(dir, &[("a", "2")]);
    let result = folder.write("b", |out| {
        out.write_all(&[b'2'; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_refused(result, "cannot write");
    drop(folder);
    assert_eq!((contents(dir).as_str(), leftovers(dir)), ("a=1 b=1", 0));
}

#[test]
fn the_next_run_works_after_a_kill_between_two_renames() {
    let root = TempDir::new().unwrap();
    let dir = root.path();
    save(dir, &[("a", "1"), ("b", "1")]).unwrap();
    let folder = staged(dir, &[("a", "2"), ("b", "2"), ("c", "2")]);
    // With b's staged file elsewhere, the commit stops just after a, and a leftover stays.
    let b = folder.staged.lock()["b"].path.to_path_buf();
    fs::rename(b, dir.join(STATE).join("staged-left")).unwrap();
    assert!(folder.commit(Stale::Remove).is_err());
    assert_eq!(contents(dir), "a=2 b=1");
    save(dir, &[("a", "3"), ("b", "3"), ("c", "3")]).unwrap();
    assert_eq!(contents(dir), "a=3 b=3 c=3");
    // A process that another test is just starting may share the lock for a moment.
    let lock = open_lock(&dir.join(STATE).join("staging.lock")).unwrap();
    lock.lock().and_then(|()| lock.unlock()).unwrap();
    save(dir, &[]).unwrap();
    assert_eq!(leftovers(dir), 0);
}

#[test]
fn two_graders_at_once_leave_the_files_of_one() {
    let root = TempDir::new().unwrap();
    let dir = root.path();
    for _ in 0..20 {
        std::thread::scope(|scope| {
            for (text, own) in [("1", "sub/x"), ("2", "sub/y")] {
                scope.spawn(move || save(dir, &[("a", text), ("b", text), (own, text)]).unwrap());
            }
        });
        let found = contents(dir);
        assert!(
            ["a=1 b=1 sub/x=1", "a=2 b=2 sub/y=2"].contains(&found.as_str()),
            "{found}"
        );
    }
}
