// A throwaway repository with its own state folder and none of the user's git settings.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

assert.ok(process.env.AFTERPASS_BIN, "set AFTERPASS_BIN to the binary, or run `cargo xtask test`");
export const binary = path.resolve(process.env.AFTERPASS_BIN);

const INHERITED = ["PATH", "HOME", "TMPDIR", "PYENV_ROOT", "PYENV_VERSION", "LD_LIBRARY_PATH"];

export class Sandbox {
  #repositories = [];
  #cleanUps = [];

  /** `files` are committed on `main`, and a branch is checked out. All ends with the test. */
  constructor(test, files = {}, name = "repository") {
    this.folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "afterpass-")));
    const inherited = INHERITED.filter((name) => name in process.env);
    this.env = {
      ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])),
      AFTERPASS_HOME: this.outside("home"),
      AFTERPASS_LANGUAGE_SERVERS: "",
      XDG_CONFIG_HOME: this.outside("config"),
      SANDBOX: this.folder,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CEILING_DIRECTORIES: path.dirname(this.folder),
      GIT_AUTHOR_NAME: "Test",
      GIT_AUTHOR_EMAIL: "test@example.invalid",
      GIT_COMMITTER_NAME: "Test",
      GIT_COMMITTER_EMAIL: "test@example.invalid",
    };
    test.after(() => this.#remove());
    // Test runs leave word in `$SANDBOX`, which is outside the copy.
    this.write(this.outside("home/config.toml"), "sandbox = false\n");
    this.root = this.addRepository(name, files);
  }

  /** Returns its root. */
  addRepository(name, files) {
    const root = this.outside(name);
    fs.mkdirSync(root);
    this.#repositories.push(root);
    for (const [file, content] of Object.entries(files)) this.write(path.join(root, file), content);
    this.git(["init", "--quiet", "--initial-branch=main"], root);
    this.commit(root);
    this.git(["checkout", "--quiet", "-b", "work"], root);
    return root;
  }

  /** A linked worktree of the first repository, on a branch of that name. Returns its root. */
  addWorktree(name) {
    this.git(["worktree", "add", "--quiet", this.outside(name)]);
    this.#repositories.push(this.outside(name));
    return this.outside(name);
  }

  outside(name) {
    return path.join(this.folder, name);
  }

  /** In the first repository, unless `file` is absolute. */
  path(file) {
    return path.resolve(this.root ?? this.folder, file);
  }

  write(file, content) {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.writeFileSync(this.path(file), content);
  }

  read(file) {
    return fs.readFileSync(this.path(file), "utf8");
  }

  git(args, cwd = this.root) {
    return execFileSync("git", args, { cwd, env: this.env, encoding: "utf8" });
  }

  commit(cwd = this.root) {
    this.git(["add", "--all"], cwd);
    this.git(["commit", "--quiet", "--allow-empty", "--message", "Work"], cwd);
  }

  /** Runs the binary to its end. Returns `{ status, stdout, stderr }`. */
  run(args, options = {}) {
    return spawnSync(binary, args, { cwd: this.root, env: this.env, encoding: "utf8", ...options });
  }

  json(args, options) {
    const { stdout, stderr } = this.run([...args, "--format", "json"], options);
    assert.ok(stdout, stderr);
    return JSON.parse(stdout);
  }

  /** Starts the binary. `exited` gives `{ status, stderr }`. */
  spawn(args, options = {}) {
    const child = spawn(binary, args, { cwd: this.root, env: this.env, ...options });
    let stderr = "";
    child.stderr.on("data", (chunk) => (stderr += chunk));
    // Writing to a process that has ended is for the test to notice, by its exit.
    child.stdin.on("error", () => {});
    child.exited = new Promise((resolve) =>
      child.on("close", (status) => resolve({ status, stderr })),
    );
    this.atEnd(() => {
      child.kill();
      child.stdout.resume();
      return child.exited;
    });
    return child;
  }

  /** Runs `cleanUp` before the daemons are stopped. */
  atEnd(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  async #remove() {
    for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
    for (const cwd of this.#repositories) this.run(["daemon", "stop"], { cwd });
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
