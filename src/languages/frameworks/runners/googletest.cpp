#include <gtest/gtest.h>

extern "C" int staff_main(int, char **) __attribute__((weak));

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

    void OnTestStart(const testing::TestInfo &test) override { results->tell("start", name_of(test)); }

    void OnTestEnd(const testing::TestInfo &test) override {
        const testing::TestSuite *group = testing::UnitTest::GetInstance()->current_test_suite();
        std::string said = failures_of(group->ad_hoc_test_result()) + failures_of(*test.result());
        bool threw = said.rfind("C++ exception", 0) == 0 || said.rfind("Unknown C++ exception", 0) == 0;
        const char *kind = threw ? "error" : !said.empty() ? "fail" : test.result()->Passed() ? "pass" : "skip";
        results->tell(kind, name_of(test), said);
    }
};
}

extern "C" int __wrap_main(int argc, char **argv) {
    // A death test starts the program again, with nothing to report.
    if (std::getenv("AUTOGRADE_RESULTS")) {
        results = new Results;
        std::string filter;
        for (const std::string &name : results->wanted()) filter += name + ":";
        if (!filter.empty()) testing::GTEST_FLAG(filter) = filter;
        testing::UnitTest::GetInstance()->listeners().Append(new Reporter);
    }
    if (staff_main) return staff_main(argc, argv);
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
