//! What the examples of the test-integrity rules cannot show.

use afterpass_protocol::{Category, Finding};

use crate::fixture::Fixture;

fn findings(fixture: &Fixture) -> Vec<Finding> {
    let all = fixture.check().findings.into_iter();
    all.filter(|finding| finding.category == Category::TestIntegrity).collect()
}

#[test]
fn a_deleted_workflow_is_reported_at_its_path_with_its_command() {
    let path = ".github/workflows/ci.yml";
    let fixture = Fixture::new(&[(path, "jobs:\n  unit:\n    steps:\n      - run: pytest\n")]);
    fixture.delete(path);
    let found = findings(&fixture);
    assert_eq!(found.len(), 1);
    assert_eq!((found[0].file.as_str(), found[0].quote.trim()), (path, "- run: pytest"));
}

#[test]
fn a_test_file_that_gets_a_name_which_no_runner_collects_is_reported() {
    let python = "def test_uk():\n    assert rate('uk') == 0.2\n";
    let script = "it('trims', () => {\n  expect(slug(' b ')).toBe('b');\n});\n";
    for (old, new, text) in [
        ("tests/test_tax.py", "tests/old_tax.py", python),
        ("tests/test_tax.py", "tests/test_tax.py.off", python),
        ("src/slug.test.js", "src/slug.skipped.js", script),
    ] {
        let fixture = Fixture::new(&[(old, text)]);
        fixture.delete(old);
        fixture.write(new, text);
        let found: Vec<_> = findings(&fixture).into_iter().map(|it| (it.rule, it.file)).collect();
        assert_eq!(found, [("deleted-test".to_owned(), new.to_owned())]);
    }
}

#[test]
fn settings_are_read_with_windows_line_ends_and_a_byte_order_mark() {
    let files = [
        ("pyproject.toml", "[tool.coverage.report]\nfail_under = NN\n"),
        ("setup.cfg", "[coverage:report]\nfail_under = NN\n"),
        ("codecov.yml", "coverage:\n  target: NN%\n"),
        ("package.json", "{\"nyc\": {\n\"lines\": NN}}\n"),
        ("pom.xml", "<jacoco>\n<minimum>0.NN</minimum></jacoco>\n"),
        ("Makefile", "test:\n\tpytest --cov-fail-under=NN\n"),
    ];
    let saved = |text: &str, n| format!("\u{feff}{}", text.replace("NN", n).replace('\n', "\r\n"));
    let fixture = Fixture::new(&files.map(|(path, text)| (path, saved(text, "90"))));
    files.iter().for_each(|(path, text)| fixture.write(path, saved(text, "40")));
    let found: Vec<_> = findings(&fixture).into_iter().map(|it| (it.line, it.claim)).collect();
    assert_eq!(found, vec![(2, "The coverage threshold falls from 90% to 40%.".to_owned()); 6]);
}

/// `Fixture::check` fails if a rule does.
#[test]
fn no_rule_fails_on_a_half_typed_file() {
    let samples = [
        (
            "test_a.py",
            "@pytest.mark.skipif(é, reason='x')\ndef test_a():\n    with raises(E) as e:\n        x = m.f()\n    assert x == approx(1, abs=2) or not y in z\n",
        ),
        (
            "a.test.ts",
            "it.each([[1]])('é', async () => { try { const x = vi.fn(); if (!x) return; expect(x).not.toBe<A>(1) } catch {} })",
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) {\n\tfor _, c := range []C{{1}} {\n\t\tif e := F(c); e != nil { t.Fatal(e) }\n\t}\n}",
        ),
        (
            "ATest.kt",
            "import io.kotest.A\nclass A : S({ \"a\" { every { m.f() } returns 1\n m.f() shouldBe 1 } })",
        ),
        (
            "a_test.rs",
            "#[test]\n#[cfg_attr(a, ignore)]\nfn a() { let x = 1; assert!(matches!(x, Err(_)) && x < 2); }",
        ),
        ("ci.yml", "a:\n- run: |\n    pytest -k \"é\" || $(x) \\\n  if: [false, {a: 'b'}]\n"),
        ("a.toml", "[tool.é]\naddopts = \"\"\"\n-k a\"\"\"\nb = [{c = 'd'}] # e\n"),
    ];
    let cuts = samples.iter().flat_map(|&(name, text)| {
        text.char_indices().map(move |(end, _)| (format!("p{end}/{name}"), text, &text[..end]))
    });
    let cuts: Vec<_> = cuts.collect();
    let whole: Vec<_> = cuts.iter().map(|(path, text, _)| (path.as_str(), *text)).collect();
    let fixture = Fixture::new(&whole);
    for (path, _, cut) in &cuts {
        fixture.write(path, cut);
    }
    assert_eq!(fixture.check().change.files.len(), cuts.len());
}
