import java.util.Scanner;
import java.util.stream.IntStream;

public class Main {
    public static void main(String[] arguments) {
        String[] recent = new String[500];
        IntStream.range(0, 3000000).forEach(i -> recent[i % recent.length] = "garbage " + i);
        System.out.printf("%s%n", new Scanner(System.in).next());
    }
}
