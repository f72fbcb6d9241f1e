package dev.tilesmith.runtime.cuda;

import dev.tilesmith.autotune.TuningCache;
import dev.tilesmith.runtime.DeviceException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jcuda.nvrtc.JNvrtc;
import org.jspecify.annotations.Nullable;

/**
 * Finds and loads NVRTC 12, the major version that JCuda links to: from a folder that the user names, else from the
 * class path, else from the system's library path.
 */
final class NvrtcLibrary {
    static final String COMPILER = "libnvrtc.so.12";
    static final String BUILTINS = "libnvrtc-builtins.so.";
    private static final Pattern BUILTINS_FILE = Pattern.compile(Pattern.quote(BUILTINS) + "12\\.\\d+");
    private static final String REMEDY =
            "set TILESMITH_NVRTC to a folder that holds %s and %s12.*, or leave it unset and depend on tilesmith-nvrtc"
                    .formatted(COMPILER, BUILTINS);

    private static boolean loaded;
    private static @Nullable String version;
    private static @Nullable Path unpacked;

    private NvrtcLibrary() {}

    static synchronized Optional<Path> folder() {
        if (unpacked == null && namedFolder().isEmpty()) {
            unpacked = packed().map(packed -> packed.unpack(TuningCache.defaultFolder()))
                    .orElse(null);
        }
        return namedFolder().or(() -> Optional.ofNullable(unpacked));
    }

    private static Optional<PackedNvrtc> packed() {
        return PackedNvrtc.find(NvrtcLibrary.class.getClassLoader());
    }

    private static Optional<Path> namedFolder() {
        return Stream.of(System.getenv("TILESMITH_NVRTC"), System.getProperty("tilesmith.nvrtc"))
                .filter(setting -> setting != null && !setting.isBlank())
                .findFirst()
                .map(setting -> Path.of(setting).toAbsolutePath());
    }

    /** Files give the version, which spares a warm process 100 MB of library. */
    static synchronized String version() {
        if (version == null) {
            version = namedFolder()
                    .map(NvrtcLibrary::versionIn)
                    .or(() -> packed().map(PackedNvrtc::version))
                    .orElseGet(NvrtcLibrary::reportedVersion);
        }
        return version;
    }

    static String versionIn(Path folder) {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(BUILTINS_FILE.asMatchPredicate())
                    .map(name -> name.substring(BUILTINS.length()))
                    .max(Comparator.comparingInt(NvrtcLibrary::minor))
                    .orElseThrow(() -> new DeviceException("no NVRTC in " + folder + ": " + REMEDY));
        } catch (IOException e) {
            throw new DeviceException("cannot read the NVRTC folder " + folder + ": " + REMEDY, e);
        }
    }

    static int minor(String version) {
        return Integer.parseInt(version.substring(version.indexOf('.') + 1));
    }

    private static String reportedVersion() {
        load();
        int[] major = {0};
        int[] minor = {0};
        JNvrtc.nvrtcVersion(major, minor);
        return major[0] + "." + minor[0];
    }

    /** NVRTC and JCuda ask for these libraries by name, and so get the ones already loaded. */
    static synchronized void load() {
        if (loaded) {
            return;
        }
        Optional<Path> folder = folder();
        folder.ifPresent(path -> open(path.resolve(BUILTINS + version()).toString()));
        open(folder.map(path -> path.resolve(COMPILER).toString()).orElse(COMPILER));
        JCudaNatives.load(JNvrtc.class, REMEDY);
        loaded = true;
    }

    @SuppressWarnings("restricted")
    private static void open(String library) {
        try {
            SymbolLookup.libraryLookup(library, Arena.global());
        } catch (IllegalArgumentException e) {
            throw new DeviceException("cannot load " + library + ": " + REMEDY, e);
        }
    }
}
