use fastrand::Rng;

use super::checker::check_within;
use super::terrain::Terrain;
use crate::problems::Problem::GridMaze;
use crate::problems::tests::{checked, malformed, rejection, shrunk, solved};
use crate::problems::{Check, CheckOptions};

const SAMPLE_ANSWER: &str = "s - - b 0\nb b | b 0\n0 b | b b\n0 b b \\ e\nTotal 6 Steps.\n";
const SAMPLE_LEAVING: &str = "s - | b 0\nb b | b 0\n0 b \\ b b\n0 b b - e\nTotal 6 Steps.\n";
const EITHER_MARKING: CheckOptions = CheckOptions {
    accept_leaving_marks: true,
};

type Place = (usize, usize);

/// An open room with a student's marks.
struct Room(Vec<Vec<u8>>);

impl Room {
    /// A random walk that backs out of dead ends, and so touches itself all the time.
    fn with_random_route(random: &mut Rng, side: usize, leaving: bool) -> Self {
        let mut room = Self(vec![vec![b'0'; side]; side]);
        let mut route = vec![(random.usize(..side), random.usize(..side))];
        let mut seen = vec![vec![false; side]; side];
        let mut longest = Vec::new();
        let length = random.usize(2..=side * side);
        while let Some(&cell) = route.last().filter(|_| route.len() < length) {
            seen[cell.0][cell.1] = true;
            let mut ways = room.neighbours(cell);
            ways.retain(|&(row, column)| !seen[row][column]);
            if let Some(next) = random.choice(ways) {
                route.push(next);
                continue;
            }
            if route.len() > longest.len() {
                longest.clone_from(&route);
            }
            route.pop();
        }
        let route = if route.is_empty() { longest } else { route };
        for pair in route.windows(2) {
            let (row, column) = pair[usize::from(!leaving)];
            room.0[row][column] = mark(pair[0], pair[1]);
        }
        let (start, exit) = (route[0], route[route.len() - 1]);
        (room.0[start.0][start.1], room.0[exit.0][exit.1]) = (b's', b'e');
        room
    }

    fn neighbours(&self, (row, column): Place) -> Vec<Place> {
        let near = |at: usize| at.saturating_sub(1)..(at + 2).min(self.0.len());
        let block = near(row).flat_map(|row| near(column).map(move |column| (row, column)));
        block.filter(|&cell| cell != (row, column)).collect()
    }

    fn marks(&self) -> usize {
        self.0.iter().flatten().filter(|c| is_mark(**c)).count()
    }

    fn text(&self, symbol: impl Fn(u8) -> u8) -> String {
        let row =
            |row: &Vec<u8>| String::from_iter(row.iter().flat_map(|&c| [symbol(c) as char, ' ']));
        self.0.iter().map(|cells| row(cells) + "\n").collect()
    }

    fn input(&self) -> Vec<u8> {
        self.text(|c| if is_mark(c) { b'0' } else { c }).into()
    }

    fn output(&self) -> Vec<u8> {
        format!("{}Total {} Steps.\n", self.text(|c| c), self.marks() + 1).into()
    }

    fn check(&self, options: CheckOptions) -> Check {
        (GridMaze.check(&self.input(), &self.output(), options)).unwrap()
    }

    /// Returns the cell that was changed, if any.
    fn damage(&mut self, random: &mut Rng) -> Option<Place> {
        let (row, column) = (random.usize(..self.0.len()), random.usize(..self.0.len()));
        let cell = &mut self.0[row][column];
        let symbol = br"0|/-\"[random.usize(..5)];
        (!cell.is_ascii_alphabetic() && std::mem::replace(cell, symbol) != symbol)
            .then_some((row, column))
    }

    /// Tries every walk from the start.
    fn is_route(&self, leaving: bool) -> bool {
        let start = self.0.concat().iter().position(|&c| c == b's').unwrap();
        self.completes(
            &mut vec![(start / self.0.len(), start % self.0.len())],
            leaving,
        )
    }

