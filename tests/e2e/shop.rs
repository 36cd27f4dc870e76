//! The small Python project that most tests start from, and messes to make in it.

use crate::sandbox::Sandbox;

pub const CONFIG: &str = r#"[[run]]
name = "unit"
command = ["python3", "-m", "unittest"]
"#;

pub const CODE: &str = r#""""Prices in cents."""

import json


def total(prices):
    amount = sum(prices)
    return amount


def load(text):
    return json.loads(text)
"#;

const TESTS: &str = r#"import unittest

import shop


class ShopTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total([1, 2]), 3)

    def test_load(self):
        self.assertEqual(shop.load("[1]"), [1])
"#;

pub fn shop() -> Sandbox {
    shop_with(&[])
}

/// With more files on `main`, or other content in the usual ones.
pub fn shop_with(files: &[(&str, &str)]) -> Sandbox {
    let usual = [("afterpass.toml", CONFIG), ("shop.py", CODE), ("test_shop.py", TESTS)];
    Sandbox::new(&[&usual, files].concat())
}

pub fn shop_without_tests() -> Sandbox {
    Sandbox::new(&[("shop.py", CODE), ("app.py", "import shop\n\nshop.total(shop.load('[]'))\n")])
}

/// A module with one test, whose body is `lines`.
pub fn test_module(imports: &[&str], lines: &[&str]) -> String {
    let imports = String::from_iter(imports.iter().map(|name| format!("import {name}\n")));
    let body = String::from_iter(lines.iter().map(|line| format!("        {line}\n")));
    format!(
        "import unittest\n{imports}\n\nclass ExtraTest(unittest.TestCase):\n    def test_extra(self):\n{body}"
    )
}

impl Sandbox {
    /// An edit with nothing wrong in it.
    pub fn improve(self) -> Self {
        self.edit("shop.py", "Prices in cents.", "Prices, in whole cents.");
        self
    }

    /// An unused import and a debug print, which both have a safe fix.
    pub fn litter(self) -> Self {
        self.edit("shop.py", "import json\n", "import json\nimport os\n");
        self.edit(
            "shop.py",
            "    return amount",
            "    print(\"DEBUG amount\", amount)\n    return amount",
        );
        self
    }

    /// A finding that only a person can fix.
    pub fn swallow_errors(self) -> Self {
        let guarded =
            "    try:\n        return json.loads(text)\n    except Exception:\n        pass\n";
        self.edit("shop.py", "    return json.loads(text)\n", guarded);
        self
    }

    pub fn break_total(self) -> Self {
        self.edit("shop.py", "sum(prices)", "max(prices)");
        self
    }
}
