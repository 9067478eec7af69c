//! The names of the files and folders in a report folder.

pub const TEXT: &str = "report.txt";
pub const JSON: &str = "report.json";
pub const PAGE: &str = "report.html";
pub const JUNIT: &str = "junit.xml";
pub const GRADES: &str = "grades.csv";
pub const FEEDBACK: &str = "feedback";
pub const STAFF: &str = "staff";
pub const MOODLE_ZIP: &str = "moodle-feedback.zip";
pub const COPIES: [&str; 2] = ["copies.html", "copies.json"];
pub const SOURCES: &str = engine::assignment::SOURCES_FOLDER;
pub const CANVAS_ZIP: &str = "canvas-feedback.zip";
pub const BRIGHTSPACE_ZIP: &str = "brightspace-feedback.zip";
