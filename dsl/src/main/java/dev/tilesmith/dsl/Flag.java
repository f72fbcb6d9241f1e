package dev.tilesmith.dsl;

/** A compile-time switch. */
public final class Flag {
    private final String name;

    Flag(String name) {
        this.name = name;
    }

    public boolean isSet() {
        return PlanBuilder.current().specialization().options().contains(name);
    }
}
