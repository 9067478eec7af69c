#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <set>
#include <string>
#include <unistd.h>

namespace {
struct Log {
    std::string path = std::getenv("AUTOGRADE_LOG_FILE"), tag = std::getenv("AUTOGRADE_TAG");
    std::ofstream file{path, std::ios::app};
    std::chrono::steady_clock::time_point started;
    pid_t owner = getpid();
    int first_output = dup(STDOUT_FILENO);
    /// Escaped. Empty for all.
    std::set<std::string> wanted;

    Log() {
        unsetenv("AUTOGRADE_LOG_FILE");
        unsetenv("AUTOGRADE_TAG");
        std::ifstream list(path + ".tests");
        for (std::string line; std::getline(list, line);) wanted.insert(line);
    }

    static std::string escaped(const std::string &text) {
        std::string plain;
        for (char c : text.substr(0, 4000))
            plain += c == '\\' ? "\\\\" : c == '\t' ? "\\t" : c == '\n' ? "\\n" : std::string(1, c);
        return plain;
    }

    void tell(const std::string &kind, const std::string &name = "", const std::string &message = "") {
        auto now = std::chrono::steady_clock::now();
        if (kind == "start") started = now;
        long long micros = std::chrono::duration_cast<std::chrono::microseconds>(now - started).count();
        if (getpid() != owner) return;
        std::string mark = '\0' + tag + (kind == "start" ? escaped(name) : "") + '\0';
        std::fflush(stdout);
        if (write(first_output, mark.data(), mark.size()) < 0) first_output = -1;
        file << tag + '\t' + kind + '\t' + std::to_string(micros) + '\t' + escaped(name) + '\t' + escaped(message) << std::endl;
    }
} *events;
}

