import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Builds, splits and counts strings for the given number of seconds. */
public class Churn {
    public static void main(String[] arguments) {
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000L;
        Pattern separator = Pattern.compile("[ ,]+");
        long distinct = 0;
        while (System.nanoTime() < end) {
            String text = IntStream.range(0, 5000)
                .mapToObj(number -> String.format("w%x,", number * 31 % 997))
                .collect(Collectors.joining(" "));
            Map<String, Long> counts = separator.splitAsStream(text)
                .collect(Collectors.groupingBy(String::toUpperCase, Collectors.counting()));
            distinct += counts.size();
        }
        System.out.println(distinct);
    }
}
