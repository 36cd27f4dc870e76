package afterpass.core;

/** A button or a menu entry. Taking it returns at once, so any thread may. */
public record Offer(String title, Runnable take) {}
