//! Whose a file is.

/// What the grader adds itself, such as a test runner, has a name that starts with a dot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// It never becomes a case, a setting, a test or a helper of the tests.
    Student,
    Staff,
}
