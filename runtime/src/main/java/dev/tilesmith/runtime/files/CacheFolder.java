package dev.tilesmith.runtime.files;

import java.nio.file.Path;

/** Finds the folder that holds tuned configurations and cubins. */
public final class CacheFolder {
  private CacheFolder() {}

  /** {@code TILESMITH_CACHE} if it is set, else {@code tilesmith} in the XDG cache folder. */
  public static Path standard() {
    String chosen = System.getenv("TILESMITH_CACHE");
    if (chosen != null && !chosen.isBlank()) {
      return Path.of(chosen);
    }
    String xdg = System.getenv("XDG_CACHE_HOME");
    return xdg != null && Path.of(xdg).isAbsolute()
        ? Path.of(xdg, "tilesmith")
        : Path.of(System.getProperty("user.home"), ".cache", "tilesmith");
  }
}
