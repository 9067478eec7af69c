use std::collections::HashMap;

use model::MazeCell;

use super::floor::Floor;
use super::maze::{ENTRANCE, Side};
use crate::problems::Check;
use crate::problems::Problem::DoorMaze;
use crate::problems::geometry::{Size, named};
use crate::problems::tests::{checked, malformed, rejection, shrunk, solved};

const SAMPLE_PATH: &str = "(1,1)->(2,1)->(3,1)->(3,2)->(3,3)->(4,3)->(4,4)";
const TWO_PAIRS: &str = "4 4\n12 11 12 13\n5 9 2 4\n1 0 12 15\n7 7 3 2\n";
const WALLED: &str = "1 2 14 11";

fn written(path: &[MazeCell]) -> String {
    Vec::from_iter(path.iter().map(|&cell| named(cell))).join("->")
}

fn open_neighbours(floor: &Floor, cell: MazeCell) -> Vec<MazeCell> {
    let open = Side::ALL.into_iter().filter(|&s| !floor.is_closed(cell, s));
    let cells = open.map(|side| side.of(cell));
    cells.filter(|&next| floor.size.contains(next)).collect()
}

/// The moves of a shortest path and the number of such paths, by counting walks of each length.
fn shortest_paths(floor: &Floor) -> Option<(usize, u64)> {
    let mut walks = HashMap::from([(ENTRANCE, 1u64)]);
    for moves in 0..floor.size.cell_count() {
        if let Some(&count) = walks.get(&floor.size.last_cell()) {
            return Some((moves, count));
        }
        for (cell, count) in std::mem::take(&mut walks) {
            for next in open_neighbours(floor, cell) {
                let total = walks.entry(next).or_default();
                *total = total.saturating_add(count);
            }
        }
    }
    None
}

fn inconsistent_pairs(floor: &Floor) -> usize {
    let doors = (floor.size.cells()).flat_map(|cell| [(cell, Side::East), (cell, Side::South)]);
    let inner = doors.filter(|(cell, side)| floor.size.contains(side.of(*cell)));
    inner
        .filter(|&(c, side)| {
            floor.is_closed(c, side) != floor.is_closed(side.of(c), side.opposite())
        })
        .count()
}

fn assert_keeps_promises(input: &[u8]) {
    let floor = Floor::parse(input).unwrap();
    let kept = match inconsistent_pairs(&floor) {
        0 => shortest_paths(&floor).is_none_or(|(_, count)| count == 1),
        pairs => pairs == 1,
    };
    assert!(kept, "{}", String::from_utf8_lossy(input));
}

#[test]
fn the_statement_is_answered_as_written() {
    for (input, answer) in [
        (DoorMaze.sample(), SAMPLE_PATH),
        (TWO_PAIRS, "Input Error! (2,4) and (3,4) are inconsistent."),
        ("1 1 15", "(1,1)"),
        (WALLED, "There is no path."),
        // The pair that is read first, (2,1) and (2,2), is not the first in row-major order.
        (
            "2 3 0 0 2 4 0 0",
            "Input Error! (1,3) and (2,3) are inconsistent.",
        ),
    ] {
        assert_eq!(solved(DoorMaze, input.as_bytes()), format!("{answer}\n"));
    }
}

#[test]
fn a_long_path_is_written_whole() {
    let path = Vec::from_iter((1..=12_000).map(|row| (row, 1)));
    let input = format!("12000 1\n{}", "5\n".repeat(12_000));
    assert!(solved(DoorMaze, input.as_bytes()) == written(&path) + "\n");
}

