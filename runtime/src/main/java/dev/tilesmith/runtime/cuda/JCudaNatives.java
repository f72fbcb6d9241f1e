package dev.tilesmith.runtime.cuda;

import dev.tilesmith.runtime.DeviceException;
import dev.tilesmith.runtime.files.AtomicFile;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import jcuda.JCudaVersion;
import jcuda.LibUtils;

/** Loads JCuda's JNI libraries. */
final class JCudaNatives {
    private JCudaNatives() {}

    /** Loads the library behind {@code binding}; JCuda's nested traces become one line. */
    static void load(Class<?> binding, String remedy) {
        unpack(binding.getSimpleName());
        try {
            MethodHandles.lookup().ensureInitialized(binding);
        } catch (LinkageError | IllegalAccessException e) {
            throw new DeviceException(
                    "cannot load JCuda's library for %s: %s, and see that java.io.tmpdir allows execution"
                            .formatted(binding.getSimpleName(), remedy),
                    e);
        }
    }

    /**
     * Puts a library where JCuda looks for it. JCuda unpacks in place and trusts any file that it finds, so a process
     * that starts beside another would load half a library and crash.
     */
    private static void unpack(String baseName) {
        String name = System.mapLibraryName(LibUtils.createPlatformLibraryName(baseName + "-" + JCudaVersion.get()));
        Path file = Path.of(System.getProperty("java.io.tmpdir"), name);
        try (InputStream packed = LibUtils.class.getResourceAsStream("/lib/" + name)) {
            if (packed == null) {
                throw new DeviceException(
                        name + " is missing: put org.jcuda:jcuda-natives for this platform on the class path");
            }
            byte[] library = packed.readAllBytes();
            if (!Files.exists(file) || !Arrays.equals(library, Files.readAllBytes(file))) {
                AtomicFile.write(file, sink -> sink.write(ByteBuffer.wrap(library)));
            }
        } catch (IOException e) {
            throw new DeviceException(
                    "cannot unpack " + file + ": set java.io.tmpdir to a folder that you can write to", e);
        }
    }
}
