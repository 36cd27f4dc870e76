package afterpass.core;

import afterpass.core.protocol.Sidebar;
import com.google.gson.JsonElement;
import org.eclipse.lsp4j.MessageParams;
import org.eclipse.lsp4j.PublishDiagnosticsParams;
import org.eclipse.lsp4j.jsonrpc.services.JsonNotification;

/** The server's notifications. They come on the thread that reads it, which must not wait. */
interface News {
    @JsonNotification("afterpass/sidebarChanged")
    void sidebarChanged(SidebarChanged changed);

    @JsonNotification("textDocument/publishDiagnostics")
    void publishDiagnostics(PublishDiagnosticsParams published);

    @JsonNotification("window/showMessage")
    void showMessage(MessageParams message);

    // LSP4J would log a warning for each of these, and one comes every second.

    @JsonNotification("afterpass/sessionChanged")
    default void sessionChanged(JsonElement inSidebarToo) {}

    @JsonNotification("afterpass/budgetChanged")
    default void budgetChanged(JsonElement inSidebarToo) {}

    @JsonNotification("window/logMessage")
    default void logMessage(MessageParams message) {
        System.getLogger("afterpass").log(System.Logger.Level.INFO, message.getMessage());
    }

    /** The sidebar is null once the worktree has left the project. */
    record SidebarChanged(String worktree, Sidebar sidebar) {}
}
