package afterpass.core;

/** A file's text in the IDE. The text must not change afterwards. */
public record Buffer(CharSequence text, boolean isSaved) {}
