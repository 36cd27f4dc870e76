use crate::{Dialect, Names};

pub const DIALECT: Dialect = Dialect {
    snippet_frames: &[
        ("class Frame { void frame() {\n", "} }"),
        ("class Frame {\n", "}"),
        ("", ""),
    ],
    test_files: Names("*Test.java *Tests.java *IT.java *TestCase.java"),
    entry_files: Names("package-info.java module-info.java"),
    prints: Names("System.out.print* System.err.print*"),
    debug_prints: Names("Thread.dumpStack"),
    pure_calls: Names("*.toString *.size *.length *.getClass String.valueOf String.format"),
    broad_errors: Names("Exception Throwable RuntimeException Error"),
    probe_errors: Names(
        "NumberFormatException *NotFound* NoSuch* NoClassDefFoundError LinkageError EOFException \
         UnsupportedOperationException DateTimeParseException FileAlreadyExistsException \
         CancellationException TimeoutException TimeoutCancellationException \
         MissingResourceException ReflectiveOperationException",
    ),
    probe_calls: Names(
        "*.forName *.valueOf *.parse* *.fromString *.getDeclared* *.getMethod *.getField \
         *.loadClass *.toInt *.toLong *.toDouble *.sleep",
    ),
    ..Dialect::PLAIN
};
