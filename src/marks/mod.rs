//! The whole mark: manual items, lateness, the TA's decisions and the LMS's worksheet.

mod settings;

pub use settings::{Deadline, ManualItem};
