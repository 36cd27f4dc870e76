//! Bad input, and debuggers that are missing, crash or hang.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{go, node, python};
use crate::sandbox::Output;

#[test]
fn what_names_nothing_is_refused_before_any_run() {
    let cart = python::cart();
    for (arguments, complaint) in [
        ("debug cart.py", "Give FILE:LINE"),
        ("debug cort.py:3", "Did you mean cart.py?"),
        ("debug cart.py:99", "has no line 99"),
        ("debug cart.py:5", "has no code to stop at"),
        ("debug afterpass.toml:1", "there is no debugger for"),
        ("debug cart.py:10 --test test_absent", "there is no test `test_absent`"),
        ("debug cart.py:10 --run absent", "`absent`"),
        ("debug cart.py:10 --hits 0", "0 is no limit on hits"),
        ("trace absent", "there is no function `absent`"),
        ("trace", "Name the functions to trace"),
    ] {
        cart.run(arguments).refuses(complaint);
    }
}

#[test]
fn a_breakpoint_that_is_not_reached_says_why() {
    needs!("node");
    let cart = node::cart();
    cart.write("unused.js", "console.log(1);\n");
    cart.edit(
        "cart.js",
        "module.exports",
        "function idle() {\n  return 1;\n}\nexports.idle = idle;\nmodule.exports",
    );
    cart.debugs(&["debug", "cart.js:16"]).exits(1).prints("`unit` never came to cart.js:16");
    cart.debugs(&["debug", "unused.js:1"]).exits(1).prints("loaded no code for unused.js:1");
    cart.debugs(&["debug", "cart.js:3", "--if=count > 9"])
        .exits(1)
        .prints("never while the condition");
    cart.debugs(&["debug", "cart.js:3", "--if=cuont"]).exits(2).prints("cuont is not defined");
    cart.debugs(&["trace", "idle"]).exits(1).prints("called none of the functions");
    cart.edit("cart.js", "module.exports", "for (;;);\nmodule.exports");
    cart.debugs(&["debug", "cart.js:3", "--time-budget=1s"]).prints("before the time ran out");
}

#[test]
fn a_missing_debugpy_is_named_with_its_remedy() {
    needs!("python3");
    let cart = python::cart();
    let bare = cart.outside("bare");
    Output::of(cart.pinned("python3").args(["-m", "venv", "--without-pip"]).arg(&bare)).exits(0);
    Output::of(cart.command("--no-daemon debug cart.py:10").env("VIRTUAL_ENV", bare))
        .exits(2)
        .prints("debugpy is not installed")
        .prints("pip install");
}

#[test]
fn an_adapter_that_crashes_babbles_or_hangs_is_reported_and_ended() {
    needs!("python3");
    let cart = go::cart().without_sandbox();
    // It stands for `go test`, so that no build has a share in the time limit.
    let starts = r#"["sh", "-c", "\"$AFTERPASS_DEBUG/runner\" program"]"#;
    cart.write("afterpass.toml", format!("[[run]]\nname = \"unit\"\ncommand = {starts}\n"));
    let (folder, pid) = (cart.outside("bin"), cart.outside("pid"));
    fs::create_dir(&folder).unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let babble = "exec python3 -c \"import socket, sys; s = socket.socket(socket.AF_UNIX); \
        s.bind(sys.argv[1][5:]); s.listen(); c = s.accept()[0]; c.sendall(b'hello\\r\\n\\r\\n'); \
        c.recv(9999); c.recv(9999)\" \"$4\"";
    for (script, time, complaint) in [
        ("kill -s SEGV $$", "1m", "Delve ended unexpectedly"),
        (babble, "1m", "Delve sent something that is no debug message"),
        ("exec sleep 600", "2s", "Delve had not answered"),
    ] {
        fs::write(folder.join("dlv"), format!("#!/bin/sh\necho $$ >{pid:?}\n{script}\n")).unwrap();
        fs::set_permissions(folder.join("dlv"), PermissionsExt::from_mode(0o755)).unwrap();
        let mut command =
            cart.command(&format!("--no-daemon debug cart.go:16 --time-budget {time}"));
        Output::of(command.env("PATH", &path)).exits(2).prints(complaint);
        let status =
            fs::read_to_string(format!("/proc/{}/stat", fs::read_to_string(&pid).unwrap().trim()));
        assert!(status.as_ref().map_or(true, |it| it.contains(") Z ")), "{status:?}");
    }
}
