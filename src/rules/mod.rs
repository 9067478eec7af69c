//! The course's rules, checked on a submission's files and parsed source.

mod settings;

pub use settings::Rules;
