package autograde;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

/** What the runners of JUnit 4 and 5 share. */
public class Runner {
    /** Null for all. */
    private static TreeSet<String> wanted;
    private static OutputStream log;
    private static final PrintStream firstOutput = System.out;
    private static final int MAX_CALLS = 50;
    private static long started;
    static final List<Class<?>> classes = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        String path = System.getenv("AUTOGRADE_LOG_FILE");
        log = new FileOutputStream(path, true);
        Path names = Paths.get(path.concat(".tests"));
        if (Files.exists(names)) wanted = new TreeSet<>(Files.readAllLines(names));
        for (String argument : arguments) {
            String[] pair = argument.replaceFirst("^-D", "").split("=", 2);
            System.setProperty(pair[0], pair.length > 1 ? pair[1] : "");
        }
        if (System.getenv("AUTOGRADE_CATCH_EXIT") != null) catchExits();
        for (String name : "CLASS_NAMES".split(" ")) addWithNested(Class.forName(name, false, Runner.class.getClassLoader()));
        RUN_VERSIONS
        tell("done", "", null);
        Runtime.getRuntime().halt(0);
    }

    private static void addWithNested(Class<?> type) {
        classes.add(type);
        TreeMap<String, Class<?>> nested = new TreeMap<>();
        for (Class<?> inner : type.getDeclaredClasses()) nested.put(inner.getName(), inner);
        for (Class<?> inner : nested.values()) {
            if (java.lang.reflect.Modifier.isStatic(inner.getModifiers())) addWithNested(inner);
        }
    }

    @SuppressWarnings({"removal", "deprecation"})
    private static void catchExits() {
        try {
            System.setSecurityManager(new SecurityManager() {
                @Override
                public void checkPermission(java.security.Permission permission) {}

                @Override
                public void checkExit(int status) {
                    if (new Throwable().getStackTrace()[1].getMethodName().equals("exit")) throw new Error("the code called System.exit");
                }
            });
        } catch (UnsupportedOperationException sinceJava18) {
            // Each exit then costs a new start.
        }
    }

    static boolean isWanted(String name) {
        return wanted == null || wanted.contains(escaped(name));
    }

    static boolean isAnyWanted(String prefix) {
        if (wanted == null) return true;
        String next = wanted.ceiling(escaped(prefix));
        return next != null && next.startsWith(escaped(prefix));
    }

    static String nameOf(String type, String method) {
        // An array or an object as a parameter has another address in each run.
        method = method.indexOf('@') < 0 ? method : method.replaceAll("@[0-9a-f]{5,8}\\b(?!\\.)", "@");
        return type.substring(type.lastIndexOf('.') + 1).replace('$', '.').concat(".").concat(method);
    }

    private static String escaped(String text) {
        return text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "");
    }

    static void start(String name) {
        tell("start", name, null);
        started = System.nanoTime();
    }

    static void fail(String name, Throwable error) {
        tell(error instanceof AssertionError ? "fail" : "error", name, error);
        // A test that JUnit gave up on would go on to slow down and disturb the others.
        String said = error.toString();
        if (said.contains("timed out") && isAnotherThreadInTest()) Runtime.getRuntime().halt(1);
    }

    private static boolean isAnotherThreadInTest() {
        for (Map.Entry<Thread, StackTraceElement[]> thread : Thread.getAllStackTraces().entrySet()) {
            if (thread.getKey() == Thread.currentThread()) continue;
            for (StackTraceElement frame : thread.getValue()) if (isCourseCode(frame)) return true;
        }
        return false;
    }

    private static boolean isCourseCode(StackTraceElement frame) {
        return !frame.getClassName().matches("(java|jdk|sun|junit|autograde|org\\.(junit|hamcrest|assertj|opentest4j))\\..*");
    }

    static synchronized void tell(String kind, String name, Throwable error) {
        String micros = Long.toString((System.nanoTime() - started) / 1000);
        String message = error == null ? "" : escaped(described(error).concat(stackOf(error)));
        String line = String.join("\t", System.getenv("AUTOGRADE_TAG"), kind, micros, escaped(name), message);
        firstOutput.print(String.join("", "\0", System.getenv("AUTOGRADE_TAG"), kind.equals("start") ? escaped(name) : "", "\0"));
        firstOutput.flush();
        try {
            log.write(line.concat("\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** To follow a failure's message. The calls of its cause come first. */
    private static String stackOf(Throwable error) {
        StringBuilder text = new StringBuilder("\n\u001estack\n");
        for (Throwable part : new Throwable[] {error.getCause(), error}) {
            int calls = 0;
            for (StackTraceElement frame : part == null ? new StackTraceElement[0] : part.getStackTrace()) {
                if (!isCourseCode(frame) || calls++ >= MAX_CALLS) continue;
                text.append("\tat ").append(frame.getMethodName()).append('(').append(frame.getFileName()).append(':').append(frame.getLineNumber()).append(")\n");
            }
        }
        return text.toString();
    }

    /** The error, and the innermost line of the tests' or the student's that led to it. */
    private static String described(Throwable error) {
        boolean speaks = error instanceof AssertionError && error.getMessage() != null;
        StringBuilder text = new StringBuilder(speaks ? error.getMessage().trim() : error.toString());
        text.setLength(Math.min(text.length(), 6000));
        if (error.getMessage() == null && error.getCause() != null) text.append(": ").append(error.getCause());
        for (StackTraceElement frame : error.getStackTrace()) {
            if (isCourseCode(frame)) {
                return text.append("\nat ").append(frame.getFileName()).append(':').append(frame.getLineNumber()).toString();
            }
        }
        return text.toString();
    }
}
