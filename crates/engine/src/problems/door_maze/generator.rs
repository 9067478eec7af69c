//! Mazes with at most one shortest path and at most one inconsistent pair.

use fastrand::Rng;

use super::floor::Floor;
use super::maze::Side;
use crate::problems::geometry::Size;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Several paths, so that the first one found is seldom the shortest.
    Loops,
    /// A winding maze with one door of its path closed.
    Severed,
    Inconsistent,
    /// One path, which needs all four directions.
    Winding,
    /// More paths than a search can try.
    OpenRoom,
    SealedRoom,
    /// A path through nearly every cell, which overflows a fixed stack or queue.
    Corridor,
    /// One row or column.
    Thin,
}

const SHAPES: [Shape; 8] = [
    Shape::Loops,
    Shape::Severed,
    Shape::Inconsistent,
    Shape::Winding,
    Shape::OpenRoom,
    Shape::SealedRoom,
    Shape::Corridor,
    Shape::Thin,
];

pub fn generate(seed: u64, longer_side: u32) -> Vec<u8> {
    let random = &mut Rng::with_seed(seed);
    let shape = SHAPES[(seed % SHAPES.len() as u64) as usize];
    let size = Size::random(random, longer_side, shape == Shape::Thin);
    let mut floor = Floor::closed(size);
    match shape {
        Shape::Loops | Shape::Inconsistent => {
            carve_tree(&mut floor, random);
            let percent = random.u32(10..45);
            open_doors(&mut floor, || random.u32(..100) < percent);
        }
        Shape::Severed | Shape::Winding => carve_tree(&mut floor, random),
        Shape::OpenRoom | Shape::SealedRoom | Shape::Thin => open_doors(&mut floor, || true),
        Shape::Corridor => carve_corridor(&mut floor, random.bool()),
    }
    match shape {
        Shape::Inconsistent => break_one_door(&mut floor, random),
        Shape::SealedRoom => {
            floor.set(size.last_cell(), Side::North, true);
            floor.set(size.last_cell(), Side::West, true);
        }
        _ => {
            let path = floor.keep_one_shortest_path(|count| below(random, count));
            if shape == Shape::Severed && !path.is_empty() {
                let (cell, side) = path[below(random, path.len())];
                floor.set(cell, side, true);
            }
        }
    }
    floor.to_text()
}

/// The same on every platform, which `Rng::usize` is not.
fn below(random: &mut Rng, count: usize) -> usize {
    random.u32(..count as u32) as usize
}

/// Joins all cells by a depth-first walk, which leaves one path between any two.
fn carve_tree(floor: &mut Floor, random: &mut Rng) {
    let size = floor.size;
    let mut cell = size.random_cell(random);
    let mut visited = vec![false; size.cell_count()];
    let mut moves: Vec<Side> = Vec::new();
    let mut sides = Vec::new();
    loop {
        visited[size.index(cell)] = true;
        let is_new = |next| size.contains(next) && !visited[size.index(next)];
        sides.clear();
        sides.extend(Side::ALL.into_iter().filter(|side| is_new(side.of(cell))));
        if !sides.is_empty() {
            let side = sides[below(random, sides.len())];
            floor.set(cell, side, false);
            moves.push(side);
            cell = side.of(cell);
        } else if let Some(side) = moves.pop() {
            cell = side.opposite().of(cell);
        } else {
            return;
        }
    }
}

fn open_doors(floor: &mut Floor, mut chosen: impl FnMut() -> bool) {
    for cell in floor.size.cells() {
        for side in [Side::East, Side::South] {
            if chosen() {
                floor.set(cell, side, false);
            }
        }
    }
}

fn carve_corridor(floor: &mut Floor, along_rows: bool) {
    let Size { rows, columns } = floor.size;
    for cell @ (row, column) in floor.size.cells() {
        let (lane, place, length, along, across) = if along_rows {
            (row, column, columns, Side::East, Side::South)
        } else {
            (column, row, rows, Side::South, Side::East)
        };
        floor.set(cell, along, false);
        if place == if lane % 2 == 1 { length } else { 1 } {
            floor.set(cell, across, false);
        }
    }
}

fn break_one_door(floor: &mut Floor, random: &mut Rng) {
    while floor.size.cell_count() > 1 {
        let cell = floor.size.random_cell(random);
        let side = Side::ALL[below(random, Side::ALL.len())];
        if floor.size.contains(side.of(cell)) {
            return floor.set_one_side(cell, side, !floor.is_closed(cell, side));
        }
    }
}
