package autograde;
import java.lang.reflect.Modifier;
import org.junit.runner.*;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.*;

public class AutogradeRunner extends RunListener {
    private String kind;
    private Throwable error;

    public static void main(String[] arguments) throws Exception {
        Results.open(arguments);
        JUnitCore core = new JUnitCore();
        core.addListener(new AutogradeRunner());
        Filter filter = new Filter() {
            @Override
            public boolean shouldRun(Description test) {
                for (Description child : test.getChildren()) if (shouldRun(child)) return true;
                return Results.wanted == null || Results.wanted.contains(Results.escaped(nameOf(test)));
            }

            @Override
            public String describe() {
                return "the tests that are due";
            }
        };
        for (String name : Results.CLASSES) {
            Class<?> type = Class.forName(name, false, AutogradeRunner.class.getClassLoader());
            if (!hasTests(type)) continue;
            Request request = Request.aClass(type);
            if (filter.shouldRun(request.getRunner().getDescription())) core.run(request.filterWith(filter));
        }
        Runtime.getRuntime().halt(0);
    }

    private static boolean hasTests(Class<?> type) {
        if (Modifier.isAbstract(type.getModifiers()) || type.isAnnotationPresent(org.junit.runners.Suite.SuiteClasses.class)) return false;
        for (java.lang.reflect.Method method : type.getMethods()) if (method.isAnnotationPresent(org.junit.Test.class)) return true;
        return type.isAnnotationPresent(RunWith.class) || junit.framework.TestCase.class.isAssignableFrom(type);
    }

    private static String nameOf(Description test) {
        return Results.nameOf(test.getClassName(), test.getMethodName() == null ? "" : test.getMethodName());
    }

    @Override
    public void testStarted(Description test) {
        kind = "pass";
        error = null;
        Results.start(nameOf(test));
    }

    @Override
    public void testFailure(Failure failure) {
        if (failure.getDescription().getMethodName() == null) {
            Results.tell("broken", nameOf(failure.getDescription()), failure.getException());
        } else if (error == null) {
            error = failure.getException();
            kind = Results.kindOf(error);
        }
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        if (error == null) kind = "skip";
    }

    @Override
    public void testFinished(Description test) {
        Results.tell(kind, nameOf(test), error);
    }
}
