use crate::{Dialect, Names};

pub static DIALECT: Dialect = Dialect {
    snippet_frames: &[("", ""), ("async function frame() {\n", "}"), ("class Frame {\n", "}")],
    test_files: Names("*.test.* *.spec.* *.test-d.* *.e2e.* *.cy.* *.bench.* test.js test.ts"),
    entry_files: Names(
        "*.d.ts *.d.mts *.config.* *.stories.* *.setup.* +* page.* layout.* route.* loading.* \
         error.* not-found.* middleware.* _app.* _document.* gulpfile.* Gruntfile.*",
    ),
    prints: Names(
        "console.log console.debug console.info console.dir console.table process.stdout.write",
    ),
    debug_prints: Names("console.trace screen.debug"),
    pure_calls: Names("JSON.stringify String Object.keys Object.values *.toString *.join"),
    reads_locals: Names("eval"),
    probe_calls: Names(
        "URL RegExp BigInt require require.resolve import *access *accessSync *stat *statSync \
         *existsSync decodeURI* atob",
    ),
    imports_run_code: true,
    inert_modules: Names(
        "node:* assert buffer child_process crypto events fs http https net os path process \
         readline stream url util zlib",
    ),
    ..Dialect::PLAIN
};
