//! The shipped expected outputs, against naive solutions that share no code with the solvers.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::Path;

use engine::problems::{Check, CheckOptions, Problem};

struct Case {
    name: String,
    input: String,
    expected: String,
}

fn shipped(problem: Problem) -> Vec<Case> {
    let folder = |top| {
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(top)
            .join(problem.to_string())
    };
    let case = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        let expected = folder("expected").join(entry.file_name());
        Case {
            name: entry.file_name().into_string().unwrap(),
            input: fs::read_to_string(entry.path()).unwrap(),
            expected: fs::read_to_string(expected.with_extension("out")).unwrap(),
        }
    };
    fs::read_dir(folder("testcases"))
        .unwrap()
        .map(case)
        .collect()
}

fn naive_door_maze(input: &str) -> String {
    let numbers = Vec::from_iter(
        input
            .split_whitespace()
            .map(|word| word.parse::<i32>().unwrap()),
    );
    let (rows, columns) = (numbers[0], numbers[1]);
    let inside = |(row, column)| (1..=rows).contains(&row) && (1..=columns).contains(&column);
    let closed = |(row, column): (i32, i32), bit: i32| {
        numbers[(1 + (row - 1) * columns + column) as usize] & bit != 0
    };
    let name = |(row, column)| format!("({row},{column})");

    for cell in (1..=rows).flat_map(|row| (1..=columns).map(move |column| (row, column))) {
        for (next, near, far) in [((cell.0, cell.1 + 1), 4, 1), ((cell.0 + 1, cell.1), 2, 8)] {
            if inside(next) && closed(cell, near) != closed(next, far) {
                return format!(
                    "Input Error! {} and {} are inconsistent.\n",
                    name(cell),
                    name(next)
                );
            }
        }
    }
    let mut seen = HashSet::from([(1, 1)]);
    let mut paths = VecDeque::from([((1, 1), name((1, 1)))]);
    while let Some((cell, path)) = paths.pop_front() {
        if cell == (rows, columns) {
            return path + "\n";
        }
        for (down, right, bit) in [(0, -1, 1), (1, 0, 2), (0, 1, 4), (-1, 0, 8)] {
            let next = (cell.0 + down, cell.1 + right);
            if inside(next) && !closed(cell, bit) && seen.insert(next) {
                paths.push_back((next, format!("{path}->{}", name(next))));
            }
        }
    }
    "There is no path.\n".to_owned()
}

fn naive_grid_maze(input: &str) -> String {
    fn moves_to_exit(
        grid: &mut [Vec<&str>],
        seen: &mut HashSet<(usize, usize)>,
        (row, column): (usize, usize),
    ) -> Option<usize> {
        #[rustfmt::skip]
        let moves = [
            (-1, 0, "|"), (-1, 1, "/"), (0, 1, "-"), (1, 1, "\\"),
            (1, 0, "|"), (1, -1, "/"), (0, -1, "-"), (-1, -1, "\\"),
        ];
        for (down, right, mark) in moves {
            let next = (
                row.wrapping_add_signed(down),
                column.wrapping_add_signed(right),
            );
            let symbol = grid
                .get(next.0)
                .and_then(|cells| cells.get(next.1))
                .copied();
            if symbol == Some("e") {
                return Some(1);
            }
            if symbol == Some("0")
                && seen.insert(next)
                && let Some(rest) = moves_to_exit(grid, seen, next)
            {
                grid[next.0][next.1] = mark;
                return Some(rest + 1);
            }
        }
        None
    }

    let mut grid = Vec::from_iter(input.lines().map(|line| Vec::from_iter(line.split(' '))));
    let start = grid.concat().iter().position(|&cell| cell == "s").unwrap();
    let start = (start / grid[0].len(), start % grid[0].len());
    match moves_to_exit(&mut grid, &mut HashSet::new(), start) {
        Some(moves) => {
            let rows = String::from_iter(grid.iter().map(|row| row.join(" ") + "\n"));
            format!("{rows}Total {moves} Steps.\n")
        }
        None => "No path.\n".to_owned(),
    }
}

fn naive(problem: Problem, input: &str) -> String {
    match problem {
        Problem::DoorMaze => naive_door_maze(input),
        Problem::GridMaze => naive_grid_maze(input),
    }
}

fn solved(problem: Problem, input: &str) -> String {
    let mut output = Vec::new();
    problem.solve(&mut input.as_bytes(), &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

#[test]
fn the_naive_solution_the_solver_and_the_checker_agree_with_each_expected_output() {
    for problem in Problem::ALL {
        for Case {
            name,
            input,
            expected,
        } in shipped(problem)
        {
            assert_eq!(naive(problem, &input), expected, "{problem}/{name}");
            assert_eq!(solved(problem, &input), expected, "{problem}/{name}");
            let check = problem.check(
                &input.as_bytes(),
                &expected.as_bytes(),
                CheckOptions::default(),
            );
            assert_eq!(check.unwrap(), Check::Accepted, "{problem}/{name}");
        }
    }
}

#[test]
fn the_solvers_agree_with_the_naive_solutions_on_generated_cases() {
    for problem in Problem::ALL {
        for seed in 0..400 {
            let input = String::from_utf8(problem.generate(seed, 1 + seed as u32 % 23)).unwrap();
            assert_eq!(solved(problem, &input), naive(problem, &input), "{input}");
        }
    }
}

#[test]
fn the_shipped_cases_are_small_and_include_the_samples() {
    let mut bytes = 0;
    for (problem, least) in [(Problem::DoorMaze, 10), (Problem::GridMaze, 6)] {
        let cases = shipped(problem);
        assert!(cases.len() >= least);
        assert!(cases.iter().any(|case| case.input == problem.sample()));
        bytes += cases
            .iter()
            .map(|case| case.input.len() + case.expected.len())
            .sum::<usize>();
    }
    assert!(bytes < 1 << 20);
}
