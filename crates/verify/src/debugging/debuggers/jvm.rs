//! The JDK's debug interface. Every JVM of the run connects to a probe that is a JVM of its own.

use std::path::PathBuf;

use super::{Debugger, Launch, Post, program};
use crate::debugging::TICK;
use crate::debugging::sightings::Sighting;
use crate::environment::Environment;
use crate::execution::Execution;
use crate::process::{Ending, Process};

const REMEDY: &str = "Install a whole JDK, 17 or later, and put it on PATH or in JAVA_HOME.";

pub(super) struct Jdi;

fn java(environment: &Environment) -> Option<PathBuf> {
    let chosen = environment.get("JAVA_HOME").map(|home| format!("{home}/bin/java"));
    chosen.and_then(|it| program(environment, &it)).or_else(|| program(environment, "java"))
}

impl Debugger for Jdi {
    fn name(&self) -> &'static str {
        "the JDK's debug interface"
    }

    fn is_at_hand(&self, execution: &Execution) -> bool {
        java(&execution.environment).is_some()
    }

    fn attach(&self, launch: Launch, post: &Post) -> Result<(), String> {
        let port: u16 = loop {
            let written = std::fs::read_to_string(post.folder.join("port")).unwrap_or_default();
            match written.strip_suffix('\n').map(str::parse) {
                Some(Ok(port)) => break port,
                _ if post.stop.is_cancelled() => {
                    return Err(format!("The JDK's debugger did not start in time. {REMEDY}"));
                }
                _ => std::thread::sleep(TICK),
            }
        };
        let agent = format!("-agentlib:jdwp=transport=dt_socket,server=n,address=127.0.0.1:{port}");
        launch.environment.append("JAVA_TOOL_OPTIONS", &agent);
        // Maven and Gradle keep the names of variables anyway.
        launch.environment.append("JDK_JAVAC_OPTIONS", "-g");
        for step in &mut launch.plan.before {
            step.env.entry("JDK_JAVAC_OPTIONS".into()).or_insert("-g".into());
        }
        Ok(())
    }

    fn serve(&self, post: &Post) {
        if let Err(why) = run_probe(post) {
            post.report(Sighting::Failed { why });
        }
    }
}

fn run_probe(post: &Post) -> Result<(), String> {
    let java = java(post.environment).ok_or(format!("`java` is not installed. {REMEDY}"))?;
    let probe = post.install("Probe.java", include_str!("Probe.java"))?;
    let watch = post.watch;
    let options = [
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "--add-exports=jdk.jdi/com.sun.tools.example.debug.expr=ALL-UNNAMED",
    ];
    let mut arguments = Vec::from(options.map(String::from));
    arguments.push(probe.to_string_lossy().into_owned());
    arguments.extend([watch.kind.to_string(), watch.hits.to_string(), watch.depth.to_string()]);
    arguments.extend(watch.condition.iter().map(|it| format!("if {it}")));
    arguments.extend(watch.expressions.iter().map(|it| format!("show {it}")));
    arguments.extend(watch.places.iter().map(|it| {
        let file = crate::plan::file_name(&it.file);
        format!(
            "at {}/{file}/{}/{}/{}/{}",
            it.package, it.name, it.line, it.first_line, it.last_line
        )
    }));
    let (folder, environment, cancel) = (post.folder, post.environment, post.stop);
    let process = Process {
        program: &java,
        arguments: &arguments,
        folder,
        environment,
        cancel,
        stop_at: None,
    };
    let mut first_words = None;
    let ending = process.run(&mut |line| {
        if !line.starts_with("Picked up") {
            first_words.get_or_insert(line.to_owned());
        }
    });
    match ending {
        Ok(Ending::Cancelled) => Ok(()),
        Ok(_) => {
            Err(format!("The JDK's debugger ended: {}. {REMEDY}", first_words.unwrap_or_default()))
        }
        Err(error) => Err(format!("`java` could not be started ({error}). {REMEDY}")),
    }
}
