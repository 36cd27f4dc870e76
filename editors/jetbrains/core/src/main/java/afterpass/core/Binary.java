package afterpass.core;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/** Finds the program. Never by a relative path, which would let a project bring its own. */
final class Binary {
    private static final String NAME = File.separatorChar == '\\' ? "afterpass.exe" : "afterpass";
    private static final String REMEDY =
            "Install it with `cargo install --locked --path crates/afterpass` in a clone of"
                    + " Afterpass, or give its path in Settings | Tools | Afterpass.";

    private Binary() {}

    static Path find(String setting, Map<String, String> environment) throws Failure {
        Optional<Path> chosen = spelled(setting);
        if (chosen.isPresent()) {
            return chosen.filter(Binary::isProgram)
                    .orElseThrow(() -> new Failure("There is no program at " + setting, REMEDY));
        }
        return Arrays.stream(environment.getOrDefault("PATH", "").split(File.pathSeparator))
                .flatMap(folder -> absolute(folder).stream())
                .map(folder -> folder.resolve(NAME))
                .filter(Binary::isProgram)
                .findFirst()
                .orElseThrow(() -> new Failure("The afterpass program is not on PATH", REMEDY));
    }

    /** The path that the setting names, if it is set. */
    static Optional<Path> spelled(String setting) throws Failure {
        String path = setting.startsWith("~/") ? System.getProperty("user.home") + setting.substring(1) : setting;
        if (!path.isEmpty() && absolute(path).isEmpty()) {
            throw new Failure(
                    "The binary's path is not absolute", "Give its whole path, or leave it empty to search PATH.");
        }
        return absolute(path);
    }

    private static Optional<Path> absolute(String path) {
        try {
            return Optional.of(Path.of(path)).filter(Path::isAbsolute);
        } catch (InvalidPathException noPath) {
            return Optional.empty();
        }
    }

    private static boolean isProgram(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }
}
