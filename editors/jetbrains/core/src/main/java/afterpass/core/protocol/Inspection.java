package afterpass.core.protocol;

/** One of the IDE's own results. Lines and columns count from 1, in characters. */
public record Inspection(
        int line,
        int column,
        int endLine,
        int endColumn,
        String severity,
        String message,
        String source,
        String code) {}
