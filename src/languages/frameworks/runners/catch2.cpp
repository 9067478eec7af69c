namespace {
#if CATCH_VERSION_MAJOR >= 3
using Listener = Catch::EventListenerBase;
#else
using Listener = Catch::TestEventListenerBase;
#endif

struct Reporter : Listener {
    using Listener::Listener;
    std::string name, said;
    bool threw = false, crashed = false;

    void testCaseStarting(const Catch::TestCaseInfo &test) override {
        Listener::testCaseStarting(test);
        name = test.name, said = "", threw = false;
        results->tell("start", name);
    }

#if CATCH_VERSION_MAJOR >= 3
    void assertionEnded(const Catch::AssertionStats &stats) override { note(stats); }
#else
    bool assertionEnded(const Catch::AssertionStats &stats) override { return note(stats), true; }
#endif

    void note(const Catch::AssertionStats &stats) {
        const Catch::AssertionResult &result = stats.assertionResult;
        if (result.isOk() || said.size() > 4000) return;
        crashed |= result.getResultType() == Catch::ResultWas::FatalErrorCondition;
        threw |= said.empty() && result.getResultType() == Catch::ResultWas::ThrewException;
        if (result.hasExpression()) said += result.getExpressionInMacro() + "\n";
        if (result.hasExpandedExpression()) said += "with expansion: " + result.getExpandedExpression() + "\n";
        for (const Catch::MessageInfo &info : stats.infoMessages) said += info.message + "\n";
        if (result.hasMessage() && said.find(std::string(result.getMessage())) == said.npos) said += std::string(result.getMessage()) + "\n";
        said += "at " + std::string(result.getSourceInfo().file) + ":" + std::to_string(result.getSourceInfo().line) + "\n";
    }

    void testCaseEnded(const Catch::TestCaseStats &stats) override {
        const Catch::Counts &count = stats.totals.testCases;
        const char *kind = count.failed ? (threw ? "error" : "fail") : count.passed + count.failedButOk ? "pass" : "skip";
        if (!crashed) results->tell(kind, name, said);
        Listener::testCaseEnded(stats);
    }
};
}

CATCH_REGISTER_LISTENER(Reporter)

extern "C" int __wrap_main(int argc, char **argv) {
    results = new Results;
    std::string filter;
    for (const std::string &name : results->wanted()) {
        if (!filter.empty()) filter += ',';
        for (char c : name) filter += std::string("\\,[]*~\"").find(c) == filter.npos ? std::string(1, c) : std::string{'\\', c};
    }
    Catch::Session session;
    if (int fault = session.applyCommandLine(argc, argv)) return fault;
    if (!filter.empty()) session.configData().testsOrTags = {filter};
    return session.run();
}
