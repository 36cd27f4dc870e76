package afterpass.core;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The project and the scripted model that all editors' suites share. */
final class Playground {
    static final Path BINARY = Path.of(Objects.requireNonNull(System.getenv("AFTERPASS_BIN"), "set AFTERPASS_BIN"));

    final Path root;
    final Path shop;
    final Map<String, String> environment = new HashMap<>();
    private final Process process;

    Playground(String... flags) throws IOException {
        List<String> command = new ArrayList<>(List.of("node", System.getProperty("playground")));
        command.addAll(List.of(flags));
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        JsonObject said =
                JsonParser.parseString(process.inputReader().readLine()).getAsJsonObject();
        root = Path.of(said.get("root").getAsString());
        shop = root.resolve("shop.py");
        said.getAsJsonObject("env").asMap().forEach((name, value) -> environment.put(name, value.getAsString()));
    }

    Path outside(String name) {
        return root.resolveSibling(name);
    }

    /** Lets a model that holds go on. */
    void release() throws IOException {
        Files.writeString(outside("go"), "");
    }

    /** Returns what the binary printed. */
    String afterpass(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(BINARY.toAbsolutePath().toString()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(root.toFile()).redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process run = builder.start();
        String output = new String(run.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        run.waitFor();
        return output;
    }

    JsonObject json(String... arguments) throws Exception {
        String[] all = Stream.concat(Stream.of(arguments), Stream.of("--format", "json"))
                .toArray(String[]::new);
        return JsonParser.parseString(afterpass(all)).getAsJsonObject();
    }

    void killDaemon() throws Exception {
        ProcessHandle.of(json("daemon", "status").get("pid").getAsLong())
                .orElseThrow()
                .destroyForcibly();
    }

    /** A program that stands where the binary would. */
    Path script(String name, String body) throws IOException {
        Path script = Files.writeString(outside(name), "#!/bin/sh\n" + body + "\n");
        assertTrue(script.toFile().setExecutable(true));
        return script;
    }

    void remove() throws Exception {
        process.getOutputStream().close();
        process.waitFor();
    }
}
