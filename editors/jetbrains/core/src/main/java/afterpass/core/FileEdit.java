package afterpass.core;

import java.nio.file.Path;
import java.util.List;

/** Replacements in one file, the last first, so that each offset holds when its turn comes. */
public record FileEdit(Path file, List<Replacement> replacements) {

    /** New text for the characters from start up to end. */
    public record Replacement(int start, int end, String text) {}
}
