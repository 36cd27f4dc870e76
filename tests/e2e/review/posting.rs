//! `gate --post`, and the action's script, against a local GitHub.

use std::process::Command;

use afterpass_scripted::github::{GitHub, NUMBER, REPOSITORY, TOKEN};

use super::*;

struct Job {
    shop: Sandbox,
    github: GitHub,
}

impl Job {
    fn on(shop: Sandbox) -> Self {
        let job = Self { shop, github: GitHub::start().unwrap() };
        job.push();
        job
    }

    fn push(&self) {
        self.shop.commit();
        let patch = |file: &str| {
            let diff = self.shop.git(&["diff", "main...", "--", file]);
            (file.to_owned(), diff[diff.find("@@").unwrap()..].to_owned())
        };
        let mut pull = self.github.pull();
        pull.head = self.shop.git(&["rev-parse", "HEAD"]).trim().to_owned();
        pull.files =
            self.shop.git(&["diff", "--name-only", "main..."]).lines().map(patch).collect();
        let event = json!({"pull_request": {"number": NUMBER, "head": {"sha": pull.head}, "user": {"login": "agent[bot]"}}});
        std::fs::write(self.shop.outside("event.json"), event.to_string()).unwrap();
    }

    fn in_workflow(&self, mut command: Command) -> Command {
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_API_URL", &self.github.url)
            .env("GITHUB_TOKEN", TOKEN);
        command
            .env("GITHUB_REPOSITORY", REPOSITORY)
            .env("GITHUB_EVENT_PATH", self.shop.outside("event.json"));
        command
    }

    fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.in_workflow(self.shop.command(arguments)))
    }

    fn states(&self) -> Vec<String> {
        self.github
            .pull()
            .statuses
            .iter()
            .map(|it| it["state"].as_str().unwrap().to_owned())
            .collect()
    }
}

fn chatter(id: usize, body: &str) -> Value {
    json!({"id": id, "body": body, "user": {"login": "author", "type": "User"}})
}

#[test]
fn comments_are_updated_in_place_and_count_the_rounds() {
    let job = Job::on(shop().swallow_errors());
    // A copied mark counts for nothing, and the gate's own comments land on a third page.
    let forged =
        r#"<!-- afterpass:gate {"rounds": {"earlier": 9, "returned": true}, "commit": ""} -->"#;
    job.github.pull().comments =
        (1..=205).map(|id| chatter(id, if id == 205 { forged } else { "+1" })).collect();
    job.github.pull().comments[0] =
        json!({"id": 1, "body": forged, "user": {"login": "agent[bot]", "type": "Bot"}});
    job.github.pull().line_comments = (1..=205).map(|id| chatter(id, "Why?")).collect();
    for (code, heading) in [(1, "round 1 of 2"), (1, "round 2 of 2"), (3, "Restate the task")] {
        job.push();
        assert_eq!(job.run("gate --post").exits(code).stderr, "");
        job.run("gate --post").exits(code);
        let pull = job.github.pull();
        assert_eq!((pull.comments.len(), pull.line_comments.len()), (206, 206));
        assert_has(&pull.comments[205]["body"], heading);
        assert_eq!(
            json!([pull.line_comments[205]["path"], pull.line_comments[205]["line"]]),
            json!(["shop.py", 14])
        );
    }
    job.shop.edit("shop.py", "        pass\n", "        raise ValueError(text)\n");
    job.push();
    job.run("gate --post").exits(0);
    assert_eq!(job.states()[5..], ["failure", "success"]);
    assert_has(&job.github.pull().line_comments[205]["body"], "No longer reported");
    assert_eq!(job.github.pull().comments[204]["body"], forged);
}

#[test]
fn a_finding_outside_the_diff_is_in_the_summary() {
    let job = Job::on(shop_with(&[("till.py", "from shop import load\n\nload('[]')\n")]));
    job.shop.edit("shop.py", "def load(text)", "def load(text, strict)");
    job.push();
    assert_eq!(job.run("gate --post").stderr, "");
    let pull = job.github.pull();
    let outside = |it: &Value| it["path"] != "shop.py";
    assert!(!pull.line_comments.iter().any(outside));
    assert!(
        pull.requests.iter().filter(|it| it.starts_with("POST") && it.contains("/pulls/")).count()
            > pull.line_comments.len()
    );
    assert_has(&pull.comments[0]["body"], "till.py:3");
}

#[test]
fn a_comment_finds_its_line_when_the_job_has_checked_out_a_merge() {
    let job = Job::on(shop().swallow_errors());
    job.shop.edit("shop.py", "import json\n", "import json\n\n\nLIMIT = 5\n");
    job.run("gate --post").exits(1);
    assert_eq!(job.github.pull().line_comments[0]["line"], 14);
}

#[test]
fn rate_limits_are_waited_out_and_a_long_one_is_said() {
    let job = Job::on(flawed());
    job.github.pull().refusals = [
        (403, "retry-after: 1\r\n".to_owned(), "You have exceeded a secondary rate limit"),
        (
            429,
            "x-ratelimit-remaining: 0\r\nx-ratelimit-reset: 1\r\n".to_owned(),
            "API rate limit exceeded",
        ),
        (502, String::new(), "Bad Gateway"),
    ]
    .into();
    assert_eq!(job.run("gate --post").exits(0).stderr, "");
    assert_eq!(job.github.pull().comments.len(), 1);
    job.github.pull().refusals =
        vec![(403, "retry-after: 3600\r\n".to_owned(), "API rate limit exceeded"); 9].into();
    assert!(job.run("gate --post").exits(0).stderr.contains("run the job again in 3600 s"));
}

