// A depth-first search with a stack of its own.
#include <fstream>
#include <iostream>
#include <string>

template <class T> class Stack {
    T *items;
    int count = 0;

  public:
    explicit Stack(int capacity) : items(new T[capacity]) {}
    ~Stack() { delete[] items; }
    int size() const { return count; }
    T &top() { return items[count - 1]; }
    void push(const T &item) { items[count++] = item; }
    void pop() { count--; }
};

struct Step {
    int cell, direction;
};

const int DOWN[] = {-1, -1, 0, 1, 1, 1, 0, -1};
const int RIGHT[] = {0, 1, 1, 1, 0, -1, -1, -1};
const char MARKS[] = "|/-\\|/-\\";

// Marks a route in `grid` and returns its number of moves, or 0 if there is none.
int path(std::string &grid, int rows, int columns) {
    std::string seen = grid;
    Stack<Step> route(rows * columns);
    route.push({int(grid.find('s')), -1});
    while (route.size() > 0) {
        Step &step = route.top();
        if (++step.direction == 8) {
            if (route.size() > 1) grid[step.cell] = '0';
            route.pop();
            continue;
        }
        int row = step.cell / columns + DOWN[step.direction];
        int column = step.cell % columns + RIGHT[step.direction];
        if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
        int next = row * columns + column;
        if (seen[next] == 'e') return route.size();
        if (seen[next] != '0') continue;
        seen[next] = 'b';
        grid[next] = MARKS[step.direction];
        route.push({next, -1});
    }
    return 0;
}

int main() {
    std::ifstream input("p3.in");
    std::string grid, line;
    int rows = 0;
    while (std::getline(input, line)) {
        std::size_t before = grid.size();
        for (char symbol : line)
            if (symbol != ' ') grid += symbol;
        rows += grid.size() > before;
    }
    int columns = grid.size() / rows;
    int moves = path(grid, rows, columns);
    if (moves == 0) {
        std::cout << "No path.\n";
        return 0;
    }
    for (int cell = 0; cell < rows * columns; cell++)
        std::cout << grid[cell] << ((cell + 1) % columns ? " " : " \n");
    std::cout << "Total " << moves << " Steps.\n";
}
