// Right, but packed with an old draft.
#include <cstdio>
#include <deque>
#include <vector>

enum Door { NORTH = 8, EAST = 4, SOUTH = 2, WEST = 1 };

struct Move {
    int door, down, right;
};

class Maze {
    int rows = 0, columns = 0;
    std::vector<int> doors;

  public:
    bool read() {
        if (std::scanf("%d %d", &rows, &columns) != 2) return false;
        doors.resize(rows * columns);
        for (int cell = 0; cell < rows * columns; cell++)
            if (std::scanf("%d", &doors[cell]) != 1) return false;
        return true;
    }

    void print(int cell) const { std::printf("(%d,%d)", cell / columns + 1, cell % columns + 1); }

    bool disagree(int cell, int door, int other, int its_door) const {
        if (!(doors[cell] & door) == !(doors[other] & its_door)) return false;
        std::printf("Input Error! ");
        print(cell);
        std::printf(" and ");
        print(other);
        std::puts(" are inconsistent.");
        return true;
    }

    bool is_consistent() const {
        for (int cell = 0; cell < rows * columns; cell++) {
            if (cell % columns + 1 < columns && disagree(cell, EAST, cell + 1, WEST)) return false;
            if (cell / columns + 1 < rows && disagree(cell, SOUTH, cell + columns, NORTH)) return false;
        }
        return true;
    }

    void solve() const {
        const Move moves[] = {{NORTH, -1, 0}, {EAST, 0, 1}, {SOUTH, 1, 0}, {WEST, 0, -1}};
        const int exit = rows * columns - 1;
        // Searching from the exit leaves each cell pointing along the way there.
        std::vector<int> next(rows * columns, -1);
        std::deque<int> open{exit};
        next[exit] = exit;
        while (!open.empty()) {
            int cell = open.front();
            open.pop_front();
            for (Move move : moves) {
                int row = cell / columns + move.down, column = cell % columns + move.right;
                if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
                if (doors[cell] & move.door || next[row * columns + column] >= 0) continue;
                next[row * columns + column] = cell;
                open.push_back(row * columns + column);
            }
        }
        if (next[0] < 0) {
            std::puts("There is no path.");
            return;
        }
        for (int cell = 0; cell != exit; cell = next[cell]) {
            print(cell);
            std::printf("->");
        }
        print(exit);
        std::puts("");
    }
};

int main() {
    Maze maze;
    if (!maze.read()) return 1;
    if (maze.is_consistent()) maze.solve();
}
