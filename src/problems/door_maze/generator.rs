//! Mazes with at most one shortest path and at most one inconsistent pair.

use fastrand::Rng;

use super::maze::Side;
use super::plan::Plan;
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
    let mut plan = Plan::closed(size);
    match shape {
        Shape::Loops | Shape::Inconsistent => {
            carve_tree(&mut plan, random);
            let percent = random.u32(10..45);
            open_doors(&mut plan, || random.u32(..100) < percent);
        }
        Shape::Severed | Shape::Winding => carve_tree(&mut plan, random),
        Shape::OpenRoom | Shape::SealedRoom | Shape::Thin => open_doors(&mut plan, || true),
        Shape::Corridor => carve_corridor(&mut plan, random.bool()),
    }
    match shape {
        Shape::Inconsistent => break_one_door(&mut plan, random),
        Shape::SealedRoom => {
            plan.set(size.last_cell(), Side::North, true);
            plan.set(size.last_cell(), Side::West, true);
        }
        _ => {
            let path = plan.keep_one_shortest_path(|count| below(random, count));
            if shape == Shape::Severed && !path.is_empty() {
                let (cell, side) = path[below(random, path.len())];
                plan.set(cell, side, true);
            }
        }
    }
    plan.to_text()
}

/// The same on every platform, which `Rng::usize` is not.
fn below(random: &mut Rng, count: usize) -> usize {
    random.u32(..count as u32) as usize
}

/// Joins all cells by a depth-first walk, which leaves one path between any two.
fn carve_tree(plan: &mut Plan, random: &mut Rng) {
    let size = plan.size;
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
            plan.set(cell, side, false);
            moves.push(side);
            cell = side.of(cell);
        } else if let Some(side) = moves.pop() {
            cell = side.opposite().of(cell);
        } else {
            return;
        }
    }
}

fn open_doors(plan: &mut Plan, mut chosen: impl FnMut() -> bool) {
    for cell in plan.size.cells() {
        for side in [Side::East, Side::South] {
            if chosen() {
                plan.set(cell, side, false);
            }
        }
    }
}

fn carve_corridor(plan: &mut Plan, along_rows: bool) {
    let Size { rows, columns } = plan.size;
    for cell @ (row, column) in plan.size.cells() {
        let (lane, place, length, along, across) = if along_rows {
            (row, column, columns, Side::East, Side::South)
        } else {
            (column, row, rows, Side::South, Side::East)
        };
        plan.set(cell, along, false);
        if place == if lane % 2 == 1 { length } else { 1 } {
            plan.set(cell, across, false);
        }
    }
}

fn break_one_door(plan: &mut Plan, random: &mut Rng) {
    while plan.size.cell_count() > 1 {
        let cell = plan.size.random_cell(random);
        let side = Side::ALL[below(random, Side::ALL.len())];
        if plan.size.contains(side.of(cell)) {
            return plan.set_one_side(cell, side, !plan.is_closed(cell, side));
        }
    }
}
