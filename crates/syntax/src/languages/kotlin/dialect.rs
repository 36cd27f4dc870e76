use crate::languages::java;
use crate::{Dialect, Names, Naming};

pub static DIALECT: Dialect = Dialect {
    snippet_frames: &[("fun frame() {\n", "}\n"), ("", "")],
    naming: NAMING,
    test_files: Names("*Test.kt *Tests.kt *Spec.kt *IT.kt"),
    entry_files: Names("*.kts"),
    prints: Names("println print System.out.print* System.err.print*"),
    pure_calls: Names("*.toString *.joinToString listOf mapOf setOf emptyList emptyMap emptySet"),
    has_error_values: true,
    fallible_calls: Names("runCatching *.runCatching"),
    error_droppers: Names("getOrNull"),
    success_values: Names("true Result.success(*"),
    ..java::dialect::DIALECT
};

const NAMING: Naming = Naming {
    keywords: Names(
        "as break class continue do else false for fun if in interface is null object package \
         return super this throw true try typealias typeof val var when while",
    ),
    entry_points: Names("main"),
    binding_words: Names("operator external Bean"),
    overrides_silently: false,
    has_named_arguments: true,
    files_are_named_after_types: false,
    forbids_shadowing: false,
    ..java::dialect::DIALECT.naming
};
