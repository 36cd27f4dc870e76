package afterpass.core.ui;

import afterpass.core.Offer;
import java.awt.BorderLayout;
import java.awt.GridLayout;
import java.util.List;
import javax.swing.ButtonGroup;
import javax.swing.JComponent;
import javax.swing.JPanel;
import javax.swing.JRadioButton;
import javax.swing.JTextArea;
import javax.swing.JTextField;

/** The inside of a dialog: a question and, if it wants a text, answers to choose or to type. */
public final class PromptPanel extends JPanel {
    private static final int COLUMNS = 44;
    private static final int MOST_ROWS = 16;

    private final JTextField answer = new JTextField();

    /** For a confirmation. */
    public PromptPanel(String question) {
        super(new BorderLayout(0, 8));
        JTextArea text = Plain.paragraph(question);
        text.setColumns(COLUMNS);
        text.setRows(Math.min(
                MOST_ROWS,
                question.lines().mapToInt(it -> it.length() / COLUMNS + 1).sum()));
        add(Plain.scrolling(text), BorderLayout.CENTER);
    }

    /** For a text. Choosing an option puts it in the field, where it can be changed. */
    public PromptPanel(String question, List<String> options) {
        this(question);
        JPanel answers = new JPanel(new GridLayout(0, 1, 0, 4));
        ButtonGroup group = new ButtonGroup();
        for (String option : options) {
            JRadioButton choice = Plain.button(new JRadioButton(), new Offer(option, () -> answer.setText(option)));
            group.add(choice);
            answers.add(choice);
        }
        answer.getAccessibleContext().setAccessibleName(question);
        answers.add(answer);
        add(answers, BorderLayout.SOUTH);
    }

    public String answer() {
        return answer.getText();
    }

    public JComponent focusTarget() {
        return answer;
    }
}
