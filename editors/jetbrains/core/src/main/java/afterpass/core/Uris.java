package afterpass.core;

import java.net.URI;
import java.nio.file.Path;

/** Converts between paths and file URIs. Compare paths: two programs escape a URI differently. */
final class Uris {
    /** What the URL standard leaves unescaped in a path, and {@link URI} refuses. */
    private static final String UNESCAPED = "[]|^\\";

    private Uris() {}

    static String of(Path path) {
        return path.toUri().toASCIIString();
    }

    static Path path(String uri) {
        String escaped = uri;
        for (char refused : UNESCAPED.toCharArray()) {
            escaped = escaped.replace(String.valueOf(refused), "%" + Integer.toHexString(refused));
        }
        return Path.of(URI.create(escaped));
    }
}