#[test]
fn a_malformed_maze_names_its_line_and_column() {
    for (input, start) in [
        ("", "line 1, column 1: expected the number of rows"),
        ("2 0", "line 1, column 3: expected the number of columns"),
        (
            "1 2\n0 16",
            "line 2, column 3: expected a number from 0 to 15 for cell (1,2)",
        ),
        ("1 2\n0,1", "line 2, column 1: expected a number"),
        ("1 2\n0 -1", "line 2, column 3: expected a number"),
        (
            "2 2\n0 0\n0\n",
            "line 4, column 1: expected a number from 0 to 15 for cell (2,2)",
        ),
        (
            "1 1\n0\n 0",
            "line 3, column 2: expected nothing after the last cell",
        ),
        ("99999999999 9", "line 1, column 1: a maze may have at most"),
    ] {
        let error = malformed(DoorMaze, input);
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn any_true_pair_is_accepted() {
    for pair in ["(2,4) and (3,4)", "(3,4) and (4,4)"] {
        let output = format!("Input Error! {pair} are inconsistent.\n");
        assert_eq!(checked(DoorMaze, TWO_PAIRS, output), Check::Accepted);
    }
}

#[test]
fn a_wrong_answer_is_told_why() {
    let sample = DoorMaze.sample();
    let error = |pair: &str| format!("Input Error! {pair} are inconsistent.");
    #[rustfmt::skip]
    let table = [
        (sample, "There is no path.".to_owned(), "but one takes 6 moves"),
        (sample, String::new(), "expected a path like (1,1)->(1,2), got nothing"),
        (sample, "(0,0)->(1,0)".into(), "count from 1"),
        (sample, "(4,4)->(4,3)".into(), "backwards"),
        (sample, "(1,1)->(1,0)".into(), "after (1,1), (1,0) is outside the 4 x 4 maze"),
        (sample, "(1,1)->(1,2)".into(), "through the closed east door"),
        (sample, "(1,1)->(3,1)".into(), "jumps from (1,1) to (3,1)"),
        (sample, "(1,1)->(2,1)".into(), "ends at (2,1), not at the exit (4,4)"),
        (sample, "(1,1)->(02,1)".into(), "line 1, column 9: expected a number"),
        (sample, format!("{SAMPLE_PATH}->"), "column 50: expected \"(\", got nothing"),
        (sample, format!("{SAMPLE_PATH}\n6"), "line 2, column 1: expected \"->\" or the end"),
        (sample, SAMPLE_PATH.replace("->", " -> "), "only the spacing differs"),
        (sample, format!("\n{SAMPLE_PATH}"), "only the spacing differs"),
        (sample, error("(1,1) and (1,2)"), "is closed; this maze has no inconsistent doors"),
        (TWO_PAIRS, SAMPLE_PATH.into(), "checked before any search"),
        (TWO_PAIRS, error("(3,4) and (2,4)"), "the smaller cell must come first"),
        (TWO_PAIRS, error("(2,4) and (4,4)"), "are not neighbours"),
        (TWO_PAIRS, error("(0,4) and (1,4)"), "(0,4) is outside"),
        (TWO_PAIRS, error("(2, 4) and (3, 4)"), "only the spacing differs"),
        (WALLED, "there is no path.".into(), "only the letter case differs"),
        (WALLED, "No path".into(), "the wording differs: expected \"There is no path.\""),
        (WALLED, " There is no path.".into(), "only the spacing differs"),
        (WALLED, "There is no path.\nbye".into(), "goes on after the answer: line 2"),
        (WALLED, "(1,1)->(1,2)".into(), "expected \"There is no path.\", got a path"),
    ];
    for (input, output, part) in table {
        let (message, _) = rejection(checked(DoorMaze, input, &output));
        assert!(message.contains(part), "{output}: {message}");
    }
}

#[test]
fn a_walk_is_accepted_exactly_when_it_is_a_shortest_path() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut accepted = 0;
    for _ in 0..2000 {
        let (rows, columns) = (random.u32(1..5), random.u32(1..5));
        let mut floor = Floor::closed(Size { rows, columns });
        for cell in floor.size.cells() {
            floor.set(cell, Side::East, random.u8(..4) == 0);
            floor.set(cell, Side::South, random.u8(..4) == 0);
        }
        let (mut walk, mut cell, mut is_legal) = (vec![ENTRANCE], ENTRANCE, true);
        for _ in 0..40 {
            if cell == (rows, columns) {
                break;
            }
            let side = [Side::East, Side::South, Side::ALL[random.usize(..4)]][random.usize(..3)];
            if floor.size.contains(side.of(cell))
                && (!floor.is_closed(cell, side) || random.u8(..9) == 0)
            {
                is_legal &= !floor.is_closed(cell, side);
                cell = side.of(cell);
                walk.push(cell);
            }
        }
        let shortest = shortest_paths(&floor).map(|(moves, _)| moves);
        let is_right = is_legal && cell == (rows, columns) && shortest == Some(walk.len() - 1);
        let input = floor.to_text();
        assert_eq!(
            checked(DoorMaze, &input, written(&walk)) == Check::Accepted,
            is_right
        );
        let answer = solved(DoorMaze, &input);
        assert_eq!(
            answer
                .starts_with('(')
                .then(|| answer.matches("->").count()),
            shortest
        );
        accepted += usize::from(is_right);
    }
    assert!((300..1700).contains(&accepted), "{accepted}");
}

#[test]
fn the_picture_of_a_large_maze_is_the_part_around_the_detour() {
    let room = format!("60 60 {}", "0 ".repeat(3600));
    let mut path = Vec::from_iter((1..=40).map(|row| (row, 1)));
    path.extend([(39, 1), (40, 1)]);
    path.extend(
        (41..=60)
            .map(|row| (row, 1))
            .chain((2..=60).map(|column| (60, column))),
    );
    let (message, picture) = rejection(checked(DoorMaze, room, written(&path)));
    assert!(message.starts_with("the path takes 120 moves, but the shortest takes 118"));
    let picture = picture.unwrap();
    assert_eq!((picture.origin, picture.faults), ((27, 1), vec![(39, 1)]));
    assert_eq!(picture.rows, vec!["0".repeat(25); 25]);
    assert_eq!(picture.student_route, [&path[25..54]]);
    let right = Vec::from_iter(
        path[25..40]
            .iter()
            .copied()
            .chain((2..=26).map(|c| (40, c))),
    );
    assert_eq!(picture.right_route, [right]);
}

#[test]
fn generated_mazes_keep_the_promises_and_give_each_answer() {
    for (first_seed, size) in [(0, 2), (5, 3), (13, 6), (99, 9), (u64::MAX - 8, 12)] {
        let mut kinds = String::new();
        for seed in first_seed..first_seed + 8 {
            let input = DoorMaze.generate(seed, size);
            assert_keeps_promises(&input);
            let Size { rows, columns } = Floor::parse(&input).unwrap().size;
            assert_eq!(rows.max(columns), size);
            kinds += &solved(DoorMaze, &input)[..1];
        }
        assert!("(IT".chars().all(|kind| kinds.contains(kind)), "{kinds}");
    }
}

#[test]
fn smaller_mazes_are_simpler_and_keep_the_promises() {
    let measure = |input: &[u8]| {
        let floor = Floor::parse(input).unwrap();
        let doors = floor.size.cells().map(|c| open_neighbours(&floor, c).len());
        (floor.size.cell_count(), doors.sum::<usize>())
    };
    let inputs = (0..16).map(|seed| DoorMaze.generate(seed, 5));
    for input in inputs.chain([TWO_PAIRS.into(), "2 3 0 0 0 0 0 0".into()]) {
        assert!(DoorMaze.smaller(&input).next().is_some());
        for simpler in DoorMaze.smaller(&input) {
            assert!(measure(&simpler) < measure(&input));
            assert_keeps_promises(&simpler);
        }
    }
}

/// The answer of a student who prints the first path that a depth-first search finds.
fn first_path_found(input: &[u8]) -> String {
    let floor = Floor::parse(input).unwrap();
    let (mut path, mut seen) = (vec![ENTRANCE], vec![ENTRANCE]);
    while let Some(&cell) = path.last().filter(|&&cell| cell != floor.size.last_cell()) {
        match open_neighbours(&floor, cell)
            .into_iter()
            .find(|next| !seen.contains(next))
        {
            Some(next) => {
                path.push(next);
                seen.push(next);
            }
            None => drop(path.pop()),
        }
    }
    if path.is_empty() || inconsistent_pairs(&floor) > 0 {
        return solved(DoorMaze, input);
    }
    written(&path)
}

/// The answer of a student who confuses two of a cell's bits.
fn with_bits_swapped(input: &[u8], one: Side, other: Side) -> String {
    let floor = Floor::parse(input).unwrap();
    let mut misread = floor.clone();
    for cell in floor.size.cells() {
        misread.set_one_side(cell, one, floor.is_closed(cell, other));
        misread.set_one_side(cell, other, floor.is_closed(cell, one));
    }
    solved(DoorMaze, &misread.to_text())
}

#[test]
fn typical_bugs_are_found_and_shrunk_to_a_few_cells() {
    type Student = fn(&[u8]) -> String;
    let bugs: [(&str, Student, usize); 4] = [
        ("not shortest", first_path_found, 16),
        (
            "swapped bits",
            |input| with_bits_swapped(input, Side::East, Side::West),
            4,
        ),
        (
            "rows and columns swapped",
            |input| {
                let mut words = Vec::from_iter(str::from_utf8(input).unwrap().split_whitespace());
                words.swap(0, 1);
                solved(DoorMaze, words.join(" ").as_bytes())
            },
            2,
        ),
        (
            "an array of 10 columns",
            |input| match Floor::parse(input).unwrap().size.columns {
                ..=10 => solved(DoorMaze, input),
                _ => String::new(),
            },
            11,
        ),
    ];
    for (bug, student, max_cells) in bugs {
        let fails = |input: &[u8]| checked(DoorMaze, input, student(input)) != Check::Accepted;
        let mut inputs = (0..16).map(|seed| DoorMaze.generate(seed, 14));
        let small = shrunk(
            DoorMaze,
            inputs.find(|input| fails(input)).expect(bug),
            fails,
        );
        let cells = Floor::parse(small.as_bytes()).unwrap().size.cell_count();
        assert!(cells <= max_cells, "{bug}: {small}");
    }
}

#[test]
fn a_path_without_its_last_cell_is_named_and_drawn() {
    let start = "(1,1)->(2,1)->(3,1)->(3,2)->(3,3)";
    for end in ["->(4,3)\n", "->(4,3)->\n", "->(4,3)->"] {
        let check = checked(DoorMaze, DoorMaze.sample(), format!("{start}{end}"));
        let Check::Rejected { message, picture } = check else {
            panic!("it is accepted");
        };
        assert!(
            message.starts_with("the path lacks its last cell"),
            "{message}"
        );
        assert_eq!(picture.unwrap().faults, [(4, 4)]);
    }
    let earlier = format!("{:?}", checked(DoorMaze, DoorMaze.sample(), start));
    assert!(earlier.contains("the path ends at (3,3)"), "{earlier}");
}
