#include <gtest/gtest.h>

// The staff's own `main`, under this name, takes its place.
extern "C" __attribute__((weak)) int staff_main(int argc, char **argv) {
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}

namespace {
struct Reporter : testing::EmptyTestEventListener {
    /// A failure in setting up a group of tests counts against each of them.
    static std::string failures_of(const testing::TestResult &result) {
        std::string text;
        for (int at = 0; at < result.total_part_count(); at++) {
            const testing::TestPartResult &part = result.GetTestPartResult(at);
            if (!part.failed()) continue;
            text += std::string(part.summary()) + "\n";
            if (part.file_name()) text += "at " + std::string(part.file_name()) + ":" + std::to_string(part.line_number()) + "\n";
        }
        return text;
    }

    static std::string name_of(const testing::TestInfo &test) {
        return std::string(test.test_suite_name()) + "." + test.name();
    }

    void OnTestSuiteStart(const testing::TestSuite &group) override { events->tell("enter", std::string(group.name()) + "."); }

    void OnTestProgramEnd(const testing::UnitTest &) override { events->tell("done"); }

    void OnTestStart(const testing::TestInfo &test) override { events->tell("start", name_of(test)); }

    void OnTestEnd(const testing::TestInfo &test) override {
        const testing::TestSuite *group = testing::UnitTest::GetInstance()->current_test_suite();
        std::string said = failures_of(group->ad_hoc_test_result()) + failures_of(*test.result());
        bool threw = said.rfind("C++ exception", 0) == 0 || said.rfind("Unknown C++ exception", 0) == 0;
        const char *kind = threw ? "error" : !said.empty() ? "fail" : test.result()->Passed() ? "pass" : "skip";
        events->tell(kind, name_of(test), said);
    }
};
}

extern "C" int __wrap_main(int argc, char **argv) {
    // A death test starts the program again, with nothing to report.
    if (!std::getenv("AUTOGRADE_LOG_FILE")) return staff_main(argc, argv);
    events = new Log;
    testing::UnitTest::GetInstance()->listeners().Append(new Reporter);
    // A death test keeps its output in a file there.
    setenv("TEST_TMPDIR", std::getenv("TMPDIR"), 0);
    std::string filter = "--gtest_filter=";
    for (const std::string &name : events->wanted) filter += name + ":";
    // Of two filters the later counts. The flag is also for a `main` that passes no arguments on.
    std::vector<char *> words(argv, argv + argc);
    if (!events->wanted.empty()) {
        words.push_back(&filter[0]);
        testing::GTEST_FLAG(filter) = filter.substr(filter.find('=') + 1);
    }
    words.push_back(nullptr);
    return staff_main(int(words.size()) - 1, words.data());
}
