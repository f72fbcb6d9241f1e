package dev.tilesmith.autotune;

/**
 * Where a winner was measured. It is valid nowhere else.
 *
 * @param gpu the model's name, such as "NVIDIA H100 80GB HBM3"
 * @param nvrtc the compiler's version, such as "12.9"
 */
public record Platform(String gpu, String nvrtc) {
    @Override
    public String toString() {
        return gpu + " with NVRTC " + nvrtc;
    }
}
