package dev.tilesmith.autotune;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** A file of winners cannot be read or written. The message is one line with file and cause. */
public sealed class CacheException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CacheException(String message) {
        super(message.replaceAll("\\p{Cntrl}", " "));
    }

    static CacheException cannot(String verb, Object file, IOException cause) {
        String reason = switch (cause) {
            case NoSuchFileException _ -> "no such file";
            case AccessDeniedException _ -> "permission denied";
            case FileAlreadyExistsException e -> e.getFile() + " is not a folder";
            case FileSystemException e when e.getReason() != null -> e.getReason();
            default -> TuningException.summary(cause);
        };
        var exception = new CacheException("cannot " + verb + " " + file + ": " + reason);
        exception.initCause(cause);
        return exception;
    }

    /** The content is wrong, so unlike after other failures the file is of use to no release. */
    static final class Damaged extends CacheException {
        private static final long serialVersionUID = 1;

        Damaged(String source, int line, String problem) {
            super(source + ", line " + line + ": " + problem);
        }
    }
}
