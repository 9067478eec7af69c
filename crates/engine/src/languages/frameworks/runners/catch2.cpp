namespace {
#if CATCH_VERSION_MAJOR >= 3
using Listener = Catch::EventListenerBase;
const auto DECLARED_ORDER = Catch::TestRunOrder::Declared;
#else
using Listener = Catch::TestEventListenerBase;
const auto DECLARED_ORDER = Catch::RunTests::InDeclarationOrder;
#endif

struct Reporter : Listener {
    using Listener::Listener;
    std::string name, said;
    bool threw = false, crashed = false;

    void testCaseStarting(const Catch::TestCaseInfo &test) override {
        Listener::testCaseStarting(test);
        name = test.name, said = "", threw = false;
        events->tell("start", name);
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
        if (!crashed) events->tell(kind, name, said);
        Listener::testCaseEnded(stats);
    }
};
}

CATCH_REGISTER_LISTENER(Reporter)

extern "C" int __wrap_main(int argc, char **argv) {
    events = new Log;
    Catch::Session session;
    // Later versions shuffle the tests, with a new seed each time.
    session.configData().runOrder = DECLARED_ORDER;
    session.configData().rngSeed = 1;
    // Its own report would pass for what the code has printed.
#if CATCH_VERSION_MAJOR >= 3
    session.configData().defaultOutputFilename = "/dev/null";
#else
    session.configData().outputFilename = "/dev/null";
#endif
    if (int fault = session.applyCommandLine(argc, argv)) return fault;
    // A test is taken off Catch2's own list, since no pattern can spell every name.
    const auto &listed = Catch::getAllTestCasesSorted(session.config());
    auto &tests = const_cast<std::decay<decltype(listed)>::type &>(listed);
    std::decay<decltype(listed)>::type due;
    for (const auto &test : tests)
        if (events->wanted.empty() || events->wanted.count(Log::escaped(test.getTestCaseInfo().name))) due.push_back(test);
    tests.swap(due);
    if (!tests.empty()) session.run();
    events->tell("done");
    return 0;
}
