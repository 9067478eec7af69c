//! Each stage of loading by itself.

use super::*;
use crate::assignment::general::GeneralSettings;
use crate::assignment::layout::Root;
use crate::assignment::load::discover;
use crate::assignment::privacy::StaffPaths;
use crate::assignment::programs::StaffPrograms;
use crate::assignment::request::{GivenLimits, Request};
use crate::assignment::selection::Selection;

const SUITE: &str = "[[suite]]\nname = 'unit'\nframework = 'pytest'\nfiles = 'test_a.py'";

fn request<'a>(folder: &Folder, flags: &'a Overrides) -> Request<'a> {
    let root = Root::open(&folder.root).unwrap();
    Request::read(root, flags, Needs::CasesAndExpected, TestLists::new()).unwrap()
}

fn with_filter(filter: &str) -> Overrides {
    Overrides {
        filter: vec![filter.into()],
        ..Overrides::default()
    }
}

#[test]
fn the_root_tells_the_layout_and_follows_links_to_records() {
    let folder = package("", "secret/1")
        .files("../class/marks.csv")
        .link("marks.csv", "../class/marks.csv");
    let root = Root::open(&folder.root).unwrap();
    assert!(root.is_package && !root.has_settings);
    assert!(root.private.contains(&folder.root.join("marks.csv")));
    assert!(root.private.contains(&folder.path("../class/marks.csv")));

    let error = Root::open(&folder.path("problem.yaml")).unwrap_err();
    assert_says(&error.to_string(), &["is not a folder", "-C DIR"]);
}

#[test]
fn a_request_needs_nothing_until_its_suites_are_listed() {
    let folder = Folder::new().files("test_a.py").settings(SUITE);
    let flags = with_filter("adds");
    let unlisted = request(&folder, &flags);
    assert_eq!(unlisted.needs, Needs::Nothing);
    assert!(unlisted.filter.is_empty());

    let lists = TestLists::from([(
        "unit".to_owned(),
        crate::assignment::TestList {
            names: vec!["adds".to_owned()],
            ..Default::default()
        },
    )]);
    let root = Root::open(&folder.root).unwrap();
    let listed = Request::read(root, &flags, Needs::Cases, lists).unwrap();
    assert_eq!(listed.needs, Needs::Cases);
    assert_eq!(listed.filter, ["adds"]);
}

#[test]
fn each_limit_comes_from_its_flag_or_else_from_its_key() {
    let folder = plain("1", "time_limit = 3\nmemory_limit = '32MB'");
    let flags = Overrides {
        time_limit: Some(Duration::from_secs(7)),
        ..Overrides::default()
    };
    let keys = request(&folder, &flags).settings.case_keys();
    let limits = GivenLimits {
        time: Some(Duration::from_secs(7)),
        memory: Some(Bytes::mib(32)),
        output: None,
    };
    assert_eq!(flags.limits_over(&keys), limits);
}

#[test]
fn discovery_ignores_the_filter_and_selection_applies_it_in_both_layouts() {
    let cases = "sample/1 secret/1 secret/2";
    for folder in [plain(cases, ""), package("", cases)] {
        let flags = with_filter("secret/2");
        let request = request(&folder, &flags);
        let (found, inventory) = discover(&request).unwrap();
        let names: Vec<&str> = found.drafts.iter().map(|draft| &*draft.name).collect();
        assert_eq!(names.join(" "), cases);

        let selection = Selection::choose(&request, found, &inventory.expected).unwrap();
        let [case] = &selection.cases[..] else {
            panic!("{:?}", selection.cases)
        };
        assert_eq!((&*case.name, case.max_score), ("secret/2", Points(1.0)));
    }
}

#[test]
fn only_selected_cases_need_an_expected_file() {
    let folder = plain("1", "").files("testcases/2.in");
    let select = |filter| {
        let flags = with_filter(filter);
        let request = request(&folder, &flags);
        let (found, inventory) = discover(&request).unwrap();
        Selection::choose(&request, found, &inventory.expected).map(|selection| selection.cases)
    };
    assert_eq!(select("1").unwrap().len(), 1);
    assert_says(&select("2").unwrap_err().to_string(), &["lacks 2.out"]);
}

#[test]
fn the_reference_key_wins_over_an_accepted_solution() {
    let flags = Overrides::default();
    for (settings, reference) in [
        ("", "submissions/accepted/a.c"),
        ("reference = 'right.py'", "right.py"),
    ] {
        let folder = plain("1", settings).files("right.py submissions/accepted/a.c");
        let request = request(&folder, &flags);
        let (_, inventory) = discover(&request).unwrap();
        let programs = StaffPrograms::find(&request, &inventory).unwrap();
        assert_eq!(programs.reference, Some(folder.path(reference)));
    }
}

#[test]
fn records_are_private_but_not_named_and_the_starter_is_the_reverse() {
    let folder =
        plain("1", "").files("marks.csv starter/main.c submissions/ada.c submissions/accepted/a.c");
    let flags = Overrides::default();
    let request = request(&folder, &flags);
    let (_, inventory) = discover(&request).unwrap();
    let programs = StaffPrograms::find(&request, &inventory).unwrap();
    let staff = StaffPaths::collect(&request, &inventory, &programs).unwrap();
    for (name, is_private, is_named) in [
        ("testcases/1.in", true, true),
        ("submissions/accepted/a.c", true, true),
        ("submissions/ada.c", true, false),
        ("marks.csv", true, false),
        ("reports/report.json", true, false),
        ("starter/main.c", false, true),
        ("main.c", false, false),
    ] {
        let path = folder.path(name);
        assert_eq!(
            paths::is_within(&staff.private, &path),
            is_private,
            "{name}"
        );
        assert_eq!(paths::is_within(&staff.named, &path), is_named, "{name}");
    }
}

#[test]
fn the_settings_override_only_the_general_settings_that_they_set() {
    let settings = toml::from_str("checker_time_limit = 3\ncode_limit = '1KB'").unwrap();
    let of_package = GeneralSettings {
        title: Some("Maze".into()),
        code_limit: Some(Bytes::kib(128)),
        ..GeneralSettings::PLAIN
    };
    let general = of_package.overridden_by(&settings);
    assert_eq!(general.title.as_deref(), Some("Maze"));
    assert_eq!(general.code_limit, Some(Bytes::kib(1)));
    assert_eq!(general.checker_limits.time, Duration::from_secs(3));
    assert_eq!(general.checker_limits.memory, Bytes::mib(1024));
}
