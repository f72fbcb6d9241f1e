package example;

import dev.tilesmith.runtime.cuda.Cubin;
import dev.tilesmith.runtime.cuda.Nvrtc;

/** Shows, on a machine without a GPU, that NVRTC has come with the dependencies and works. */
final class CompilerCheck {
    void main() {
        Cubin cubin = Nvrtc.compile("extern \"C\" __global__ void nothing() {}", "sm_90a");
        System.out.printf(
                "NVRTC %s in %s compiled a cubin of %d bytes%n",
                Nvrtc.version(), Nvrtc.folder().orElseThrow(), cubin.image().length);
    }
}
