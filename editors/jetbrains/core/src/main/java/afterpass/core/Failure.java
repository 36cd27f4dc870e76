package afterpass.core;

import com.google.gson.JsonObject;
import java.util.Optional;
import org.eclipse.lsp4j.jsonrpc.ResponseErrorException;

/** What went wrong and, on the next line, what to do about it. */
public final class Failure extends Exception {
    Failure(String cause, String remedy) {
        super(sentence(cause) + "\n" + remedy);
    }

    /** The server's own words, if it refused a request. */
    static Optional<Failure> refusal(Throwable error) {
        if (!(error instanceof ResponseErrorException refused)) {
            return Optional.empty();
        }
        if (refused.getResponseError().getData() instanceof JsonObject data
                && data.has("cause")
                && data.has("remedy")) {
            return Optional.of(new Failure(
                    data.get("cause").getAsString(), data.get("remedy").getAsString()));
        }
        return Optional.of(
                new Failure(refused.getMessage(), "Try again. If it stays, update Afterpass and this plugin."));
    }

    static Failure notConnected() {
        return new Failure("Afterpass is not connected", "Its tool window says why.");
    }

    /** A cause may start with a file's name, whose case must stay. */
    private static String sentence(String cause) {
        String text = cause.strip();
        if (text.matches("(?s)(the|a|an|this|that|no|there) .*")) {
            text = Character.toUpperCase(text.charAt(0)) + text.substring(1);
        }
        return text.endsWith(".") ? text : text + ".";
    }
}
