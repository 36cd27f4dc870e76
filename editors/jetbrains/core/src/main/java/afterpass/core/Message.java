package afterpass.core;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A notification, in plain text. {@code outdated} completes when it no longer holds. */
public record Message(Level level, String text, List<Offer> offers, CompletableFuture<Void> outdated) {

    Message(Level level, String text, List<Offer> offers) {
        this(level, text, offers, new CompletableFuture<>());
    }

    /** How loud it is. */
    public enum Level {
        INFORMATION,
        WARNING,
        ERROR
    }
}
