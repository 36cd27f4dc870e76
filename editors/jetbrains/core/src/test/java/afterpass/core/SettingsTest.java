package afterpass.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SettingsTest {
    @Test
    void leavesOutWhatIsUnset() throws Failure {
        assertEquals(Map.of(), Settings.read(name -> null).forSession());
        Settings some = new Settings(Map.of(Settings.Key.COST, " .5", Settings.Key.RUNS, "unit, end to end,"));
        assertEquals(
                Map.of("budget", Map.of("costUsd", 0.5), "runs", List.of("unit", "end to end")), some.forSession());
    }

    @Test
    void survivesBeingStored() {
        Settings settings = new Settings(Map.of(Settings.Key.NO_MODEL, "true", Settings.Key.TOKENS, "9"));
        Map<String, String> store = new HashMap<>(Map.of("afterpass.attempts", "3"));
        settings.write(store::put);
        assertEquals(settings, Settings.read(store::get));
    }

    @Test
    void refusesWhatCannotBeUsed() {
        for (String typed : List.of("0", "-1", "1.5", "many", "99999999999")) {
            Failure failure = assertThrows(Failure.class, new Settings(Map.of(Settings.Key.TOKENS, typed))::validate);
            assertTrue(failure.getMessage().startsWith("Tokens cannot be “" + typed));
        }
        assertThrows(Failure.class, new Settings(Map.of(Settings.Key.COST, "NaN"))::validate);
        assertThrows(Failure.class, new Settings(Map.of(Settings.Key.BINARY, "bin/afterpass"))::validate);
    }
}
