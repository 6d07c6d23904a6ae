// Computes in a thread, with garbage collection and the null checks that the JVM takes as faults.
public class Spin {
    static long churn(String text, int round) {
        try {
            return text.length() + new long[round % 64 + 1].length;
        } catch (NullPointerException expected) {
            return 1;
        }
    }

    public static void main(String[] arguments) throws Exception {
        long[] sum = {0};
        Thread worker = new Thread(() -> {
            for (int round = 0; round < 40_000_000; round++)
                sum[0] += churn(round % 1_000_000 == 999_999 ? null : "text", round);
        }, "worker");
        worker.start();
        worker.join();
        Thread.sleep(200);
        System.out.println(sum[0]);
    }
}
