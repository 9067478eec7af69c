use super::*;

const GROUPS: &str = "[[group]]\nname = 'all'\npoints = 10\nscoring = 'all'\n\
                      [[group]]\nname = 'each'\npoints = 6";

#[test]
fn groups_share_their_points() {
    let assignment = plain("all/1 all/2 each/1 each/2 loose", GROUPS).load();
    assert_eq!(worths(&assignment), [5.0, 5.0, 3.0, 3.0, 1.0]);
    assert_eq!(points(&assignment, "AC AC AC AC AC"), worths(&assignment));
    assert_eq!(
        points(&assignment, "AC TLE WA AC JE"),
        [0.0, 0.0, 0.0, 3.0, 0.0]
    );
    let chains: Vec<_> = assignment.cases.iter().map(|case| case.chain).collect();
    assert_eq!(chains, [Some(0), Some(0), None, None, None]);
}

#[test]
fn uneven_shares_make_the_whole() {
    let assignment = plain(
        "a/1 a/2 a/3 a/4 a/5 a/6 a/7",
        "[[group]]\nname = 'a'\npoints = 15",
    )
    .load();
    assert_eq!(assignment.max_score(), Points(15.0));
    assert_eq!(total(&assignment, &"AC ".repeat(7)), 15.0);
}

#[test]
fn a_checker_may_give_part_of_a_case() {
    let assignment = plain("all/1 all/2 each/1 each/2 loose", GROUPS).load();
    assert_eq!(
        points(&assignment, "AC*0.5 AC=8 WA*0.5 AC=2 RE*1"),
        [2.5, 2.5, 1.5, 2.0, 0.0]
    );
    assert_eq!(total(&assignment, "WA*0.5 AC WA WA WA"), 0.0);
    for wrong in ["AC=1.5", "AC=-1", "AC=NaN", "AC*1.1", "WA*-0.1", "AC*inf"] {
        let fault = assignment
            .score(&credits(&format!("AC AC AC AC {wrong}")))
            .unwrap_err();
        assert_says(&fault, &["loose", "it may give 0 to 1"]);
    }
    assert!(assignment.score(&credits("AC")).is_err());
}

#[test]
fn a_filter_does_not_change_a_cases_points() {
    let assignment = plain("all/1 all/2 each/1 each/2 loose", GROUPS)
        .filtered("*/2")
        .unwrap();
    assert_eq!(worths(&assignment), [5.0, 3.0]);
    assert_eq!(points(&assignment, "AC WA"), [5.0, 0.0]);
    assert_eq!(points(&assignment, "WA AC"), [0.0, 3.0]);
}
