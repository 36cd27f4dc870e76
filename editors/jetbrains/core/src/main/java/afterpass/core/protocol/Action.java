package afterpass.core.protocol;

import java.util.List;

/** Something that a person can do. Its input and confirmation may be null. */
public record Action(String kind, String title, String token, Input input, String confirmation, boolean saves) {

    /** What to ask for first. */
    public record Input(String kind, String prompt, List<String> options) {}
}