    fn completes(&self, walk: &mut Vec<Place>, leaving: bool) -> bool {
        let from = walk[walk.len() - 1];
        self.neighbours(from).into_iter().any(|to| {
            let (here, there) = (self.0[from.0][from.1], self.0[to.0][to.1]);
            let shown = if leaving { here } else { there };
            if (is_mark(shown) && shown != mark(from, to)) || walk.contains(&to) {
                return false;
            }
            walk.push(to);
            let completes = match there {
                b'e' => walk.len() == self.marks() + 2,
                _ => is_mark(there) && self.completes(walk, leaving),
            };
            walk.pop();
            completes
        })
    }
}

fn is_mark(symbol: u8) -> bool {
    br"|/-\".contains(&symbol)
}

fn mark(from: Place, to: Place) -> u8 {
    match (from.0.cmp(&to.0), from.1.cmp(&to.1)) {
        (std::cmp::Ordering::Equal, _) => b'-',
        (_, std::cmp::Ordering::Equal) => b'|',
        (down, right) if down == right => b'\\',
        _ => b'/',
    }
}

#[test]
fn the_statement_is_answered_as_written() {
    assert_eq!(
        solved(GridMaze, GridMaze.sample().as_bytes()),
        SAMPLE_ANSWER
    );
    assert_eq!(solved(GridMaze, b"s b\nb e"), "s b\nb e\nTotal 1 Steps.\n");
    assert_eq!(solved(GridMaze, b"s b e"), "No path.\n");
    let shorter = "s - 0 b 0\nb b \\ b 0\n0 b | b b\n0 b b \\ e\nTotal 5 Steps.\n";
    assert_eq!(
        checked(GridMaze, GridMaze.sample(), shorter),
        Check::Accepted
    );
}

