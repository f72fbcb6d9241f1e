package dev.tilesmith.runtime.cuda;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Machine code for one architecture, with what the compiler said about it. */
public final class Cubin {
    private final byte[] image;
    private final String log;
    private final boolean fromCache;

    Cubin(byte[] image, String log, boolean fromCache) {
        this.image = image;
        this.log = log;
        this.fromCache = fromCache;
    }

    /** The ELF file. The array is shared: do not change it. */
    public byte[] image() {
        return image;
    }

    /** NVRTC's warnings and the report of ptxas. */
    public String log() {
        return log;
    }

    /** Whether it was read from disk rather than compiled. */
    public boolean isFromCache() {
        return fromCache;
    }

    /** What ptxas reported for a kernel. NVRTC before 12.9 may leave the report out. */
    public Optional<Resources> resources(String kernel) {
        Matcher report = Pattern.compile(
                        "Function properties for "
                                + Pattern.quote(kernel)
                                + "\\s.*?(\\d+) bytes stack frame.*?Used (\\d+) registers",
                        Pattern.DOTALL)
                .matcher(log);
        return report.find()
                ? Optional.of(new Resources(Integer.parseInt(report.group(2)), Integer.parseInt(report.group(1))))
                : Optional.empty();
    }
}
