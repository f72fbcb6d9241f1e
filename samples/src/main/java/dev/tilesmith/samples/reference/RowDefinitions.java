package dev.tilesmith.samples.reference;

import static dev.tilesmith.samples.reference.Algebra.plus;
import static dev.tilesmith.samples.reference.Algebra.scaled;
import static dev.tilesmith.samples.reference.Algebra.softmax;
import static dev.tilesmith.samples.reference.Algebra.times;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;

/** The teaching operators that have gradients, one row at a time. */
public final class RowDefinitions {
    private RowDefinitions() {}

    public static Map<String, Array> rmsNorm(Arguments arguments) {
        Array x = arguments.get("x"), w = arguments.get("w");
        Array y = Array.zeros(x.shape()), dx = Array.zeros(x.shape()), dw = Array.zeros(w.shape());
        int width = x.size(1);
        for (int row = 0; row < x.size(0); row++) {
            double[] values = x.run(row, width);
            double square = mean(times(values, values)) + arguments.scalar("eps", 1e-6);
            double scale = 1 / Math.sqrt(square);
            y.add(row, scaled(scale, times(values, w.values())));
            if (arguments.has("dy")) {
                double[] dy = arguments.get("dy").run(row, width), weighted = times(dy, w.values());
                double throughScale = -mean(times(weighted, values)) / square;
                dx.add(row, scaled(scale, plus(weighted, scaled(throughScale, values))));
                dw.add(0, scaled(scale, times(dy, values)));
            }
        }
        return arguments.has("dy") ? Map.of("y", y, "dx", dx, "dw", dw) : Map.of("y", y);
    }

    public static Map<String, Array> crossEntropy(Arguments arguments) {
        Array logits = arguments.get("logits"), dlogits = Array.zeros(logits.shape());
        int rows = logits.size(0), classes = logits.size(1);
        Array loss = Array.zeros(rows), prediction = Array.zeros(rows);
        for (int row = 0; row < rows; row++) {
            double[] scores = logits.run(row, classes), chances = softmax(scores);
            int best = IntStream.range(0, classes).reduce(0, (a, b) -> scores[b] > scores[a] ? b : a);
            prediction.values()[row] = best;
            double label = arguments.get("labels").values()[row];
            if (label >= 0 && label < classes) {
                loss.values()[row] = scores[best] - scores[(int) label] - Math.log(chances[best]);
                chances[(int) label] -= 1;
                if (arguments.has("dloss")) {
                    dlogits.add(row, scaled(arguments.get("dloss").values()[row], chances));
                }
            }
        }
        return arguments.has("dloss")
                ? Map.of("loss", loss, "prediction", prediction, "dlogits", dlogits)
                : Map.of("loss", loss, "prediction", prediction);
    }

    private static double mean(double[] values) {
        return Arrays.stream(values).sum() / values.length;
    }
}
