package dev.tilesmith.plan;

import java.util.Map;
import java.util.Objects;

/** A whole number that follows from a call's dimensions. */
public sealed interface Expr {
    record Constant(long value) implements Expr {
        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    record Dimension(String name) implements Expr {
        @Override
        public String toString() {
            return name;
        }
    }

    record Binary(Operator operator, Expr left, Expr right) implements Expr {
        @Override
        public String toString() {
            return operator.pattern.replace("{}", left + operator.separator + right);
        }
    }

    /** Division by zero gives zero, so that an empty problem has an empty grid. */
    enum Operator {
        ADD("({})", " + "),
        MULTIPLY("({})", " * "),
        DIVIDE("({})", " / "),
        CEIL_DIVIDE("ceil({})", " / "),
        MIN("min({})", ", "),
        MAX("max({})", ", ");

        private final String pattern;
        private final String separator;

        Operator(String pattern, String separator) {
            this.pattern = pattern;
            this.separator = separator;
        }

        long apply(long a, long b) {
            return switch (this) {
                case ADD -> Math.addExact(a, b);
                case MULTIPLY -> Math.multiplyExact(a, b);
                case DIVIDE -> b == 0 ? 0 : a / b;
                case CEIL_DIVIDE -> b == 0 ? 0 : Math.ceilDiv(a, b);
                case MIN -> Math.min(a, b);
                case MAX -> Math.max(a, b);
            };
        }
    }

    /** Joins two expressions, folding constants. */
    static Expr of(Operator operator, Expr left, Expr right) {
        if (left instanceof Constant(long a) && right instanceof Constant(long b)) {
            return new Constant(operator.apply(a, b));
        }
        if (operator == Operator.MULTIPLY && left.equals(new Constant(1))) {
            return right;
        }
        return new Binary(operator, left, right);
    }

    /** The value, given every dimension that it names. */
    default long evaluate(Map<String, Long> dimensions) {
        return switch (this) {
            case Constant(long value) -> value;
            case Dimension(String name) -> Objects.requireNonNull(dimensions.get(name), name);
            case Binary(Operator operator, Expr left, Expr right) ->
                operator.apply(left.evaluate(dimensions), right.evaluate(dimensions));
        };
    }

    /** This expression with the given dimensions replaced by their values. */
    default Expr substitute(Map<String, Long> dimensions) {
        return switch (this) {
            case Dimension(String name) when dimensions.containsKey(name) -> new Constant(evaluate(dimensions));
            case Binary(Operator operator, Expr left, Expr right) ->
                of(operator, left.substitute(dimensions), right.substitute(dimensions));
            case Constant _, Dimension _ -> this;
        };
    }
}
