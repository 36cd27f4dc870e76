//! The state of the set-up, and the step that would enable a model.

use afterpass_protocol::{Checkup, Health};

use super::escape::{plain, plain_lines};
use super::{Palette, count};

const LOCAL_SERVER: &str =
    "[models.flagship]\napi = \"openai\"\nurl = \"http://127.0.0.1:8080/v1\"\nmodel = \"its-name\"";

pub fn checkup(checkup: &Checkup, palette: Palette) -> String {
    let broken = checkup.checks.iter().filter(|check| check.health == Health::Broken).count();
    let lacks_model =
        checkup.checks.iter().any(|it| it.name == "model" && it.health == Health::Absent);
    let verdict = match broken {
        0 if lacks_model => palette.good("Ready, without a model"),
        0 => palette.good("Ready"),
        _ => palette.bad(format!("Needs you: {}", count(broken, "problem"))),
    };
    let width = checkup.checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    let rows = checkup.checks.iter().map(|check| {
        let health = format!("{:6}", check.health.to_string());
        let health = if check.health == Health::Broken { palette.bad(health) } else { health };
        format!(
            "{}  {health}  {}",
            palette.strong(format!("{:width$}", check.name)),
            plain(&check.detail)
        )
    });
    let mut blocks = vec![verdict, Vec::from_iter(rows).join("\n")];
    let file = plain(&checkup.config_file.to_string_lossy());
    blocks.extend(checkup.offers.iter().map(|offer| {
        format!(
            "{}. To use it, add this to {file}:\n\n{}",
            plain(&offer.found),
            plain_lines(&offer.settings)
        )
    }));
    if lacks_model && checkup.offers.is_empty() {
        blocks.push(format!(
            "No key, local server or coding agent was found. For any server that speaks OpenAI's \
             or Anthropic's API, add the like of this to {file}:\n\n{LOCAL_SERVER}"
        ));
    }
    blocks.join("\n\n") + "\n"
}
