package dev.tilesmith.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Names text by its content, for fingerprints and file names. */
public final class Digest {
    /** The length of a whole digest. */
    public static final int BYTES = 32;

    private Digest() {}

    /** The first {@code bytes} of the text's SHA-256, in hexadecimal. */
    public static String of(String text, int bytes) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
            return HexFormat.of().formatHex(digest, 0, bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every Java runtime has SHA-256", e);
        }
    }
}
