use crate::{Dialect, Names, Naming};

pub static DIALECT: Dialect = Dialect {
    snippet_frames: &[("", ""), ("async function frame() {\n", "}"), ("class Frame {\n", "}")],
    naming: NAMING,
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

const NAMING: Naming = Naming {
    keywords: Names(
        "arguments await break case catch class const continue debugger default delete do else \
         enum eval export extends false finally for function if implements import in instanceof \
         interface let new null package private protected public return static super switch this \
         throw true try typeof undefined var void while with yield",
    ),
    extra_letters: "$",
    entry_points: Names(
        "getServerSideProps getStaticProps getStaticPaths generateMetadata generateStaticParams",
    ),
    implicit_members: Names("constructor prototype toString toJSON valueOf then handleEvent"),
    binding_words: Names("declare"),
    plain_supertypes: Names("Object"),
    reflective_calls: Names(
        "spyOn stub spy hasOwn hasOwnProperty defineProperty getOwnPropertyDescriptor \
         toHaveProperty",
    ),
    module_mocks: Names("mock doMock mockModule unstable_mockModule"),
    foreign_sources: Names("*.vue *.svelte *.astro *.mdx"),
    overrides_silently: true,
    ..Naming::PLAIN
};
