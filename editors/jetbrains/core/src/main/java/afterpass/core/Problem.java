package afterpass.core;

import java.util.List;

/** A finding in a text, by offsets, with its fix and its dismissal. */
public record Problem(int start, int end, Message.Level level, boolean isDeadCode, String text, List<Offer> offers) {
    /** Starts every text, and so tells Afterpass's highlights from the IDE's own. */
    static final String PREFIX = "Afterpass: ";

    public String firstLine() {
        return text.lines().findFirst().orElse("");
    }
}
