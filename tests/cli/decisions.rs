//! Decisions and marks belong to the work that they were made for.
