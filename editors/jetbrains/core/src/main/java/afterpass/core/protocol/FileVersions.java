package afterpass.core.protocol;

/** One file of a patch. A version is null if the file is absent, or is no text. */
public record FileVersions(String file, String before, String after) {}
