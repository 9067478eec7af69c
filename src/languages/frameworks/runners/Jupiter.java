package autograde;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.*;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

public class AutogradeRunner implements TestExecutionListener {
    /** Of the classes and methods, by unique id. */
    private static final Map<String, String> names = new LinkedHashMap<>();

    public static void main(String[] arguments) throws Exception {
        Results.open(arguments);
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String name : Results.CLASSES) selectors.add(DiscoverySelectors.selectClass(name));
        Launcher launcher = LauncherFactory.create();
        TestPlan plan = launcher.discover(request(selectors));
        for (TestIdentifier root : plan.getRoots()) name(plan, root);
        if (Results.wanted != null) {
            selectors.clear();
            for (Map.Entry<String, String> it : names.entrySet()) select(it.getKey(), it.getValue(), selectors);
            plan = launcher.discover(request(selectors));
        }
        launcher.execute(plan, new AutogradeRunner());
        Runtime.getRuntime().halt(0);
    }

    private static LauncherDiscoveryRequest request(List<DiscoverySelector> selectors) {
        return LauncherDiscoveryRequestBuilder.request().selectors(selectors)
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false").build();
    }

    private static void name(TestPlan plan, TestIdentifier test) {
        TestSource source = test.getSource().orElse(null);
        String name = "";
        if (source instanceof ClassSource) name = Results.nameOf(((ClassSource) source).getClassName(), "");
        if (source instanceof MethodSource) {
            MethodSource method = (MethodSource) source;
            name = Results.nameOf(method.getClassName(), method.getMethodName());
            while (names.containsValue(name)) name = name.concat("'");
        }
        names.put(test.getUniqueId(), name);
        for (TestIdentifier child : plan.getChildren(test)) name(plan, child);
    }

    /** The tests that a method makes as it runs are numbered, as in `adds[2]`. */
    private static void select(String id, String method, List<DiscoverySelector> selectors) {
        for (String name : Results.wanted) {
            if (name.equals(method)) selectors.add(DiscoverySelectors.selectUniqueId(id));
            if (!name.startsWith(method.concat("["))) continue;
            UniqueId inner = UniqueId.parse(id);
            String[] numbers = name.substring(method.length() + 1, name.length() - 1).split("\\]\\[");
            for (int at = 0; at < numbers.length; at++) {
                String kind = at + 1 < numbers.length ? "dynamic-container" : "dynamic-test";
                inner = inner.append(id.contains("[test-template:") ? "test-template-invocation" : kind, "#".concat(numbers[at]));
            }
            selectors.add(DiscoverySelectors.selectUniqueId(inner));
        }
    }

    @Override
    public void dynamicTestRegistered(TestIdentifier test) {
        String id = test.getUniqueId(), parent = names.get(test.getParentId().get());
        names.put(id, parent.concat("[").concat(id.substring(id.lastIndexOf('#') + 1)));
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) Results.start(names.get(test.getUniqueId()));
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String name = names.get(test.getUniqueId());
        Throwable error = result.getThrowable().orElse(null);
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            if (test.isTest()) Results.tell(Results.kindOf(error), name, error);
            else Results.tell("broken", name.isEmpty() || name.endsWith(".") ? name : name.concat("["), error);
        } else if (test.isTest()) {
            Results.tell(result.getStatus() == TestExecutionResult.Status.SUCCESSFUL ? "pass" : "skip", name, error);
        }
    }
}