#[test]
fn a_malformed_maze_names_its_line_and_column() {
    for (input, start) in [
        ("", "line 1, column 1: the maze has no start"),
        ("s 0\n0 0", "line 2, column 4: the maze has no exit"),
        (
            "s e\n0 s",
            "line 2, column 3: a second \"s\", after the one at (1,1)",
        ),
        (
            "s e\n\n0",
            "line 3, column 1: row 2 has 1 cell, but row 1 has 2",
        ),
        (
            "s B e",
            "line 1, column 3: expected s, e, 0 or b, in lower case",
        ),
        ("s - e", "line 1, column 3: expected s, e, 0 or b"),
        ("s0e", "line 1, column 1: expected s, e, 0 or b"),
    ] {
        let error = malformed(GridMaze, input);
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_wrong_answer_is_told_why_and_where() {
    #[rustfmt::skip]
    let table = [
        ("Total 6", "Total 5", "the route is right, but the total must count the move into e", None),
        ("Total 6", "Total 7", "must count moves, not cells", None),
        ("Steps", "steps", "only the letter case differs", None),
        ("Steps.", "Steps", "the wording differs", None),
        ("Total 6 Steps.", "", "\"Total 6 Steps.\", is missing", None),
        ("Steps.", "Steps.\nbye", "goes on after the total: line 6", None),
        ("s - - b", "s - - -", "through the blocked cell (1,4)", Some((1, 4))),
        ("s -", "- -", "(1,1) must keep its letter \"s\"", Some((1, 1))),
        ("s -", "s *", "(1,2) shows \"*\", but must be 0 or a mark", Some((1, 2))),
        ("0 b |", "b b |", "(3,1) is \"0\" in the maze, but shows \"b\"", Some((3, 1))),
        ("0 b |", "0 b -", "the \"-\" at (3,3) does not line up", Some((3, 3))),
        ("\\ e", "0 e", "the marks do not lead to the \"e\" at (4,5)", Some((4, 5))),
        ("b b | b 0", "b b | b", "row 2 has 4 cells, not 5", None),
        ("b b | b 0", "b b | b 0 0", "row 2 goes on after its 5 cells", None),
        ("0 b b \\ e\n", "", "expected row 4 of 4, got \"Total 6 Steps.\"", None),
        ("s - - b 0", "No path.", "there is a route, so expected the marked grid", None),
    ];
    for (right, wrong, part, fault) in table {
        let output = SAMPLE_ANSWER.replacen(right, wrong, 1);
        let (message, picture) = rejection(checked(GridMaze, GridMaze.sample(), &output));
        assert!(message.contains(part), "{output}: {message}");
        assert_eq!(picture.unwrap().faults.first().copied(), fault, "{output}");
    }
}

#[test]
fn leaving_marks_are_named_and_accepted_on_request() {
    let (message, picture) = rejection(checked(GridMaze, GridMaze.sample(), SAMPLE_LEAVING));
    assert!(message.starts_with("each mark shows the move by which the rat leaves the cell"));
    let picture = picture.unwrap();
    assert_eq!(picture.rows, ["...#.", "##.#.", ".#.##", ".##.."]);
    assert_eq!(picture.student_marks, [" -|  ", "  |  ", r"  \  ", "   - "]);
    assert_eq!(
        picture.student_route,
        [[(1, 1), (1, 2), (1, 3), (2, 3), (3, 3), (4, 4), (4, 5)]]
    );
    assert_eq!(
        picture.right_route,
        [[(1, 1), (1, 2), (2, 3), (3, 3), (4, 4), (4, 5)]]
    );
    assert_eq!(picture.faults, [(1, 3)]);

    let (input, output) = (GridMaze.sample().as_bytes(), SAMPLE_LEAVING.as_bytes());
    assert_eq!(
        GridMaze.check(&input, &output, EITHER_MARKING).unwrap(),
        Check::Accepted
    );
}

#[test]
fn a_maze_with_no_route_takes_any_answer_that_claims_none() {
    for (output, right) in [
        ("No path.", true),
        ("no route - sorry\n-----\n", true),
        ("-1", true),
        ("s 0 b e\nTotal 0 Steps.", true),
        ("Total -1 Steps. N/A", true),
        ("無路徑", true),
        ("\n", false),
        ("s - b e\nNo path.", false),
        ("s-be", false),
        ("s 0 b e\nTotal 2 Steps.", false),
        ("total steps: 10", false),
    ] {
        assert_eq!(
            checked(GridMaze, "s 0 b e", output) == Check::Accepted,
            right,
            "{output}"
        );
    }
}

#[test]
fn random_self_touching_routes_are_accepted() {
    let mut random = Rng::with_seed(4);
    for side in (0..600)
        .map(|round| 2 + round % 20)
        .chain([60, 60, 60, 150, 300])
    {
        let leaving = random.u8(..4) == 0;
        let room = Room::with_random_route(&mut random, side, leaving);
        let check = room.check(CheckOptions {
            accept_leaving_marks: leaving,
        });
        assert_eq!(check, Check::Accepted, "{}", room.text(|c| c));
    }
}

#[test]
fn a_bad_early_guess_does_not_use_up_the_search() {
    let room = Room::with_random_route(&mut Rng::with_seed(10), 400, false);
    assert_eq!(room.check(CheckOptions::default()), Check::Accepted);
}

#[test]
fn the_checker_agrees_with_brute_force() {
    let mut random = Rng::with_seed(5);
    let mut accepted_though_damaged = 0;
    for round in 0..6000 {
        let mut room = Room::with_random_route(&mut random, 2 + round % 5, round % 7 == 0);
        let damages = (0..round % 3)
            .filter_map(|_| room.damage(&mut random))
            .count();
        let (arriving, leaving) = (room.is_route(false), room.is_route(true));
        for (options, right) in [
            (CheckOptions::default(), arriving),
            (EITHER_MARKING, arriving || leaving),
        ] {
            match room.check(options) {
                Check::Rejected { message, .. } if !right => {
                    assert_eq!(message.starts_with("each mark shows"), leaving, "{message}");
                }
                check => assert!(right && check == Check::Accepted, "{}", room.text(|c| c)),
            }
        }
        accepted_though_damaged += usize::from(arriving && damages > 0);
    }
    assert!(accepted_though_damaged > 100, "{accepted_though_damaged}");
}

#[test]
fn a_search_that_runs_out_never_guesses() {
    let mut random = Rng::with_seed(6);
    let mut undecided = 0;
    for _ in 0..100 {
        let room = Room::with_random_route(&mut random, 8, false);
        let check = check_within(&room.input(), &room.output(), CheckOptions::default(), 0);
        match check.unwrap() {
            Check::Undecided { .. } => undecided += 1,
            check => assert_eq!(check, Check::Accepted),
        }
    }
    assert!(undecided > 0);
}

#[test]
fn a_gap_in_a_long_route_is_pictured_where_it_is() {
    let input = format!("s {}e", "0 ".repeat(98));
    let output = format!(
        "s {}0 {}e\nTotal 99 Steps.",
        "- ".repeat(60),
        "- ".repeat(37)
    );
    let (message, picture) = rejection(checked(GridMaze, input, output));
    assert_eq!(message, "the route breaks off at the \"-\" at (1,61)");
    let picture = picture.unwrap();
    assert_eq!(
        (picture.origin, picture.rows),
        ((1, 49), vec![".".repeat(25)])
    );
    assert_eq!(
        picture.student_route,
        [Vec::from_iter((48..=61).map(|column| (1, column)))]
    );
    assert_eq!(
        picture.right_route,
        [Vec::from_iter((48..=74).map(|column| (1, column)))]
    );
}

#[test]
fn a_loop_beside_the_route_is_rejected() {
    let input = "s e 0 0\n0 0 0 0\n0 0 0 0\n";
    let output = "s e 0 0\n0 0 | -\n0 0 - |\nTotal 5 Steps.";
    let (_, picture) = rejection(checked(GridMaze, input, output));
    assert!(matches!(picture.unwrap().faults[..], [(2..=3, 3..=4)]));
}

#[test]
fn generated_mazes_have_a_route_or_none_as_their_shape_says() {
    for (seed, size) in (0..64).flat_map(|seed| [3, 4, 11].map(|size| (seed, size))) {
        let has_route = solved(GridMaze, &GridMaze.generate(seed, size)) != "No path.\n";
        assert_eq!(has_route, seed % 4 != 1, "{seed} {size}");
    }
}

#[test]
fn smaller_mazes_are_valid_and_simpler() {
    let measure = |input: &[u8]| {
        let free = input.iter().filter(|&&symbol| symbol == b'0').count();
        (Terrain::parse(input).unwrap().size.cell_count(), free)
    };
    for input in (0..16).map(|seed| GridMaze.generate(seed, 7)) {
        assert!(GridMaze.smaller(&input).next().is_some());
        assert!(
            GridMaze
                .smaller(&input)
                .all(|simpler| measure(&simpler) < measure(&input))
        );
    }
}

#[test]
fn typical_bugs_are_found_and_shrunk_to_a_few_cells() {
    type FormatMistake = fn(String) -> String;
    let bugs: [(&str, FormatMistake); 3] = [
        ("swapped diagonals", |out| out.replace('/', "\\")),
        ("silent without a route", |out| out.replace("No path.", "")),
        ("a stack of three", |out| {
            if out.bytes().filter(|&c| is_mark(c)).count() > 3 {
                String::new()
            } else {
                out
            }
        }),
    ];
    for (bug, slip) in bugs {
        let fails = |input: &[u8]| {
            checked(GridMaze, input, slip(solved(GridMaze, input))) != Check::Accepted
        };
        let mut inputs = (0..8).map(|seed| GridMaze.generate(seed, 20));
        let small = shrunk(
            GridMaze,
            inputs.find(|input| fails(input)).expect(bug),
            fails,
        );
        assert!(small.len() / 2 <= 12, "{bug}: {small}");
    }
}
