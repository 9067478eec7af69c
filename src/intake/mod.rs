//! From archives and LMS downloads to submissions.