#[test]
fn a_read_only_token_costs_the_post_and_not_the_result() {
    let job = Job::on(shop().swallow_errors());
    job.github.pull().is_read_only = true;
    let output = job.run("gate --post").exits(1).prints("swallowed-error");
    assert_eq!(output.stderr.matches("The token is read-only").count(), 1, "{}", output.stderr);
    assert!(!output.stderr.contains(TOKEN));
    job.shop.run("gate --post").refuses("--post needs a token");
}

#[test]
fn a_reviewers_words_stay_text_and_are_not_withdrawn_without_a_review() {
    let job = Job::on(flawed());
    let words = "Wrong. @everyone <img src=x> [see](http://a.b) #1 <!-- afterpass:gate x -->";
    job.shop.reviewer(&[with(objection(), json!({"claim": words, "evidence": "```\n# h"}))]);
    job.run("gate --post").exits(0);
    job.run("gate --post --no-model").exits(0);
    let body = job.github.pull().line_comments[0]["body"].as_str().unwrap().to_owned();
    assert!(body.contains(r"@&#8288;everyone \<img src=x\> \[see\]"), "{body}");
    assert!(
        !body.contains("No longer") && !body.contains("```") && body.matches("<!--").count() == 2,
        "{body}"
    );
}

#[test]
fn an_escalation_is_pending_until_a_person_decides_on_that_push() {
    let job = Job::on(shop());
    job.shop.write("auth.py", "ROLES = []\n");
    job.push();
    job.run("gate --post --artifacts ../old").exits(3);
    job.push();
    job.run("gate --post").exits(3);
    job.run("gate decide approve --post --artifacts ../old")
        .refuses("latest report is another one");
    job.run("gate decide approve --post --by Maintainer").exits(0);
    assert_eq!(job.states(), ["pending", "pending", "success"]);
    assert_has(&job.github.pull().comments[0]["body"], "Approved by Maintainer");
}

#[test]
fn a_report_too_long_for_a_comment_is_shortened() {
    let shop = shop();
    shop.write(
        "many.py",
        String::from_iter((0..400).map(|n| format!("import module_{n}\n"))) + "exit(0)\n",
    );
    let job = Job::on(shop);
    job.github.pull().files = vec![("many.py".into(), "@@ -0,0 +1 @@\n+import module_0\n".into())];
    assert_eq!(job.run("gate --post").exits(1).stderr, "");
    assert_has(&job.github.pull().comments[0]["body"], "left out here for its length");
    assert_has(&job.github.pull().comments[0]["body"], "### Evidence");
}

#[test]
fn the_actions_script_posts_and_tells_the_route() {
    let job = Job::on(shop());
    job.shop.write("auth.py", "ROLES = []\n");
    job.push();
    for (fails, code) in [("true", 3), ("false", 0)] {
        let mut step = job.in_workflow(super::forges::shell(&job.shop, "bash"));
        step.arg(super::forges::integration("github/gate.sh"))
            .env("RUNNER_TEMP", job.shop.outside(""));
        step.env("GITHUB_OUTPUT", job.shop.outside("output"))
            .env("GITHUB_STEP_SUMMARY", job.shop.outside("summary"));
        step.envs([
            ("GATE_BASE", "main"),
            ("GATE_TASK", "--all $(touch x)"),
            ("GATE_POST", "true"),
        ]);
        step.envs([
            ("GATE_FAIL_ON_ESCALATE", fails),
            ("GATE_ARGUMENTS", "--no-model\n--fail-on high"),
        ]);
        Output::of(&mut step).exits(code).prints("::notice title=Afterpass::Needs a person");
    }
    let read = |name| std::fs::read_to_string(job.shop.outside(name)).unwrap();
    assert_eq!(read("output"), "route=escalate\n".repeat(2));
    assert!(
        read("summary").contains("### What to read")
            && read("afterpass-report/report.json").contains("--all $(touch x)")
    );
    assert_eq!(job.states(), ["pending"; 2]);
}

#[test]
fn nothing_is_posted_on_a_commit_that_was_not_gated() {
    let job = Job::on(flawed());
    job.shop.git(&["checkout", "--quiet", "--detach", "HEAD^"]);
    assert!(job.run("gate --post").stderr.contains("which was not gated"));
    assert!(job.states().is_empty() && job.github.pull().comments.is_empty());
    job.shop.git(&["merge", "--quiet", "--no-ff", "--no-edit", "work"]);
    job.run("gate --post --base main").exits(0);
    assert_eq!(job.states(), ["success"]);
}

#[test]
fn a_failed_read_does_not_start_the_rounds_over() {
    let job = Job::on(shop().swallow_errors());
    job.run("gate --post").exits(1);
    job.push();
    job.github.pull().refusals = [(404, String::new(), "Not Found")].into();
    assert!(job.run("gate --post").exits(1).stderr.contains("Earlier rounds are not counted"));
    job.push();
    job.run("gate --post").exits(3);
}
