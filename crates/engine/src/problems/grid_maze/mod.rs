//! `grid-maze`: any route in eight directions, marked on the grid.

mod answer;
mod checker;
mod dead_ends;
mod generator;
mod grid;
mod linker;
mod no_route;
mod picture;
mod search;
mod shrinker;
mod solver;
mod terrain;
#[cfg(test)]
mod tests;

pub use checker::check;
pub use generator::generate;
pub use grid::Grid;
pub use shrinker::smaller;
pub use solver::solve;
