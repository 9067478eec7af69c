package autograde;

import java.io.FilterInputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;

/** Starts the program with input that comes a line at a time, so that no reader takes another's. */
public final class KeyboardInput extends FilterInputStream {
    private KeyboardInput() {
        super(System.in);
    }

    @Override
    public int available() {
        return 0;
    }

    @Override
    public int read(byte[] into, int start, int most) throws IOException {
        int count = 0;
        int last = 0;
        while (count < most && last != '\n' && (last = in.read()) >= 0) {
            into[start + count++] = (byte) last;
        }
        return count == 0 && most > 0 ? -1 : count;
    }

    public static void main(String[] words) throws Throwable {
        System.setIn(new KeyboardInput());
        Class<?> program = Class.forName("MAIN_CLASS");
        Method main;
        try {
            main = program.getDeclaredMethod("main", String[].class);
        } catch (NoSuchMethodException sinceJava25) {
            main = program.getDeclaredMethod("main");
        }
        main.setAccessible(true);
        try {
            Object instance = null;
            if (!Modifier.isStatic(main.getModifiers())) {
                Constructor<?> constructor = program.getDeclaredConstructor();
                constructor.setAccessible(true);
                instance = constructor.newInstance();
            }
            main.invoke(instance, main.getParameterCount() == 0 ? new Object[0] : new Object[] {words});
        } catch (InvocationTargetException wrapped) {
            throw wrapped.getCause();
        }
    }
}
