// Too slow: it tries every path.
#include <cstdio>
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

    void walk(int cell, std::vector<int> &path, std::vector<int> &best, std::vector<bool> &used) const {
        const Move moves[] = {{NORTH, -1, 0}, {EAST, 0, 1}, {SOUTH, 1, 0}, {WEST, 0, -1}};
        path.push_back(cell);
        used[cell] = true;
        if (cell == rows * columns - 1 && (best.empty() || path.size() < best.size())) best = path;
        for (Move move : moves) {
            int row = cell / columns + move.down, column = cell % columns + move.right;
            if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
            if (!(doors[cell] & move.door) && !used[row * columns + column])
                walk(row * columns + column, path, best, used);
        }
        used[cell] = false;
        path.pop_back();
    }

    void solve() const {
        std::vector<int> path, best;
        std::vector<bool> used(rows * columns);
        walk(0, path, best, used);
        if (best.empty()) std::printf("There is no path.");
        for (int cell : best) {
            if (cell) std::printf("->");
            print(cell);
        }
        std::puts("");
    }
};

int main() {
    Maze maze;
    if (!maze.read()) return 1;
    if (maze.is_consistent()) maze.solve();
}
