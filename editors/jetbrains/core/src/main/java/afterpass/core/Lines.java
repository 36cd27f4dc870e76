package afterpass.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.eclipse.lsp4j.Position;
import org.eclipse.lsp4j.Range;

/** Converts between offsets in a text and LSP's positions. Both count UTF-16 units. */
final class Lines {
    private final String text;
    private final List<Integer> starts = new ArrayList<>(List.of(0));

    Lines(String text) {
        this.text = text;
        for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) {
            starts.add(end + 1);
        }
    }

    /** A position beyond its line, or beyond the text, is at the end of it. */
    int offset(Position position) {
        int line = position.getLine();
        if (line >= starts.size()) {
            return text.length();
        }
        int end = line + 1 < starts.size() ? starts.get(line + 1) - 1 : text.length();
        return starts.get(line) + Math.min(position.getCharacter(), end - starts.get(line));
    }

    Position position(int offset) {
        int found = Collections.binarySearch(starts, within(offset));
        int line = found >= 0 ? found : -found - 2;
        return new Position(line, within(offset) - starts.get(line));
    }

    /** As Afterpass's own methods count: from 1, in code points. */
    int column(int offset) {
        return text.codePointCount(starts.get(position(offset).getLine()), within(offset)) + 1;
    }

    Range range(int start, int end) {
        return new Range(position(start), position(end));
    }

    private int within(int offset) {
        return Math.min(offset, text.length());
    }
}
