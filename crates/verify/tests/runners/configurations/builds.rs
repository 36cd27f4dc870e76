//! JVM configurations, through real builds of two modules.

use afterpass_protocol::VerificationStatus::{NotRun, Passed};

use super::{named, options, passed};
use crate::project::{Project, assert_says, log};

const JUNIT: [&str; 3] = ["org.junit.jupiter", "junit-jupiter", "6.0.3"];

const CART_TEST: &str = r#"package shop.app;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
class CartTest {
    @Test void plain() { assertEquals(2, shop.core.Price.VALUE); }
    @Test @Tag("ide") void settings() {
        Assumptions.assumeTrue(System.getenv("MODE") != null);
        assertEquals("test", System.getProperty("spring.profiles.active"));
        assertEquals("a b", System.getProperty("java.words"));
        assertTrue(Runtime.getRuntime().maxMemory() < 200 << 20);
        assertTrue(new java.io.File("core").isDirectory());
    }
}"#;

fn shop(build: &[(&str, &str)]) -> Project {
    let project = Project::new(build);
    project.write(&[
        (".gitignore", "target\nbuild\n.gradle\n"),
        ("core/src/main/java/shop/core/Price.java", "package shop.core; public class Price { public static int VALUE = 2; }"),
        (
            "core/src/test/java/shop/core/PriceTest.java",
            "package shop.core; import org.junit.jupiter.api.*;
            class PriceTest { @Test @Tag(\"ide\") void fails() { Assertions.fail(); } }",
        ),
        ("app/src/test/java/shop/app/CartTest.java", CART_TEST),
        (
            "app/src/main/java/shop/app/Main.java",
            "package shop.app; public class Main { public static void main(String[] words) {
            System.out.println(words[0] + \" \" + shop.core.Price.VALUE + System.getProperty(\"unit\")); } }",
        ),
    ]);
    project.commit();
    let version = project
        .shell("java -XshowSettings:properties -version 2>&1 | grep java.specification.version");
    let settings = options(&[
        ("TEST_OBJECT", "tags"),
        ("VM_PARAMETERS", "-ea -Xmx150m -Dspring.profiles.active=test -Djava.words=\"a b\""),
        ("WORKING_DIRECTORY", "$PROJECT_DIR$"),
        ("ALTERNATIVE_JRE_PATH_ENABLED", "true"),
        ("ALTERNATIVE_JRE_PATH", version.split_whitespace().last().unwrap()),
    ]);
    let module = if build[0].0 == "pom.xml" { "shop-app" } else { "shop.app.test" };
    let rest = "<tag value='ide &amp; !slow'/><envs><env name='MODE' value='1'/></envs>";
    project.jetbrains("Tagged", "JUnit", &format!("<module name='{module}'/>{settings}{rest}"));
    let main = [
        ("MAIN_CLASS_NAME", "shop.app.Main"),
        ("PROGRAM_PARAMETERS", "\"it $costs\""),
        ("VM_PARAMETERS", "-Dunit=p"),
    ];
    project.jetbrains("Main", "Application", &options(&main));
    project
}

#[test]
fn maven_runs_one_module_with_its_siblings_from_source() {
    needs!("mvn");
    let plugins = [("compiler", "3.15.0"), ("resources", "3.5.0"), ("surefire", "3.5.6")];
    let plugins = plugins.map(|(name, version)| {
        format!("<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>")
    });
    let named_as = |[group, name, version]: [&str; 3]| {
        format!(
            "<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        )
    };
    let needing =
        |it| format!("<dependencies><dependency>{}</dependency></dependencies>", named_as(it));
    let pom = |body: String| format!("<project><modelVersion>4.0.0</modelVersion>{body}</project>");
    let all = named_as(["shop", "all", "1"]);
    let module =
        |name, more| pom(format!("<parent>{all}</parent><artifactId>{name}</artifactId>{more}"));
    let top = pom(format!(
        "{all}<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>
        {}<build><plugins>{}</plugins></build>",
        needing(JUNIT),
        plugins.concat()
    ));
    let mut project = shop(&[
        ("pom.xml", &top),
        ("core/pom.xml", &module("shop-core", String::new())),
        ("app/pom.xml", &module("shop-app", needing(["shop", "shop-core", "1"]))),
    ]);
    let method = [
        ("MAIN_CLASS_NAME", "shop.app.CartTest"),
        ("METHOD_NAME", "absent"),
        ("TEST_OBJECT", "method"),
    ];
    project.jetbrains("Renamed", "JUnit", &options(&method));
    project.jetbrains(
        "Pattern",
        "JUnit",
        &(options(&[("TEST_OBJECT", "pattern")])
            + "<patterns><pattern testClass='shop\\..*Test&amp;&amp;!.*Price.*'/></patterns>"),
    );
    let list = project.list();
    assert_eq!(named(&list, "Tagged").profile.as_deref(), Some("test"));
    assert!(named(&list, "Pattern").command.contains(&"-Dtest=shop/app/CartTest".into()));

    let verdict = project.choosing(&["Tagged", "maven:app", "Main", "Renamed"], NotRun);
    assert_eq!(passed(&verdict), [("Tagged", 1), ("maven:app", 1), ("Main", 0), ("Renamed", 0)]);
    assert!(verdict.verification.already_failing.is_empty());
    assert!(log(&verdict.verification.runs[2]).contains("it $costs 2p"));
    assert_says(&verdict, "`Renamed` found no tests");
}

#[test]
fn gradle_takes_the_settings_from_an_init_script() {
    needs!("gradle");
    let build = format!(
        "subprojects {{ apply plugin: 'java'; repositories {{ mavenCentral() }}
            dependencies {{ testImplementation '{}'; testRuntimeOnly 'org.junit.platform:junit-platform-launcher' }}
            test {{ useJUnitPlatform {{ excludeTags 'ide' }} }} }}
        project(':app') {{ dependencies {{ implementation project(':core') }} }}",
        JUNIT.join(":")
    );
    let settings = "rootProject.name = 'shop'\ninclude 'core', 'app'";
    let mut project = shop(&[("build.gradle", &build), ("settings.gradle", settings)]);
    let verdict = project.choosing(&["Tagged", "Main"], Passed);
    assert_eq!(passed(&verdict), [("Tagged", 1), ("Main", 0)]);
    assert!(log(&verdict.verification.runs[0]).contains(":app:test"));
    assert!(log(&verdict.verification.runs[1]).contains("it $costs 2p"));
}
