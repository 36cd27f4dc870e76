package afterpass.core;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.eclipse.lsp4j.ClientCapabilities;
import org.eclipse.lsp4j.ClientInfo;
import org.eclipse.lsp4j.InitializeParams;
import org.eclipse.lsp4j.InitializeResult;
import org.eclipse.lsp4j.InitializedParams;
import org.eclipse.lsp4j.WorkspaceClientCapabilities;
import org.eclipse.lsp4j.WorkspaceEditCapabilities;
import org.eclipse.lsp4j.WorkspaceFolder;
import org.eclipse.lsp4j.jsonrpc.Launcher;
import org.eclipse.lsp4j.jsonrpc.json.MessageJsonHandler;

/** One run of {@code afterpass lsp}. */
final class Connection implements AutoCloseable {
    static final int PROTOCOL_VERSION = 1;
    private static final int START_SECONDS = 60;
    private static final int EXIT_SECONDS = 2;

    private final Process process;
    private final Server server;
    private final Gson gson;
    private final CompletableFuture<Void> ended;
    private final CompletableFuture<String> lastWords;

    Connection(Path binary, Path folder, Map<String, String> environment, News news, ExecutorService threads)
            throws Failure {
        ProcessBuilder builder = new ProcessBuilder(binary.toString(), "lsp").directory(folder.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        try {
            process = builder.start();
        } catch (IOException error) {
            throw new Failure(error.getMessage(), "Check the binary in Settings | Tools | Afterpass.");
        }
        Launcher<Server> launcher = new Launcher.Builder<Server>()
                .setLocalService(news)
                .setRemoteInterface(Server.class)
                // The plugin's loader, which has this LSP4J. The thread's may have the IDE's.
                .setClassLoader(Server.class.getClassLoader())
                .setInput(process.getInputStream())
                .setOutput(process.getOutputStream())
                .setExecutorService(threads)
                .create();
        server = launcher.getRemoteProxy();
        gson = new MessageJsonHandler(Map.of()).getGson();
        lastWords = CompletableFuture.supplyAsync(this::readErrors, threads);
        Future<Void> listening = launcher.startListening();
        // Not the process's exit, which can overtake its last reply.
        ended = CompletableFuture.runAsync(() -> outlast(listening), threads);
    }

    void initialize(List<WorkspaceFolder> folders, boolean isTrusted, int version) throws Failure {
        WorkspaceEditCapabilities edits = new WorkspaceEditCapabilities();
        edits.setDocumentChanges(true);
        WorkspaceClientCapabilities workspace = new WorkspaceClientCapabilities();
        workspace.setWorkspaceEdit(edits);
        workspace.setWorkspaceFolders(true);
        InitializeParams params = new InitializeParams();
        params.setClientInfo(new ClientInfo("afterpass-jetbrains"));
        params.setCapabilities(new ClientCapabilities(workspace, null, null));
        params.setWorkspaceFolders(folders);
        params.setInitializationOptions(Map.of("protocolVersion", version, "sidebar", true, "trusted", isTrusted));

        InitializeResult result = await(server.initialize(params).orTimeout(START_SECONDS, TimeUnit.SECONDS));
        Experimental offered = read(result.getCapabilities().getExperimental(), Experimental.class);
        if (offered == null || !new Abilities(version, true).equals(offered.afterpass())) {
            throw new Failure(
                    "This afterpass program does not speak the plugin's protocol (version " + version
                            + ", with a sidebar)",
                    "Update the older of the two.");
        }
        server.initialized(new InitializedParams());
    }

    Server server() {
        return server;
    }

    CompletableFuture<Void> ended() {
        return ended;
    }

    /** LSP4J leaves a request open for ever when the other side has gone. */
    <T> T await(CompletableFuture<T> reply) throws Failure {
        CompletableFuture<Void> gone = ended.copy();
        try {
            CompletableFuture.anyOf(reply, gone).get();
            if (reply.isDone()) {
                return reply.get();
            }
        } catch (ExecutionException error) {
            if (error.getCause() instanceof TimeoutException) {
                throw new Failure(
                        "Afterpass does not answer", "Run `afterpass daemon stop` in the project, and try again.");
            }
            throw Failure.refusal(error.getCause()).orElseGet(this::stopped);
        } catch (InterruptedException cancelled) {
            reply.cancel(true);
            Thread.currentThread().interrupt();
            throw new CancellationException();
        } finally {
            gone.cancel(false);
        }
        throw stopped();
    }

    /** Gives a type to what LSP leaves open. */
    <T> T read(Object value, Class<T> type) {
        return gson.fromJson(gson.toJsonTree(value), type);
    }

    /** Closing its input would wait for a write that is stuck. Sessions go on in the daemon. */
    @Override
    public void close() {
        process.toHandle().destroy();
        process.onExit()
                .completeOnTimeout(process, EXIT_SECONDS, TimeUnit.SECONDS)
                .thenRun(process.toHandle()::destroyForcibly);
    }

    private Failure stopped() {
        String said = lastWords
                .copy()
                .completeOnTimeout("", EXIT_SECONDS, TimeUnit.SECONDS)
                .join();
        return new Failure(
                "Afterpass has stopped" + (said.isEmpty() ? "" : ": " + said),
                "Run `afterpass daemon start` in the project to see why, and check that the binary is up to date.");
    }

    /** Reads to the end, or a full pipe would stop the server. Keeps the last error, or else the last line. */
    private String readErrors() {
        try (BufferedReader errors = process.errorReader(StandardCharsets.UTF_8)) {
            return errors.lines()
                    .filter(line -> !line.isBlank())
                    .reduce("", (kept, line) -> kept.startsWith("error") && !line.startsWith("error") ? kept : line)
                    .replaceFirst("^error: ", "");
        } catch (IOException | UncheckedIOException closed) {
            return "";
        }
    }

    private static void outlast(Future<Void> listening) {
        try {
            listening.get();
        } catch (ExecutionException error) {
            System.getLogger("afterpass").log(System.Logger.Level.WARNING, "The connection broke", error);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private record Experimental(Abilities afterpass) {}

    private record Abilities(int protocolVersion, boolean sidebar) {}
}
