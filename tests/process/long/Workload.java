import java.nio.ByteBuffer;
import java.util.stream.IntStream;

// The JVM turns faults into exceptions, runs hooks on signals and spawns without fork.
public class Workload {
    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static int lengthOrZero(String text) {
        try {
            return text.length();
        } catch (NullPointerException expected) {
            return 0;
        }
    }

    public static void main(String[] arguments) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println(IntStream.range(0, 3000000).parallel()
                               .map(i -> lengthOrZero(i % 1000 == 0 ? null : "" + i)).sum());
        for (int i = 0; i < 1000; i++)
            ByteBuffer.allocateDirect(100000);
        System.gc();
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
        if (arguments[0].equals("exit"))
            System.exit(3);
        new ProcessBuilder("sh", "-c", "kill $PPID").start();
        Thread.sleep(60000);
    }
}
