package dev.tilesmith.dsl;

import dev.tilesmith.ir.DType;
import dev.tilesmith.ir.Operation;
import dev.tilesmith.ir.TileType;

/** An optional floating-point argument. Whether it is given is compiled in; its value is not. */
public final class Scalar {
    private final String name;

    Scalar(String name) {
        this.name = name;
    }

    public boolean isPresent() {
        return PlanBuilder.current().specialization().options().contains(name);
    }

    /** The caller's value, or else the default, as an F32 scalar. */
    public Tile orElse(double fallback) {
        TileType type = TileType.scalar(DType.F32);
        return isPresent() ? Trace.current().define(type, new Operation.Scalar(name)) : Tile.of(type, fallback);
    }
}
