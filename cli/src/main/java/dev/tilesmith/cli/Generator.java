package dev.tilesmith.cli;

import dev.tilesmith.codegen.Target;
import dev.tilesmith.plan.InputException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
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
  }

  void generate(Request request);
}
