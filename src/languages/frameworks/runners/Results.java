import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

class Results {
    static final String[] CLASSES = "CLASS_NAMES".split(" ");
    /** Null for all. */
    static Set<String> wanted;
    private static OutputStream file;
    private static long started;

    static void open(String[] arguments) throws IOException {
        String path = System.getenv("AUTOGRADE_RESULTS");
        file = new FileOutputStream(path, true);
        Path names = Paths.get(path.concat(".tests"));
        if (Files.exists(names)) wanted = new LinkedHashSet<>(Files.readAllLines(names));
        for (String argument : arguments) {
            String[] pair = argument.replaceFirst("^-D", "").split("=", 2);
            System.setProperty(pair[0], pair.length > 1 ? pair[1] : "");
        }
    }

    static String nameOf(String type, String method) {
        return type.substring(type.lastIndexOf('.') + 1).replace('$', '.').concat(".").concat(method);
    }

    static String escaped(String text) {
        return text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "");
    }

    static void start(String name) {
        tell("start", name, null);
        started = System.nanoTime();
    }

    static String kindOf(Throwable error) {
        return error instanceof AssertionError ? "fail" : "error";
    }

    static synchronized void tell(String kind, String name, Throwable error) {
        String micros = Long.toString((System.nanoTime() - started) / 1000);
        String line = String.join("\t", kind, micros, escaped(name), error == null ? "" : escaped(described(error)));
        try {
            file.write(line.concat("\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** The error, and the innermost line of the tests' or the student's that led to it. */
    private static String described(Throwable error) {
        boolean speaks = error instanceof AssertionError && error.getMessage() != null;
        StringBuilder text = new StringBuilder(speaks ? error.getMessage().trim() : error.toString());
        text.setLength(Math.min(text.length(), 4000));
        if (error.getMessage() == null && error.getCause() != null) text.append(": ").append(error.getCause());
        for (StackTraceElement frame : error.getStackTrace()) {
            if (!frame.getClassName().matches("(java|jdk|sun|junit|autograde|org\\.(junit|hamcrest|assertj|opentest4j))\\..*")) {
                return text.append("\nat ").append(frame.getFileName()).append(':').append(frame.getLineNumber()).toString();
            }
        }
        return text.toString();
    }
}
