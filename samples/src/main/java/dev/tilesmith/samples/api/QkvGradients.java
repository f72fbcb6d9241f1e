package dev.tilesmith.samples.api;

import dev.tilesmith.runtime.DeviceTensor;

/** The gradients of an operator that has queries, keys and values. */
public abstract class QkvGradients extends Gradients {
    protected QkvGradients(Results results) {
        super(results);
    }

    public DeviceTensor dq() {
        return of("q");
    }

    public DeviceTensor dk() {
        return of("k");
    }

    public DeviceTensor dv() {
        return of("v");
    }
}
