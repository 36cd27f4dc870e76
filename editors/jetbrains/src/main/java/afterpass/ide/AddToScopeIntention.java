package afterpass.ide;

/** Lets a session edit the selected lines. */
public final class AddToScopeIntention extends SelectionIntention {
    public AddToScopeIntention() {
        super("add-to-scope", "Afterpass: add this selection to the edit scope");
    }
}
