package dev.tilesmith.runtime;

import dev.tilesmith.codegen.Compiler;
import dev.tilesmith.codegen.Target;
import dev.tilesmith.ir.Statement;
import dev.tilesmith.ir.TensorRef;
import dev.tilesmith.plan.Addressing;
import dev.tilesmith.plan.Launch;
import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarFile;
import java.util.stream.Collectors;

/** Text that settles a launch's CUDA source, at a fraction of the cost of making that source. */
final class Recipes {
    /** Tells one build of the compiler from another. Unknown unless it was loaded from jars. */
    static final Optional<String> COMPILER =
            checksums(Compiler.class).flatMap(codegen -> checksums(Launch.class).map(ir -> codegen + ir));

    private Recipes() {}

    /** All that one build of the compiler takes. The arguments follow from the tile IR. */
    static String of(Launch launch, Map<String, Addressing> addressing, Target target) {
        StringBuilder text = new StringBuilder(launch.kernel().toString());
        text.append(target.architecture()).append(' ').append(target.sharedBytes());
        for (TensorRef tensor : launch.tensors()) {
            text.append('\n').append(tensor).append(addressing.get(tensor.name()));
        }
        for (Statement statement : Statement.flatten(launch.kernel().body())) {
            text.append(' ').append(statement.at());
        }
        return text.toString();
    }

    /** A jar's directory has the checksum of each class, so none has to be read. */
    private static Optional<String> checksums(Class<?> member) {
        URL url = member.getResource(member.getSimpleName() + ".class");
        try {
            if (url != null && url.openConnection() instanceof JarURLConnection connection) {
                connection.setUseCaches(false);
                try (JarFile jar = connection.getJarFile()) {
                    return Optional.of(jar.stream()
                            .filter(entry -> entry.getName().startsWith("dev/tilesmith/"))
                            .map(entry -> Long.toHexString(entry.getCrc()))
                            .collect(Collectors.joining(" ")));
                }
            }
        } catch (IOException e) {
            // Kernels are then found by their source.
        }
        return Optional.empty();
    }
}
