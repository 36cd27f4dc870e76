//! Go, Rust and the JVM. Each build takes seconds, so each test asks much of a few.

use super::{NO_TESTS, assert_findings, assert_unverified, ran, report};
use crate::sandbox::Sandbox;

const PRICE_GO: &str = "package price

import \"fmt\"

type Item struct {
\tID int
}

func Old(n int) string { return fmt.Sprintf(\"%s\", n) }

func Of(cents int) int { return cents }
";

#[test]
fn go_vet_and_gofmt() {
    needs!("go");
    let project = Sandbox::new(&[
        NO_TESTS,
        ("go.mod", "module shop\n\ngo 1.18\n"),
        ("price/price.go", PRICE_GO),
        (
            "cart/cart.go",
            "package cart\n\nimport \"shop/price\"\n\nvar A = price.Of(1)\nvar B = price.Of(2)\n",
        ),
    ]);
    let again = "func New(n int) string { return fmt.Sprintf(\"%s\", n) }\n\nfunc Old";
    project.edit("price/price.go", "func Old", again);
    project.edit("price/price.go", "\tID int\n", "\tID int\n\tLabel string\n");
    project.edit(
        "price/price.go",
        "cents int) int { return cents }",
        "cents string) int { return len( cents ) }",
    );
    let expected = [
        "cart/cart.go:5 high go-vet: cannot use 1",
        "cart/cart.go:6 high go-vet: cannot use 2",
        "price/price.go:10 medium go-vet printf: fmt.Sprintf format %s",
        "price/price.go:14 low gofmt would format the changed lines",
        "price/price.go:6 low With this change, gofmt would also rewrite",
    ];
    assert_findings(&project.json("verify", 1), "findings", &expected);

    project.commit();
    project.edit("cart/cart.go", "package cart", "// Package cart is still broken.\npackage cart");
    let seen = report(&project, "verify --base HEAD");
    assert_findings(&seen, "findings", &[]);
    assert_unverified(&seen, "`go-vet` stops at an error that the base has too (cart/cart.go:6");
}

#[test]
fn cargo_check_clippy_and_rustfmt() {
    needs!("cargo");
    let package = |name: &str| {
        format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition.workspace = true\n")
    };
    let project = Sandbox::new(&[
        NO_TESTS,
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['price', 'cart']\nresolver = '2'\npackage.edition = '2021'\n",
        ),
        ("price/Cargo.toml", &package("price")),
        ("price/src/lib.rs", "fn  old() {}\n\npub async fn of(_cents: u32) {}\n"),
        ("cart/Cargo.toml", &(package("cart") + "[dependencies]\nprice.path = '../price'\n")),
        ("cart/src/lib.rs", "pub async fn total() {\n    price::of(1).await\n}\n"),
    ]);
    project.edit(
        "price/src/lib.rs",
        "_cents: u32) {}",
        "_cents:&str) {}\n\npub fn one() -> u32 {\n    return 1;\n}",
    );
    let seen = project.json("verify", 1);
    assert_findings(
        &seen,
        "findings",
        &["cart/src/lib.rs:2 high cargo-check E0308: mismatched types"],
    );
    assert_eq!(ran(&seen, "head"), ["cargo-check"]);

    project.git(&["stash"]);
    project.write("Makefile", "lint:\n\tcargo fmt --check\n\tcargo clippy -- -D warnings\n");
    project.commit();
    project.git(&["stash", "pop"]);
    let expected = [
        "cart/src/lib.rs:2 high clippy E0308",
        "price/src/lib.rs:6 medium clippy clippy::needless_return",
        "price/src/lib.rs:3 low rustfmt would format",
    ];
    assert_findings(&project.json("verify --base HEAD", 1), "findings", &expected);
}

const OLD_JAVA: &str = "public class Price {\n    java.util.List old;\n    @Deprecated static int of() { return 1; }\n}\n";

#[test]
fn maven_shows_javac_and_kotlinc_in_the_run_of_its_tests() {
    needs!("mvn");
    let pom = "<project><modelVersion>4.0.0</modelVersion>
        <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
        <dependencies><dependency><groupId>org.jetbrains.kotlin</groupId>
            <artifactId>kotlin-stdlib</artifactId><version>KOTLIN</version></dependency></dependencies>
        <build><plugins>
            <plugin><artifactId>maven-resources-plugin</artifactId><version>3.5.0</version></plugin>
            <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.6</version></plugin>
            <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.15.0</version>
                <configuration><compilerArgs><arg>-Xlint:rawtypes</arg></compilerArgs></configuration></plugin>
            <plugin><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-maven-plugin</artifactId>
                <version>KOTLIN</version><executions><execution><goals><goal>compile</goal></goals>
                </execution></executions></plugin>
        </plugins></build></project>";
    let project = Sandbox::new(&[
        (".gitignore", "target\n"),
        ("pom.xml", &pom.replace("KOTLIN", "2.2.20")),
        ("src/main/java/Price.java", &OLD_JAVA.replace("@Deprecated", "public")),
        ("src/main/java/Cart.kt", "fun total() = Price.of()\n"),
    ]);
    project.write(
        "src/main/java/Price.java",
        OLD_JAVA.replace("@Deprecated", "\tjava.util.Set fresh;\n    @Deprecated public"),
    );
    let seen = report(&project, "verify");
    let expected = [
        "src/main/java/Cart.kt:1 medium kotlinc: '",
        "src/main/java/Price.java:3 medium javac: found raw type",
    ];
    assert_findings(&seen, "findings", &expected);
    let runs = &seen["verification"]["runs"];
    assert_eq!((&runs[1]["name"], &runs[1]["log"]), (&"kotlinc".into(), &runs[0]["log"]));
}

#[test]
fn gradle_shows_javac() {
    needs!("gradle");
    let build = "plugins { id 'java' }\ncompileJava.options.compilerArgs << '-Xlint:rawtypes'";
    let project = Sandbox::new(&[
        NO_TESTS,
        (".gitignore", "build\n.gradle\n"),
        ("settings.gradle", ""),
        ("build.gradle", build),
        ("src/main/java/Price.java", OLD_JAVA),
    ]);
    project.write(
        "src/main/java/Cart.java",
        "class Cart {\n    java.util.Set items;\n    int total = absent;\n}\n",
    );
    let expected = [
        "src/main/java/Cart.java:3 high javac: cannot find symbol: variable absent",
        "src/main/java/Cart.java:2 medium javac rawtypes: found raw type: Set",
    ];
    assert_findings(&project.json("verify", 1), "findings", &expected);
}
