//! The unit-test frameworks. Each is a file here, and a line in [`FRAMEWORKS`].
//!
//! A framework changes its language's commands, and adds a runner from `runners/`. The runner runs
//! the tests whole and in the framework's order, and leaves out those that `LOG.tests` does not
//! name, if there is such a file. `LOG` is the value of [`LOG_VARIABLE`]. To that file it appends
//! a line for each event, at once:
//!
//! `TAG <tab> KIND <tab> MICROSECONDS <tab> NAME <tab> MESSAGE`, with `\\`, `\t` and `\n` escaped.
//!
//! | `KIND` | Means |
//! |---|---|
//! | `enter` | What runs next is shared by the tests whose names begin with `NAME`: an import, or a class's setup |
//! | `broken` | That has failed, so they do not run |
//! | `cell` | The notebook's cell `NAME` runs next. It is left out if `LOG.tests` has the line `without NAME`, and so are all later ones if it has `before NAME` |
//! | `prepare`, `start` | The test's own fixtures run next; the test itself does |
//! | `pass`, `fail`, `error`, `skip` | It has ended. `fail` is by an assertion, and `error` by an exception |
//! | `weight`, `score`, `visibility` | `MESSAGE` is that of the test whose end comes next, as Gradescope means it |
//! | `tampered` | The code has replaced the part of the framework that `MESSAGE` names |
//! | `done` | No test is left |
//!
//! A failure's `MESSAGE` may end with [`STACK_MARK`] and the error's stack, as the runtime prints one.
//!
//! With each line, a runner writes `\0 TAG NAME \0` to the standard output that it started with, to
//! tell whose the text after that is. `NAME` is left out unless a test starts.
//!
//! A runner that ends without `done` is started again without the subject of its last line.

mod cargo;
mod catch2;
mod cell_tests;
mod cpp;
mod framework;
mod go;
mod googletest;
mod junit;
mod nbgrader;
mod node;
mod otter;
mod python;

pub(crate) use cell_tests::{CellTests, TESTS_FOLDER, WantedNotebook};
pub use framework::Framework;
pub(crate) use framework::{NameClash, SuiteSetup};
pub(crate) use nbgrader::cell_id;
pub use otter::OTTER_CONFIG;

pub const LOG_VARIABLE: &str = "AUTOGRADE_LOG_FILE";
/// Holds the `TAG`, which tells the runner's lines from any that the tested code writes.
pub const TAG_VARIABLE: &str = "AUTOGRADE_TAG";
/// Where it is set, a runner that can turns an exit into an exception, to spare a new start.
pub const CATCH_EXIT_VARIABLE: &str = "AUTOGRADE_CATCH_EXIT";
pub const STACK_MARK: &str = "\n\x1estack\n";

pub static FRAMEWORKS: &[Framework] = &[
    python::PYTEST,
    python::UNITTEST,
    otter::OTTER,
    nbgrader::NBGRADER,
    junit::JUNIT,
    googletest::GOOGLETEST,
    catch2::CATCH2,
    cargo::CARGO,
    go::GO,
    node::NODE,
];
