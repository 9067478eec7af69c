package autograde;

import java.util.*;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.*;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs the tests of JUnit 5 and later. JUnit itself asks, by each test's id, whether it is due. */
public class Jupiter implements TestExecutionListener, ExecutionCondition {
    /** By id: `Class.` or `Class.method`, without the numbers of invocations. */
    private static final Map<String, String> stems = new HashMap<>();
    private static final Map<String, String> stemsOfMethods = new HashMap<>();
    private static final Set<String> takenStems = new HashSet<>();
    private static final Set<String> unwanted = new HashSet<>();

    static void run() {
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (Class<?> type : Runner.classes) selectors.add(DiscoverySelectors.selectClass(type));
        LauncherDiscoveryRequest request = LauncherDiscoveryRequestBuilder.request().selectors(selectors)
            .filters(EngineFilter.excludeEngines("junit-vintage", "junit-platform-suite"))
            .configurationParameter("junit.jupiter.extensions.autodetection.enabled", "true")
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false").build();
        LauncherFactory.create().execute(request, new Jupiter());
    }

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        for (TestIdentifier root : plan.getRoots()) registerAll(plan, root);
    }

    /** Returns whether it is due, or holds a test that is. */
    private static boolean registerAll(TestPlan plan, TestIdentifier node) {
        boolean isWanted = register(node);
        for (TestIdentifier child : plan.getChildren(node)) isWanted |= registerAll(plan, child);
        if (!isWanted) unwanted.add(node.getUniqueId());
        return isWanted;
    }

    @Override
    public void dynamicTestRegistered(TestIdentifier node) {
        if (!register(node)) unwanted.add(node.getUniqueId());
    }

    private static boolean register(TestIdentifier node) {
        String stem = stems.getOrDefault(node.getParentId().orElse(""), "");
        TestSource source = node.getSource().orElse(null);
        boolean isWithinMethod = !stem.isEmpty() && !stem.endsWith(".");
        if (!isWithinMethod && source instanceof ClassSource) stem = Runner.nameOf(((ClassSource) source).getClassName(), "");
        if (!isWithinMethod && source instanceof MethodSource) stem = stemOf((MethodSource) source);
        stems.put(node.getUniqueId(), stem);
        return node.isTest() ? Runner.isWanted(nameOf(node)) : Runner.isAnyWanted(nameOf(node));
    }

    /** Methods that share a name are told apart by primes. */
    private static String stemOf(MethodSource method) {
        String stem = stemsOfMethods.get(method.toString());
        if (stem != null) return stem;
        stem = Runner.nameOf(method.getClassName(), method.getMethodName());
        while (!takenStems.add(stem)) stem = stem.concat("'");
        stemsOfMethods.put(method.toString(), stem);
        return stem;
    }

    /** Invocations are numbered, as in `adds[2]`. For a container, it is how the names within begin. */
    private static String nameOf(TestIdentifier node) {
        String name = stems.get(node.getUniqueId());
        if (name.isEmpty() || name.endsWith(".")) return name;
        for (UniqueId.Segment segment : UniqueId.parse(node.getUniqueId()).getSegments()) {
            if (segment.getValue().startsWith("#")) name = name.concat("[").concat(segment.getValue().substring(1)).concat("]");
        }
        return node.isTest() ? name : name.concat("[");
    }

    static boolean isWanted(ExtensionContext context) {
        return !unwanted.contains(context.getUniqueId());
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        return isWanted(context) ? ConditionEvaluationResult.enabled("due") : ConditionEvaluationResult.disabled("not due");
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        if (unwanted.contains(node.getUniqueId())) return;
        if (node.isTest()) Runner.start(nameOf(node));
        else Runner.tell("enter", nameOf(node), null);
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (unwanted.contains(node.getUniqueId())) return;
        Throwable error = result.getThrowable().orElse(null);
        TestExecutionResult.Status status = result.getStatus();
        if (status != TestExecutionResult.Status.FAILED) {
            if (node.isTest()) Runner.tell(status == TestExecutionResult.Status.SUCCESSFUL ? "pass" : "skip", nameOf(node), error);
        } else if (node.isTest()) {
            Runner.fail(nameOf(node), error);
        } else {
            Runner.tell("broken", nameOf(node), error);
        }
    }
}
