package dev.tilesmith.cli;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.plan.InputException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes what one {@code --target} of {@code generate} stands for. */
interface Generator {
    /** What the command line asks for. {@code folder} is null without {@code --out}. */
    record Request(
            List<Selection.Chosen> cases,
            ConfigOption config,
            Target target,
            @Nullable Path folder,
            PrintWriter out) {
        /** The folder, for a target that cannot be printed instead. */
        Path requireFolder() {
            if (folder == null) {
                throw new InputException("this target writes several files; name a folder with --out");
            }
            return folder;
        }

        /** The case, for a target whose files would collide if there were several. */
        Selection.Chosen onlyCase() {
            if (cases.size() > 1) {
                throw new InputException("--out takes one case, not " + cases.size() + "; pick one with --only");
            }
            return cases.getFirst();
        }

        /** Writes texts under their paths in the folder, and lists them. */
        void write(Map<String, String> files) {
            files.forEach((name, text) -> {
                Path file = requireFolder().resolve(name);
                OutputFiles.createFolder(Objects.requireNonNullElse(file.getParent(), requireFolder()));
                OutputFiles.write(file, text);
                out.println(file);
            });
        }
    }

    void generate(Request request);
}
