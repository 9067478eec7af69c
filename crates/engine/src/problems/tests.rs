//! What holds for every problem, and helpers for each problem's own tests.

use model::MazePicture;

use super::*;

pub fn solved(problem: Problem, mut input: &[u8]) -> String {
    let mut output = Vec::new();
    problem.solve(&mut input, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

pub fn checked(problem: Problem, input: impl AsRef<[u8]>, output: impl AsRef<[u8]>) -> Check {
    let options = CheckOptions::default();
    (problem.check(&input.as_ref(), &output.as_ref(), options)).unwrap()
}

pub fn rejection(check: Check) -> (String, Option<MazePicture>) {
    match check {
        Check::Rejected { message, picture } => (message, picture),
        other => panic!("not rejected: {other:?}"),
    }
}

pub fn malformed(problem: Problem, input: &str) -> String {
    let error = problem.validate(&input.as_bytes()).unwrap_err();
    assert!(matches!(error, ProblemError::Malformed { .. }));
    error.to_string()
}

/// Takes the first simpler input that still fails, until there is none.
pub fn shrunk(problem: Problem, mut input: Vec<u8>, fails: impl Fn(&[u8]) -> bool) -> String {
    while let Some(simpler) = problem.smaller(&input).find(|input| fails(input)) {
        input = simpler;
    }
    String::from_utf8(input).unwrap()
}

#[test]
fn names_are_read_in_any_case() {
    assert_eq!("Door_Maze".parse(), Ok(Problem::DoorMaze));
    assert_eq!(" grid-maze".parse(), Ok(Problem::GridMaze));
    let error = "maze".parse::<Problem>().unwrap_err();
    assert!(
        error.ends_with("choose `door-maze` or `grid-maze`"),
        "{error}"
    );
}

#[test]
fn generated_cases_repeat_and_their_solutions_are_accepted() {
    for problem in Problem::ALL {
        for (seed, size) in (0..24).flat_map(|seed| [0, 1, 2, 3, 7, 30].map(|size| (seed, size))) {
            let input = problem.generate(seed, size);
            assert_eq!(input, problem.generate(seed, size));
            let check = checked(problem, &input, solved(problem, &input));
            assert_eq!(check, Check::Accepted, "{problem} {seed} {size}");
        }
    }
}

#[test]
fn inputs_saved_on_windows_are_solved_alike() {
    for problem in Problem::ALL {
        let text = format!("\u{feff}{}\r\n", problem.sample().replace('\n', " \r\n"));
        let wide = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let clean = solved(problem, problem.sample().as_bytes());
        assert_eq!(solved(problem, text.as_bytes()), clean);
        assert_eq!(solved(problem, &wide), clean);
    }
}

#[test]
fn spacing_at_the_ends_of_an_output_is_free() {
    for problem in Problem::ALL {
        for input in (0..8).map(|seed| problem.generate(seed, 5)) {
            let output = solved(problem, &input);
            let padded = output.replace('\n', " \t\r\n") + "\n \n";
            assert_eq!(checked(problem, &input, padded), Check::Accepted);
            assert_eq!(checked(problem, &input, output.trim_end()), Check::Accepted);
            rejection(checked(problem, &input, " \n"));
        }
    }
}

#[test]
fn damaged_files_get_printable_messages_and_small_pictures() {
    let mut random = fastrand::Rng::with_seed(2);
    let bytes = b"0159 \n\r(),->sebTt|/\\\0\x1b\xff\xe7";
    for round in 0..3000 {
        let problem = Problem::ALL[round % 2];
        let input = problem.generate(random.u64(..), if round % 50 < 2 { 40 } else { 4 });
        let mut files = [solved(problem, &input).into_bytes(), input];
        let file = &mut files[usize::from(round % 5 == 0)];
        let at = random.usize(..file.len());
        let byte = bytes[random.usize(..bytes.len())];
        match random.u8(..4) {
            0 => file.truncate(at),
            1 => drop(file.splice(at..at, vec![byte; random.usize(1..50)])),
            _ => file[at] = byte,
        }
        let message = match problem.check(&files[1], &files[0], CheckOptions::default()) {
            Ok(Check::Rejected { message, picture }) => {
                let rows = picture.map_or(Vec::new(), |picture| picture.rows);
                assert!(rows.len() <= 25 && rows.iter().all(|row| row.len() <= 25));
                message
            }
            Ok(check) => {
                assert_eq!(check, Check::Accepted);
                continue;
            }
            Err(error) => {
                assert_eq!(problem.smaller(&files[1]).count(), 0);
                error.to_string()
            }
        };
        assert!(
            message.len() < 400 && !message.contains(char::is_control),
            "{message}"
        );
    }
}
