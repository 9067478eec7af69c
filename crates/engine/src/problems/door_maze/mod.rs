//! `door-maze`: the shortest path through cells with four doors each.

mod answer;
mod checker;
mod floor;
mod generator;
mod maze;
mod picture;
mod shrinker;
mod solver;
#[cfg(test)]
mod tests;

pub use checker::check;
pub use generator::generate;
pub use maze::Maze;
pub use shrinker::smaller;
pub use solver::solve;
