package afterpass.core;

import afterpass.core.protocol.Action;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.eclipse.lsp4j.CodeAction;
import org.eclipse.lsp4j.CodeActionContext;
import org.eclipse.lsp4j.CodeActionParams;
import org.eclipse.lsp4j.Diagnostic;
import org.eclipse.lsp4j.DiagnosticSeverity;
import org.eclipse.lsp4j.DiagnosticTag;
import org.eclipse.lsp4j.Range;
import org.eclipse.lsp4j.jsonrpc.messages.Either;

/** What is shown and offered in a text: findings, their fixes, and the actions on a selection. */
final class CodeActions {
    private static final int OFFER_SECONDS = 10;

    private final Link link;
    private final Threads threads;
    private final Performer performer;

    CodeActions(Link link, Threads threads, Performer performer) {
        this.link = link;
        this.threads = threads;
        this.performer = performer;
    }

    List<Problem> problems(Path worktree, Path file, String text) throws InterruptedException {
        link.documents().synchronize();
        List<Diagnostic> diagnostics = link.diagnostics().await(file, text, link.documents());
        if (diagnostics.isEmpty()) {
            return List.of();
        }
        Lines lines = new Lines(text);
        List<CodeAction> fixes = fixes(file, lines.range(0, text.length()));
        List<Problem> problems = new ArrayList<>();
        for (Diagnostic diagnostic : diagnostics) {
            List<Offer> offers = fixes.stream()
                    .filter(it -> it.getDiagnostics() != null
                            && it.getDiagnostics().stream()
                                    .anyMatch(own -> Objects.equals(own.getData(), diagnostic.getData())))
                    .map(it -> offer(worktree, it))
                    .toList();
            problems.add(new Problem(
                    lines.offset(diagnostic.getRange().getStart()),
                    lines.offset(diagnostic.getRange().getEnd()),
                    level(diagnostic.getSeverity()),
                    diagnostic.getTags() != null && diagnostic.getTags().contains(DiagnosticTag.Unnecessary),
                    Problem.PREFIX + diagnostic.getMessage().getLeft(),
                    offers));
        }
        return problems;
    }

    void takeOnSelection(Path worktree, Path file, Range selection, String kind) throws Failure {
        link.documents().synchronize();
        Action action = request(file, selection, "refactor.rewrite.afterpass").stream()
                .flatMap(it -> action(it).stream())
                .filter(it -> it.kind().equals(kind))
                .findFirst()
                .orElseThrow(() -> new Failure(
                        "Afterpass does not offer that for this selection",
                        "Select lines of a file in the repository, in a project that you trust."));
        performer.perform(worktree, action);
    }

    private List<CodeAction> fixes(Path file, Range range) {
        try {
            return request(file, range, "quickfix");
        } catch (Failure textChangedOrConnectionLost) {
            // Either has the file drawn again, and the findings are worth showing meanwhile.
            return List.of();
        }
    }

    private List<CodeAction> request(Path file, Range range, String kind) throws Failure {
        CodeActionContext context = new CodeActionContext(List.of(), List.of(kind));
        var reply = link.connection()
                .server()
                .getTextDocumentService()
                .codeAction(new CodeActionParams(Documents.identifier(file), range, context));
        return link.connection().await(reply.orTimeout(OFFER_SECONDS, TimeUnit.SECONDS)).stream()
                .filter(Either::isRight)
                .map(Either::getRight)
                .toList();
    }

    private Offer offer(Path worktree, CodeAction offered) {
        // The prefix also keeps a title that quotes code from being read as HTML.
        String title = offered.getTitle().startsWith(Problem.PREFIX)
                ? offered.getTitle()
                : Problem.PREFIX + offered.getTitle();
        return new Offer(
                title,
                () -> threads.inBackground(() -> {
                    if (offered.getEdit() != null) {
                        performer.apply(title, offered.getEdit(), link);
                    }
                    Optional<Action> action = action(offered);
                    if (action.isPresent()) {
                        performer.perform(worktree, action.get());
                    }
                }));
    }

    private Optional<Action> action(CodeAction offered) {
        return Optional.ofNullable(offered.getCommand())
                .filter(it -> "afterpass.perform".equals(it.getCommand()))
                .map(it -> link.connection().read(it.getArguments().get(0), Action.class));
    }

    private static Message.Level level(DiagnosticSeverity severity) {
        if (severity == DiagnosticSeverity.Error) {
            return Message.Level.ERROR;
        }
        return severity == DiagnosticSeverity.Warning ? Message.Level.WARNING : Message.Level.INFORMATION;
    }
}
