package afterpass.core;

import java.util.List;

/** The IDE's highlights, with the text that their offsets are in. */
public record Inspected(String text, List<Highlight> highlights) {

    /** The severity is error, warning or information. The inspection's id may be null. */
    public record Highlight(int start, int end, String severity, String message, String inspection) {}
}
