package dev.tilesmith.autotune;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A program whose configurations {@code BM=n} play back given timings; the last one repeats. */
class Replay implements Tunable<Integer> {
    static final Platform H100 = new Platform("H100", "12.9");
    static final Signature SIGNATURE = new Signature("kernel-1", "space-1");

    final List<Integer> prepared = Collections.synchronizedList(new ArrayList<>());
    final List<Integer> checked = new ArrayList<>();
    final List<Integer> measured = new ArrayList<>();
    final List<Integer> released = new ArrayList<>();
    private final Map<Integer, double[]> timings = new LinkedHashMap<>();
    private final Map<Integer, Integer> played = new HashMap<>();

    static Map<String, Integer> bm(int n) {
        return Map.of("BM", n);
    }

    static TuningKey key(int d) {
        return new TuningKey("scan", Map.of("D", d), Map.of("x", "bf16"), "long");
    }

    static Winner winner(int d, int bm) {
        return new Winner(key(d), H100, SIGNATURE, bm(bm), 0.25, true);
    }

    Replay with(int bm, double... ms) {
        timings.put(bm, ms);
        return this;
    }

    int samplesOf(int bm) {
        return Collections.frequency(measured, bm);
    }

    @Override
    public List<Map<String, Integer>> configurations() {
        return timings.keySet().stream().map(Replay::bm).toList();
    }

    @Override
    public Signature signature(Map<String, Integer> configuration) {
        return SIGNATURE;
    }

    @Override
    public Integer prepare(Map<String, Integer> configuration) {
        prepared.add(configuration.get("BM"));
        return configuration.get("BM");
    }

    @Override
    public void check(Integer bm) {
        checked.add(bm);
    }

    @Override
    public double measure(Integer bm) {
        measured.add(bm);
        double[] ms = timings.get(bm);
        return ms[Math.min(played.merge(bm, 1, Integer::sum), ms.length) - 1];
    }

    @Override
    public Map<String, Integer> resources(Integer bm) {
        return Map.of("registers", 2 * bm);
    }

    @Override
    public void release(Integer bm) {
        released.add(bm);
    }
}
