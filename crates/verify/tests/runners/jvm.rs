//! Each build takes seconds, so each test asks as much as it can of a few.

use afterpass_protocol::VerificationStatus::{Failed, Passed};

use crate::coverage_reports::{assert_lines, coverage};
use crate::project::{Project, assert_failures, assert_says, counts};

const TEST: &str = r#"public class PriceTest {
    @org.junit.Test public void fine() {}
    @org.junit.Test @org.junit.Ignore public void later() {}
    @org.junit.Test public void value() { org.junit.Assert.assertEquals(1, Price.value()); }
}"#;

fn price(value: &str) -> String {
    format!("public class Price {{ static int value() {{ return {value}; }} }}")
}

#[test]
fn maven_builds_from_the_top_and_names_tests_and_steps() {
    needs!("mvn");
    let plugin = |name: &str, version: &str| {
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        )
    };
    let parent = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>";
    let top = format!(
        "<project><modelVersion>4.0.0</modelVersion>{parent}<packaging>pom</packaging>
        <modules><module>core</module></modules>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
            <version>4.13.2</version></dependency></dependencies>
        <build><plugins>{}{}{}</plugins></build></project>",
        plugin("compiler", "3.15.0"),
        plugin("resources", "3.5.0"),
        plugin("surefire", "3.5.6"),
    );
    let core = format!(
        "<project><modelVersion>4.0.0</modelVersion><parent>{parent}</parent>
        <artifactId>core</artifactId></project>"
    );
    let project = Project::new(&[
        (".gitignore", "target\n"),
        ("pom.xml", &top),
        ("mvnw", "exit 1"),
        ("core/pom.xml", &core),
        ("core/src/main/java/Price.java", &price("2")),
        ("core/src/test/java/PriceTest.java", TEST),
    ]);
    project.write(&[("core/src/main/java/Price.java", &price("absent"))]);
    let verdict = project.expect(Failed);
    assert_says(&verdict, "uses the `mvn` on PATH");
    let step = [("maven-compiler-plugin:compile in core", "Price.java:[1,50] cannot find symbol")];
    assert_failures(&verdict.verification.new_failures, &step);
    let base = &verdict.verification.runs[1];
    assert_eq!(base.tests.map(|it| [it.passed, it.failed, it.skipped]), Some([1, 1, 1]));
    assert_failures(&base.failures, &[("PriceTest.value", "expected:<1> but was:<2>")]);
}

#[test]
fn gradle_runs_its_tests_again_through_the_wrapper() {
    needs!("gradle");
    let build = "plugins { id 'java' }
        repositories { mavenCentral() }
        dependencies { testImplementation 'junit:junit:4.13.2' }";
    let project = Project::new(&[
        (".gitignore", "build\n.gradle\n"),
        ("gradlew", "exec gradle \"$@\""),
        ("gradle.properties", "org.gradle.caching=true"),
        ("settings.gradle", "include 'core'"),
        ("core/build.gradle", build),
        ("core/src/main/java/Price.java", &price("2")),
        ("core/src/test/java/PriceTest.java", TEST),
    ]);
    // Head and base compile to the same classes, so Gradle would call the second run up to date.
    project.write(&[("core/src/main/java/Price.java", &price("2 /* still */"))]);
    let verdict = project.expect(Passed);
    assert_eq!(counts(&verdict), Some([1, 1, 1]));
    assert_lines(&coverage(&verdict).covered, &[("core/src/main/java/Price.java", &[1])]);
    assert_eq!(verdict.verification.runs[0].command[..2], ["sh", "./gradlew"]);
    assert_failures(&verdict.verification.already_failing, &[("PriceTest.value", "but was:<2>")]);
}
