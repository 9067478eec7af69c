package autograde;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs the tests of JUnit 3 and 4. */
class Vintage extends RunListener {
    private boolean isSkipped;
    private Throwable error;

    static void run() {
        JUnitCore core = new JUnitCore();
        core.addListener(new Vintage());
        Filter filter = new Filter() {
            @Override
            public boolean shouldRun(Description test) {
                for (Description child : test.getChildren()) if (shouldRun(child)) return true;
                // JUnit makes up this test for a class that it cannot set up.
                return Runner.isWanted(nameOf(test)) || isStandIn(test);
            }

            @Override
            public String describe() {
                return "the tests that are due";
            }
        };
        for (Class<?> type : Runner.classes) {
            String prefix = Runner.nameOf(type.getName(), "");
            if (!hasTests(type) || !Runner.isAnyWanted(prefix)) continue;
            Runner.tell("enter", prefix, null);
            Request request = Request.aClass(type);
            if (filter.shouldRun(request.getRunner().getDescription())) core.run(request.filterWith(filter));
        }
    }

    /** A class that only gathers others is passed over, as those run by themselves. */
    private static boolean hasTests(Class<?> type) {
        RunWith runner = type.getAnnotation(RunWith.class);
        boolean gathers = type.isAnnotationPresent(org.junit.runners.Suite.SuiteClasses.class)
            || runner != null && runner.value().getSimpleName().matches("Enclosed|JUnitPlatform");
        if (gathers || Modifier.isAbstract(type.getModifiers())) return false;
        for (Method method : type.getMethods()) if (method.isAnnotationPresent(org.junit.Test.class)) return true;
        return runner != null || junit.framework.TestCase.class.isAssignableFrom(type);
    }

    private static boolean isStandIn(Description test) {
        return "initializationError".equals(test.getMethodName());
    }

    private static String nameOf(Description test) {
        boolean isWhole = test.getMethodName() == null || isStandIn(test);
        return Runner.nameOf(test.getClassName(), isWhole ? "" : test.getMethodName());
    }

    @Override
    public void testStarted(Description test) {
        isSkipped = false;
        error = null;
        if (!isStandIn(test)) Runner.start(nameOf(test));
    }

    @Override
    public void testFailure(Failure failure) {
        String name = nameOf(failure.getDescription());
        if (name.endsWith(".")) Runner.tell("broken", name, failure.getException());
        else if (error == null) error = failure.getException();
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        isSkipped = true;
    }

    @Override
    public void testFinished(Description test) {
        if (error != null) Runner.fail(nameOf(test), error);
        else if (!isStandIn(test)) Runner.tell(isSkipped ? "skip" : "pass", nameOf(test), null);
    }
}
