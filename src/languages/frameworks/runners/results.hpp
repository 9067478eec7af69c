#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <unistd.h>
#include <vector>

namespace {
struct Results {
    std::string path = std::getenv("AUTOGRADE_RESULTS");
    std::ofstream file{path, std::ios::app};
    std::chrono::steady_clock::time_point started;
    pid_t owner = getpid();

    Results() { unsetenv("AUTOGRADE_RESULTS"); }

    /// Empty for all.
    std::vector<std::string> wanted() const {
        std::vector<std::string> names;
        std::ifstream list(path + ".tests");
        for (std::string line; std::getline(list, line);) {
            names.emplace_back();
            for (size_t at = 0; at < line.size(); at++) {
                bool is_escape = line[at] == '\\';
                char c = line[at += is_escape];
                names.back() += is_escape && c == 'n' ? '\n' : is_escape && c == 't' ? '\t' : c;
            }
        }
        return names;
    }

    static std::string escaped(const std::string &text) {
        std::string plain;
        for (char c : text.substr(0, 4000))
            plain += c == '\\' ? "\\\\" : c == '\t' ? "\\t" : c == '\n' ? "\\n" : std::string(1, c);
        return plain;
    }

    void tell(const std::string &kind, const std::string &name, const std::string &message = "") {
        auto now = std::chrono::steady_clock::now();
        if (kind == "start") started = now;
        long long micros = std::chrono::duration_cast<std::chrono::microseconds>(now - started).count();
        if (getpid() == owner)
            file << kind + '\t' + std::to_string(micros) + '\t' + escaped(name) + '\t' + escaped(message) << std::endl;
    }
} *results;
}

