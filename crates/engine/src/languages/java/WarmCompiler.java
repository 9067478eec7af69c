import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Does what the command javac does, for each line of arguments, and prints its exit status. */
public class WarmCompiler {
    public static void main(String[] none) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.println(0);
        for (String line; (line = requests.readLine()) != null; ) {
            int status = com.sun.tools.javac.Main.compile(line.split("\0"));
            System.err.flush();
            System.out.println(status);
        }
    }
}
