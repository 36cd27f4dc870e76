package afterpass.core;

import afterpass.core.protocol.Inspection;
import afterpass.core.protocol.Sidebar;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sends the IDE's own results for the changed files. */
final class Inspections {
    private final Ide ide;
    private final Connection connection;
    private final Map<Path, Server.Submission> sent = new HashMap<>();

    Inspections(Ide ide, Connection connection) {
        this.ide = ide;
        this.connection = connection;
    }

    /** Skips what the server already has, unless {@code again}. */
    synchronized void submit(Path worktree, Sidebar sidebar, boolean again) throws Failure {
        for (String uri : sidebar.changed()) {
            Path file = Uris.path(uri);
            Server.Submission submission = ide.inspected(file)
                    .filter(it -> it.text().length() <= Documents.LONGEST)
                    .map(it -> submission(worktree, file, it))
                    .orElse(null);
            if (submission != null && (again || !submission.equals(sent.get(file)))) {
                connection.await(connection.server().submitDiagnostics(submission));
                sent.put(file, submission);
            }
        }
    }

    private static Server.Submission submission(Path worktree, Path file, Inspected inspected) {
        Lines lines = new Lines(inspected.text());
        List<Inspection> results = inspected.highlights().stream()
                .filter(it -> it.message() != null
                        && !it.message().isBlank()
                        && !it.message().startsWith(Problem.PREFIX))
                .map(it -> new Inspection(
                        lines.position(it.start()).getLine() + 1,
                        lines.column(it.start()),
                        lines.position(it.end()).getLine() + 1,
                        lines.column(it.end()),
                        it.severity(),
                        it.message(),
                        "JetBrains",
                        it.inspection()))
                .distinct()
                .toList();
        return new Server.Submission(
                Map.of("cwd", worktree.toString()), worktree.relativize(file).toString(), inspected.text(), results);
    }
}
