//! Mazes with one start and one exit, anywhere.

use fastrand::Rng;
use model::MazeCell;

use super::terrain::Terrain;
use crate::problems::geometry::Size;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Scattered,
    /// A wall from edge to edge parts the start from the exit.
    Parted,
    /// A chessboard, where every move passes between two blocked cells.
    Diagonal,
    /// Narrow ways with dead ends, which a search must back out of.
    Dense,
    /// No wall around it, and routes that touch themselves.
    OpenRoom,
    /// A search visits nearly every cell in vain.
    SealedRoom,
    /// A route through half of the cells, which overflows a fixed stack.
    Corridor,
    /// One row or column.
    Thin,
}

const SHAPES: [Shape; 8] = [
    Shape::Scattered,
    Shape::Parted,
    Shape::Diagonal,
    Shape::Dense,
    Shape::OpenRoom,
    Shape::SealedRoom,
    Shape::Corridor,
    Shape::Thin,
];

pub fn generate(seed: u64, longer_side: u32) -> Vec<u8> {
    let random = &mut Rng::with_seed(seed);
    let shape = SHAPES[(seed % SHAPES.len() as u64) as usize];
    let size = Size::random(random, longer_side.max(2), shape == Shape::Thin);
    let (start, exit) = match shape {
        Shape::Corridor if random.bool() => ((1, 1), size.last_cell()),
        Shape::Corridor => (size.last_cell(), (1, 1)),
        _ => ends(size, shape, random),
    };
    let along_rows = random.bool();
    let blocked = size.cells().map(|cell| match shape {
        Shape::Scattered | Shape::Parted => random.u32(..100) < 35,
        Shape::Dense => random.u32(..100) < 60,
        Shape::Diagonal => colour(cell) != colour(start),
        Shape::OpenRoom | Shape::Thin => false,
        Shape::SealedRoom => distance(cell, exit) == 1,
        Shape::Corridor if along_rows => is_corridor_wall(cell.0, cell.1, size.columns),
        Shape::Corridor => is_corridor_wall(cell.1, cell.0, size.rows),
    });
    let mut terrain = Terrain {
        size,
        blocked: blocked.collect(),
        start,
        exit,
    };
    match shape {
        Shape::Scattered | Shape::Dense => carve_route(&mut terrain, random),
        Shape::Parted => part(&mut terrain),
        _ => {}
    }
    terrain.to_text()
}

fn ends(size: Size, shape: Shape, random: &mut Rng) -> (MazeCell, MazeCell) {
    let longer = size.rows.max(size.columns);
    // From a side of 3 on, there is room for a wall between them.
    let least_distance = if longer < 3 { 1 } else { (longer / 2).max(2) };
    loop {
        let (start, exit) = (size.random_cell(random), size.random_cell(random));
        let is_reachable = shape != Shape::Diagonal || colour(start) == colour(exit);
        if distance(start, exit) >= least_distance && is_reachable {
            return (start, exit);
        }
    }
}

fn colour((row, column): MazeCell) -> u32 {
    (row + column) % 2
}

/// In moves, where nothing is in the way.
fn distance(one: MazeCell, other: MazeCell) -> u32 {
    one.0.abs_diff(other.0).max(one.1.abs_diff(other.1))
}

/// Every second lane is a wall, with a gap at alternate ends.
fn is_corridor_wall(lane: u32, place: u32, length: u32) -> bool {
    lane.is_multiple_of(2) && place != if lane % 4 == 2 { length } else { 1 }
}

/// Frees a wavering line from the start to the exit, by way of some other cell.
fn carve_route(terrain: &mut Terrain, random: &mut Rng) {
    let mut cell = terrain.start;
    for goal in [terrain.size.random_cell(random), terrain.exit] {
        while cell != goal {
            let mut step = |from: u32, to: u32, last: u32| match random.u32(..5) {
                0 => (from + 1).min(last),
                1 => (from - 1).max(1),
                _ => to.clamp(from - 1, from + 1),
            };
            cell.0 = step(cell.0, goal.0, terrain.size.rows);
            cell.1 = step(cell.1, goal.1, terrain.size.columns);
            terrain.set(cell, false);
        }
    }
}

fn part(terrain: &mut Terrain) {
    let (start, exit) = (terrain.start, terrain.exit);
    let is_across_rows = start.0.abs_diff(exit.0) > start.1.abs_diff(exit.1);
    let line = |cell: MazeCell| if is_across_rows { cell.0 } else { cell.1 };
    let wall = line(start).midpoint(line(exit));
    for cell in terrain.size.cells().filter(|&cell| line(cell) == wall) {
        terrain.set(cell, true);
    }
}
