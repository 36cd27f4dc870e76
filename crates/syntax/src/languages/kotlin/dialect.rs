use crate::languages::java;
use crate::{Dialect, Names};

pub static DIALECT: Dialect = Dialect {
    snippet_frames: &[("fun frame() {\n", "}\n"), ("", "")],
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
