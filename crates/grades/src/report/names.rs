//! The names of the files and folders in a report folder.

pub const TEXT: &str = "report.txt";
pub const JSON: &str = "report.json";
pub const PAGE: &str = "report.html";
pub const JUNIT: &str = "junit.xml";
pub const GRADES: &str = "grades.csv";
pub const FEEDBACK: &str = "feedback";
pub const STAFF: &str = "staff";
pub const COPIES_PAGE: &str = "copies.html";
pub const COPIES_JSON: &str = "copies.json";
pub const SOURCES: &str = engine::assignment::SOURCES_FOLDER;

pub fn feedback_page(stem: &str) -> String {
    format!("{FEEDBACK}/{stem}.html")
}
