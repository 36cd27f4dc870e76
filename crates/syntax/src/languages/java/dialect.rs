use crate::{Dialect, Names, Naming};

pub const DIALECT: Dialect = Dialect {
    snippet_frames: &[
        ("class Frame { void frame() {\n", "} }"),
        ("class Frame {\n", "}"),
        ("", ""),
    ],
    naming: NAMING,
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

const NAMING: Naming = Naming {
    keywords: Names(
        "abstract assert boolean break byte case catch char class const continue default do \
         double else enum extends false final finally float for goto if implements import \
         instanceof int interface long native new null package private protected public return \
         short static strictfp super switch synchronized this throw throws transient true try var \
         void volatile while yield",
    ),
    extra_letters: "$",
    implicit_members: Names(
        "main toString equals hashCode clone finalize getClass notify notifyAll wait \
         serialVersionUID serialPersistentFields readObject readObjectNoData readResolve \
         writeObject writeReplace",
    ),
    binding_words: Names("native Bean"),
    serialising_words: Names("Serializable JsonClass Entity Embeddable XmlRootElement"),
    plain_supertypes: Names("Object Serializable Cloneable"),
    reflective_calls: Names(
        "forName loadClass getField getDeclaredField getMethod getDeclaredMethod setField \
         invokeMethod newUpdater findVirtual findStatic findVarHandle valueOf MethodSource",
    ),
    foreign_sources: Names("*.groovy *.scala *.clj *.jsp"),
    overrides_silently: true,
    files_are_named_after_types: true,
    forbids_shadowing: true,
    ..Naming::PLAIN
};
