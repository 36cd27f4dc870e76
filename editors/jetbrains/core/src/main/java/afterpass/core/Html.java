package afterpass.core;

/** Swing and the IDE read tooltips and notifications as HTML. */
public final class Html {
    private Html() {}

    /** HTML that shows exactly the text. */
    public static String of(String text) {
        String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
        return "<html>" + escaped.replace("\n", "<br>") + "</html>";
    }
}
