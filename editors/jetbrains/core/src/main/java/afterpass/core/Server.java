package afterpass.core;

import afterpass.core.protocol.FileVersions;
import afterpass.core.protocol.Inspection;
import com.google.gson.JsonElement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.eclipse.lsp4j.WorkspaceEdit;
import org.eclipse.lsp4j.jsonrpc.services.JsonRequest;
import org.eclipse.lsp4j.services.LanguageServer;

/** The server's methods. */
interface Server extends LanguageServer {
    @JsonRequest("afterpass/submitDiagnostics")
    CompletableFuture<JsonElement> submitDiagnostics(Submission submission);

    /** The IDE's results for a file that holds {@code content}. */
    record Submission(Map<String, String> caller, String file, String content, List<Inspection> diagnostics) {}

    /** The argument of {@code afterpass.act}. */
    record Act(String token, String text, List<String> paths, Map<String, Object> settings, String selectedRun) {}

    /** Its result. */
    record Acted(List<FileVersions> diff, WorkspaceEdit edit) {}
}
