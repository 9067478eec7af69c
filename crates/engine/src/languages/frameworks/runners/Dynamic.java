package autograde;

import org.junit.jupiter.api.extension.*;

/** JUnit asks no condition about the tests of a `@TestFactory`. This needs JUnit 5.8. */
public class Dynamic implements InvocationInterceptor {
    @Override
    public void interceptDynamicTest(Invocation<Void> test, DynamicTestInvocationContext unused, ExtensionContext context) throws Throwable {
        if (Jupiter.isWanted(context)) test.proceed();
        else test.skip();
    }
}
