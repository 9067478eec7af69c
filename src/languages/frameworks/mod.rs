//! The unit-test frameworks. Each is a file here, and a line in [`FRAMEWORKS`].
//!
//! A framework changes its language's commands, and adds a runner from `runners/`. The runner takes
//! a path from `AUTOGRADE_RESULTS`. It runs the tests that `PATH.tests` names, one a line, or all
//! if there is no such file. To `PATH` it appends a line for each event, at once:
//!
//! `KIND <tab> MICROSECONDS <tab> NAME <tab> MESSAGE`, with `\\`, `\t` and `\n` escaped.
//!
//! `KIND` is `start`, `pass`, `fail` (an assertion), `error` (an exception), `skip`, or `broken`
//! for an error that keeps all tests whose names begin with `NAME` from running. `load` says
//! that the file of those tests is being imported, until the next line, which may be `loaded`.

mod cargo;
mod catch2;
mod cpp;
mod framework;
mod go;
mod googletest;
mod junit;
mod node;
mod python;

pub use framework::{Framework, Search};

pub const RESULTS_VARIABLE: &str = "AUTOGRADE_RESULTS";

pub static FRAMEWORKS: &[Framework] = &[
    python::PYTEST,
    python::UNITTEST,
    junit::JUNIT,
    googletest::GOOGLETEST,
    catch2::CATCH2,
    cargo::CARGO,
    go::GO,
    node::NODE,
];
