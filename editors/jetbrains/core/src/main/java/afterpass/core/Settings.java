package afterpass.core;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The user's settings, as typed. What is blank is left to Afterpass's own configuration. */
public record Settings(Map<Key, String> values) {
    /** Past this, a count would not fit the protocol's integers. */
    private static final BigDecimal LARGEST = BigDecimal.valueOf(Integer.MAX_VALUE);

    /** Drops what is blank, so that equal settings are equal. */
    public Settings {
        values = values.entrySet().stream()
                .filter(it -> !it.getValue().isBlank())
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, it -> it.getValue().strip()));
    }

    /** From a store of strings, which answers null for a name that it lacks. */
    public static Settings read(Function<String, String> store) {
        return new Settings(Arrays.stream(Key.values())
                .collect(Collectors.toMap(it -> it, it -> Objects.toString(store.apply(it.storedAs()), ""))));
    }

    public void write(BiConsumer<String, String> store) {
        for (Key key : Key.values()) {
            store.accept(key.storedAs(), values.get(key));
        }
    }

    public String get(Key key) {
        return values.getOrDefault(key, "");
    }

    public boolean isOn(Key key) {
        return Boolean.parseBoolean(get(key));
    }

    /** Fails on the first value that cannot be used. */
    public void validate() throws Failure {
        Binary.spelled(get(Key.BINARY));
        forSession();
    }

    /** The protocol's {@code SessionSettings}. */
    Map<String, Object> forSession() throws Failure {
        Map<String, Object> budget = new TreeMap<>();
        number(Key.ATTEMPTS, true).ifPresent(it -> budget.put("attempts", it.intValue()));
        number(Key.TOKENS, true).ifPresent(it -> budget.put("tokens", it.intValue()));
        number(Key.COST, false).ifPresent(it -> budget.put("costUsd", it.doubleValue()));
        number(Key.SECONDS, true).ifPresent(it -> budget.put("seconds", it.intValue()));
        List<String> runs = Arrays.stream(get(Key.RUNS).split(","))
                .map(String::strip)
                .filter(it -> !it.isEmpty())
                .toList();

        Map<String, Object> session = new TreeMap<>();
        if (!budget.isEmpty()) {
            session.put("budget", budget);
        }
        if (!runs.isEmpty()) {
            session.put("runs", runs);
        }
        if (isOn(Key.NO_MODEL)) {
            session.put("noModel", true);
        }
        return session;
    }

    private Optional<BigDecimal> number(Key key, boolean isWhole) throws Failure {
        String typed = get(key);
        if (typed.isEmpty()) {
            return Optional.empty();
        }
        if (typed.matches(isWhole ? "\\d+" : "\\d*\\.?\\d+")) {
            BigDecimal number = new BigDecimal(typed);
            if (number.signum() > 0 && number.compareTo(LARGEST) <= 0) {
                return Optional.of(number);
            }
        }
        String wanted = isWhole ? "a whole number from 1 to " + LARGEST : "an amount above 0, such as 0.50";
        throw new Failure(key.label() + " cannot be “" + typed + "”", "Give " + wanted + ", or leave it empty.");
    }

    /** Every setting. */
    public enum Key {
        BINARY("Binary"),
        ATTEMPTS("Attempts"),
        TOKENS("Tokens"),
        COST("Cost in USD"),
        SECONDS("Time in seconds"),
        RUNS("Runs"),
        IGNORE_SELECTED_RUN("Ignore the selected run configuration"),
        NO_MODEL("Use no model");

        private final String label;

        Key(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }

        private String storedAs() {
            return "afterpass." + name().toLowerCase(Locale.ROOT);
        }
    }
}
