package dev.tilesmith.dsl;

import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.Variable;
import java.util.List;

/** A tile that a loop or branch can change. It keeps the type, shape and padding it starts with. */
public final class Var {
    private final Variable variable;
    private final List<Padding> paddings;

    Var(Tile initial) {
        variable = Trace.current().declare(id -> new Variable(id, initial.type()));
        paddings = Padding.union(List.of(initial));
        set(initial);
    }

    public Tile get() {
        Trace.current().checkVisible(variable);
        return Trace.current()
                .define(variable.type(), new Operation.Get(variable))
                .with(paddings);
    }

    public void set(Tile tile) {
        Trace.current().checkVisible(variable);
        if (tile.dtype() != variable.type().element()) {
            throw new TraceException(
                    "this var holds " + variable.type() + ", not " + tile.type() + "; cast with to(...)");
        }
        Tile fitted = Shapes.fit(tile, variable.type().shape());
        if (!paddings.containsAll(Padding.union(List.of(fitted)))) {
            throw new TraceException("this tile has padding that the var lacks;"
                    + " start the var from zeros(spans), or give the padding a value with padded(...)");
        }
        Trace.current().add(new Statement.Assign(variable, fitted.value(), Author.location()));
    }
}
