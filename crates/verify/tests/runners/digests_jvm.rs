//! The digests of Maven's and Gradle's failures. Each tool builds once.

use afterpass_protocol::TestFailure;
use afterpass_protocol::VerificationStatus::{Failed, NotRun};

use crate::digests::assert_digests;
use crate::project::{Project, assert_says};

/// `core` and `twin` each have a `shop.Price`.
fn jvm_files() -> Vec<(&'static str, &'static str)> {
    let price = "package shop;
class Price {
    static int parse(String text) { return Integer.parseInt(text); }
    static int value(String text) {
        try { return parse(text); } catch (RuntimeException cause) {
            throw new IllegalStateException(\"no price\", cause); } } }";
    let test = "package shop;
public class PriceTest {
    @org.junit.Test public void fine() {}
    @org.junit.Test public void chain() { Price.value(\"x\"); }
    @org.junit.Test public void value() { org.junit.Assert.assertEquals(1, Price.value(\"2\")); } }";
    vec![
        ("core/src/main/java/shop/Price.java", price),
        ("core/src/test/java/shop/PriceTest.java", test),
        ("core/src/main/java/other/Assert.java", "package other; class Assert {}"),
        ("twin/src/main/java/shop/Price.java", "package shop;\nclass Price { int x = absent; }"),
    ]
}

const CORE_TEST: &str = "core/src/test/java/shop/PriceTest.java";

/// Runs the build once. Its output is then read with its reports, and without them.
fn with_and_without_reports(
    build: &str,
    reports: &str,
    files: &[(&str, &str)],
) -> [Vec<TestFailure>; 2] {
    let project = Project::new(&[("a", "")]);
    let kept = project.outside.path().join("kept");
    std::fs::create_dir(&kept).unwrap();
    let kept = kept.display();
    let script = format!(
        "test -f b || exit 0
        if ! test -f '{kept}/output'; then {build} > '{kept}/output' 2>&1; cp -r {reports} '{kept}/reports'; fi
        rm -rf {reports}; mkdir -p {reports}; test -f bare || cp -r '{kept}/reports/.' {reports}
        cat '{kept}/output'; exit 1"
    );
    let config =
        format!("[[run]]\nname = 'unit'\ncommand = ['sh', 'test.sh']\nwritable = ['{kept}']");
    project.write(&[("afterpass.toml", &config), ("test.sh", &script)]);
    project.commit();
    project.write(files);
    ["b", "bare"].map(|marker| {
        project.write(&[(marker, "")]);
        project.expect(Failed).verification.new_failures
    })
}

#[test]
fn maven_from_reports_and_from_the_console() {
    needs!("mvn");
    let parent = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>";
    let pom = |rest: String| format!("<project><modelVersion>4.0.0</modelVersion>{rest}</project>");
    let plugins = [("compiler", "3.15.0"), ("resources", "3.5.0"), ("surefire", "3.5.6")].map(|(name, version)| {
        format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>")
    });
    let top = pom(format!(
        "{parent}<packaging>pom</packaging><modules><module>core</module><module>twin</module></modules>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
            <version>4.13.2</version></dependency></dependencies>
        <build><plugins>{}</plugins></build>",
        plugins.concat()
    ));
    let [core, twin] = ["core", "twin"]
        .map(|name| pom(format!("<parent>{parent}</parent><artifactId>shop-{name}</artifactId>")));
    let mut files = jvm_files();
    files.extend([("pom.xml", &*top), ("core/pom.xml", &*core), ("twin/pom.xml", &*twin)]);
    let test = format!("maven-surefire-plugin:test | shop-core | {CORE_TEST}");
    let compile = "maven-compiler-plugin:compile";
    for failures in
        with_and_without_reports("mvn -B -fae test", "core/target/surefire-reports", &files)
    {
        assert_digests(
            &failures,
            &[
                &format!(
                    "shop.PriceTest.chain | {test} | core/src/main/java/shop/Price.java:6 | java.lang.IllegalStateException | \"x\" (core/src/main/java/shop/Price.java:3)"
                ),
                &format!(
                    "shop.PriceTest.value | {test} | {CORE_TEST}:5 | java.lang.AssertionError | expected:<1> but was:<2>"
                ),
                &format!(
                    "{compile} in shop-twin | {compile} | shop-twin | - | twin/src/main/java/shop/Price.java:2 | - | cannot find symbol"
                ),
            ],
        );
    }
}

#[test]
fn gradle_from_reports_and_from_the_console() {
    needs!("gradle");
    let mut files = jvm_files();
    let build = "plugins { id 'java' }
        repositories { mavenCentral() }
        dependencies { testImplementation 'junit:junit:4.13.2' }";
    files.extend(["core/build.gradle", "twin/build.gradle"].map(|path| (path, build)));
    files.push(("settings.gradle", "include 'core', 'twin'"));
    let build = "gradle test --continue --no-daemon --console=plain";
    let [reported, printed] = with_and_without_reports(build, "core/build/test-results", &files);
    let test = format!(":core:test | core | {CORE_TEST}");
    let compile = "task :twin:compileJava | :twin:compileJava | twin | - | twin/src/main/java/shop/Price.java:2 | - | cannot find symbol";
    let (thrown, failed) = ("java.lang.IllegalStateException", "java.lang.AssertionError");
    assert_digests(
        &reported,
        &[
            &format!(
                "shop.PriceTest.chain | {test} | core/src/main/java/shop/Price.java:6 | {thrown} | no price; caused by"
            ),
            &format!("shop.PriceTest.value | {test} | {CORE_TEST}:5 | {failed} | expected:<1>"),
            compile,
        ],
    );
    // The console gives only the test's own line.
    assert_digests(
        &printed,
        &[
            &format!(
                "PriceTest.chain | {test} | {CORE_TEST}:4 | {thrown} | caused by java.lang.NumberFormatException"
            ),
            &format!("PriceTest.value | {test} | {CORE_TEST}:5 | {failed} | {failed}"),
            compile,
        ],
    );
}

#[test]
fn a_build_that_has_no_tests_is_no_pass() {
    for line in ["[INFO] No tests to run.", "[INFO] Tests are skipped.", "> Task :test NO-SOURCE"] {
        assert_says(&Project::scripted(&format!("echo '{line}'"), "").expect(NotRun), "no tests");
    }
}
