//! Real versions of real libraries, installed by their own package managers.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Output, Sandbox, assert_has, each};

const IGNORED: (&str, &str) = (".gitignore", ".venv\nnode_modules\ntarget\n");

/// With the user's environment, which may name a mirror.
fn install(shop: &Sandbox, line: &str) {
    Output::of(Command::new("sh").args(["-c", line]).current_dir(shop.path(""))).exits(0);
}

fn checked(mut command: Command) -> Value {
    Output::of(command.args(["--format", "json"])).json()
}

/// The messages of the `dependency` findings.
fn faults(shop: &Sandbox) -> Vec<String> {
    let mut command = shop.command("check");
    command
        .envs(["GOPATH", "GOMODCACHE"].iter().filter_map(|it| Some((it, std::env::var_os(it)?))));
    let report = checked(command);
    assert!(!report["notVerified"].to_string().contains("The use of"), "{report}");
    let findings = report["findings"].as_array().unwrap().iter();
    let ours = findings.filter(|it| it["category"] == "dependency");
    ours.map(|it| it["claim"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn pypi() {
    needs!("python3");
    let shop = Sandbox::new(&[IGNORED, ("requirements.txt", "packaging\n")]);
    shop.write(
        "names.py",
        "from packaging import utils\n\nNAME = utils.canonicalize_name('A', validate=True)\n",
    );
    install(&shop, "python3 -m venv .venv && .venv/bin/pip install -q packaging==23.0");
    assert_eq!(
        faults(&shop),
        ["packaging.utils.canonicalize_name has no argument `validate` in packaging 23.0."]
    );
    install(&shop, ".venv/bin/pip install -q packaging==24.1");
    assert!(faults(&shop).is_empty());

    let module = shop.json("api packaging.utils", 0);
    assert_has(&module["members"], "is_normalized_name");
    let site = PathBuf::from(module["file"].as_str().unwrap()).parent().unwrap().with_file_name("");
    fs::write(site.join("_till.py"), "def ring(cents): ...\n").unwrap();
    fs::write(site.join("till.py"), "from _till import ring\n").unwrap();
    shop.run("api till.ring").exits(0).prints("ring(cents)");
    let mut file = fs::OpenOptions::new()
        .append(true)
        .open(format!("{}.py", module["file"].as_str().unwrap().trim_end_matches(".py")))
        .unwrap();
    writeln!(file, "open({:?}, 'w')", shop.outside("imported")).unwrap();
    shop.run("api packaging.utils.canonicalize_name")
        .exits(0)
        .prints("packaging 24.1")
        .prints("validate: bool = False");
    assert!(!shop.outside("imported").exists());
    shop.run("api packaging.utils.canonicalise_name").refuses("Did you mean `canonicalize_name`?");
}

#[test]
fn npm() {
    needs!("npm");
    let shop = Sandbox::new(&[IGNORED, ("package.json", "{}\n")]);
    shop.write(
        "url.ts",
        "import { joinRelativeURL } from 'ufo';\n\nconsole.info(joinRelativeURL('/a', '../b'));\n",
    );
    install(&shop, "npm install --no-audit --no-fund ufo@1.0.0");
    assert_eq!(faults(&shop), ["ufo 1.0.0 has no `joinRelativeURL`."]);
    shop.commit();
    shop.run("check --commit HEAD").exits(1).prints("missing-api");
    install(&shop, "npm install --no-audit --no-fund ufo@1.5.4");
    assert!(faults(&shop).is_empty());
    let api = shop.json("api ufo.joinRelativeURL", 0);
    assert_eq!([&api["version"], &api["origin"]], ["1.5.4", "declarations"]);
}

#[test]
fn cargo() {
    let manifest = "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n\n[dependencies]\nitoa = '=0.4.8'\n";
    let shop = Sandbox::new(&[IGNORED, ("Cargo.toml", manifest), ("src/lib.rs", "")]);
    shop.write(
        "src/lib.rs",
        "pub fn show(text: &mut String) -> std::fmt::Result {\n    itoa::fmt(text, 1)\n}\n",
    );
    install(&shop, "cargo fetch");
    assert!(faults(&shop).is_empty());
    shop.run("api itoa::fmt").exits(0).prints("itoa 0.4.8").prints("pub fn fmt<");
    shop.edit("Cargo.toml", "0.4.8", "1.0.11");
    install(&shop, "cargo fetch");
    assert_eq!(faults(&shop), ["itoa 1.0.11 has no `fmt`."]);
}

#[test]
fn a_crates_own_modules_are_followed_once_and_go_before_other_crates() {
    let manifest = |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\n");
    let locked = |name| {
        format!("[[package]]\nname = '{name}'\nversion = '1.0.0'\nsource = 'registry+local'\n")
    };
    let module =
        |it| format!("pub use m{it}::*;\nmod m{it} {{ use super::*; pub fn ring{it}() {{}} }}\n");
    let shop = Sandbox::new(&[
        ("Cargo.toml", &(manifest("shop") + "[dependencies]\ntill = '1'\n")),
        ("Cargo.lock", &(locked("m19") + &locked("till") + "dependencies = ['m19']\n")),
        ("vendor/till/Cargo.toml", &manifest("till")),
        (
            "vendor/till/src/lib.rs",
            &(String::from_iter((0..20).map(module)) + "mod more;\npub struct Simple;\n"),
        ),
        ("vendor/till/src/more.rs", "impl super::Simple { pub fn open() {} }\n"),
    ]);
    shop.run("api till::ring19").exits(0).prints("fn ring19()");
    shop.run("api till::Simple::open").exits(0).prints("fn open()");
}

#[test]
fn go() {
    needs!("go");
    let shop = Sandbox::new(&[("go.mod", "module example.com/shop\n\ngo 1.19\n")]);
    shop.write(
        "id.go",
        "package shop\n\nimport \"github.com/google/uuid\"\n\nvar Next = uuid.Must(uuid.NewV7())\n",
    );
    install(&shop, "go get github.com/google/uuid@v1.3.0");
    assert_eq!(faults(&shop), ["github.com/google/uuid v1.3.0 has no `NewV7`."]);
    shop.run("check --format brief").prints("It has `func New() UUID`.");
    install(&shop, "go get github.com/google/uuid@v1.6.0");
    assert!(faults(&shop).is_empty());
    shop.edit("id.go", "NewV7()", "NewV7(1)");
    assert_eq!(
        faults(&shop),
        [
            "github.com/google/uuid.NewV7 cannot be called with 1 argument in github.com/google/uuid v1.6.0."
        ]
    );
}

const SHOP: &str = "src/main/java/shop/Shop.java";
const USE: &str = "package shop;\n\nimport com.google.gson.JsonObject;\n\npublic class Shop {\n  \
    public int size(JsonObject order) {\n    return order.asMap().size();\n  }\n}\n";

/// Each is `group:artifact:version:classifier`.
fn pom(dependencies: &[&str]) -> String {
    let tags = ["groupId", "artifactId", "version", "classifier"];
    let element = |it: &&str| {
        let parts =
            tags.iter().zip(it.split(':')).map(|(tag, text)| format!("<{tag}>{text}</{tag}>"));
        format!("<dependency>{}</dependency>", String::from_iter(parts))
    };
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>\
         <version>1</version><dependencies>{}</dependencies></project>",
        String::from_iter(dependencies.iter().map(element))
    )
}

fn in_maven(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HOME").unwrap()).join(".m2/repository").join(path)
}

#[test]
fn maven() {
    needs!("mvn");
    let [old, new] = ["com.google.code.gson:gson:2.9.0", "com.google.code.gson:gson:2.11.0"];
    let shop = Sandbox::new(&[IGNORED]);
    let tools = ["org.vineflower:vineflower:1.11.1", "org.benf:cfr:0.152"];
    for wanted in [&[old, tools[0], tools[1]][..], &[new, &format!("{new}:sources")]] {
        shop.write("pom.xml", pom(wanted));
        install(&shop, "mvn -q -B compile");
    }
    shop.write("pom.xml", pom(&[new]));
    shop.write(SHOP, USE);
    assert!(faults(&shop).is_empty());
    let api = shop.json("api com.google.gson.JsonObject.asMap", 0);
    assert_eq!(api["origin"], "sources-jar");
    assert_has(&api["source"], "@since 2.10");
    shop.edit(
        SHOP,
        "    return",
        "    new com.google.gson.GsonBuilder().setLenient();\n    return",
    );
    shop.edit(SHOP, "new com.google.gson.Gson", "new Gson");
    shop.edit(SHOP, "import", "import com.google.gson.GsonBuilder;\nimport");
    assert_eq!(
        faults(&shop),
        [
            "com.google.gson.GsonBuilder.setLenient is deprecated in com.google.code.gson:gson 2.11.0."
        ]
    );
    shop.write("pom.xml", pom(&[old]));
    assert_eq!(
        faults(&shop),
        ["com.google.gson.JsonObject has no `asMap` in com.google.code.gson:gson 2.9.0."]
    );

    // A home with that JAR alone.
    let folder = shop.outside("user/.m2/repository/com/google/code/gson/gson/2.9.0");
    fs::create_dir_all(&folder).unwrap();
    let jar = folder.join("gson-2.9.0.jar");
    fs::copy(in_maven("com/google/code/gson/gson/2.9.0/gson-2.9.0.jar"), &jar).unwrap();
    let alone = |arguments: &str| {
        let mut command = shop.command(arguments);
        command.env("HOME", shop.outside("user"));
        command
    };
    let asking = || alone("api com.google.gson.JsonObject.deepCopy");
    let api = checked(asking());
    assert_eq!(api["origin"], "bytecode");
    assert_has(&api["signatures"], "JsonObject deepCopy()");
    assert_has(&api["notVerified"], "no decompiler is installed");
    for tool in [
        "org/vineflower/vineflower/1.11.1/vineflower-1.11.1.jar",
        "org/benf/cfr/0.152/cfr-0.152.jar",
    ] {
        let mut command = asking();
        command.env("AFTERPASS_DECOMPILER", in_maven(tool));
        let api = checked(command);
        assert_eq!(api["origin"], "decompiled", "{api}");
        assert_has(&api["source"], "new JsonObject()");
    }

    let class = "com/google/gson/JsonObject.class";
    let jar_tool = |mode: &str| {
        Output::of(Command::new("jar").arg(mode).arg(&jar).arg(class).current_dir(&folder)).exits(0)
    };
    jar_tool("xf");
    let mut bytes = fs::read(folder.join(class)).unwrap();
    // The major version, and a kind of constant that no Java has yet.
    (bytes[7], bytes[10]) = (200, 99);
    fs::write(folder.join(class), bytes).unwrap();
    jar_tool("uf");
    Output::of(&mut asking()).refuses("newer than");
    fs::write(&jar, "half a download").unwrap();
    Output::of(&mut asking()).refuses("gson-2.9.0.jar is damaged");
    let report = checked(alone("check"));
    assert!(!each(&report["findings"], "category").contains(&"dependency"));
    assert_has(&report["notVerified"], "gson-2.9.0.jar is damaged");
}

#[test]
fn the_jdk_is_read_and_an_unknown_name_is_refused() {
    needs!("javac");
    let shop = Sandbox::new(&[(SHOP, USE)]);
    shop.run("api java.util.Objects.hash").exits(0).prints("JDK ").prints("int hash(Object...");
    shop.run("api java.util.Objects.hsah").refuses("Did you mean `hash`?");
    shop.run("api ../secrets").refuses("is not the name of a dependency's symbol");
}
