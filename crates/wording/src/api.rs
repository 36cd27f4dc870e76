//! A dependency's symbol, for a terminal and for a model.

use afterpass_protocol::{Api, ApiOrigin};

/// It holds the dependency's own text as it is.
pub fn text(api: &Api) -> String {
    let place = api
        .line
        .filter(|_| matches!(api.origin, ApiOrigin::Source | ApiOrigin::Declarations))
        .map(|it| format!(":{it}"));
    let origin = match api.origin {
        ApiOrigin::Source => "its source",
        ApiOrigin::Declarations => "its declarations",
        ApiOrigin::SourcesJar => "its sources JAR",
        ApiOrigin::Decompiled => "its bytecode, decompiled",
        ApiOrigin::Bytecode => "its bytecode",
    };
    let package = format!("{} {}", api.package, api.version);
    let mut blocks = vec![format!(
        "{}, a {} of {}\nFrom {origin}: {}{}",
        api.symbol,
        api.kind,
        package.trim_end(),
        api.file,
        place.unwrap_or_default()
    )];
    blocks.extend(
        api.deprecated.as_ref().map(|it| format!("Deprecated. {it}").trim_end().to_owned()),
    );
    blocks.push(api.signatures.join("\n"));
    blocks
        .extend((!api.members.is_empty()).then(|| format!("Members: {}", api.members.join(", "))));
    blocks.extend(
        Some(&api.source)
            .filter(|it| it.trim_end_matches(';') != api.signatures.join("\n"))
            .cloned(),
    );
    blocks.push(
        Vec::from_iter(api.not_verified.iter().map(|it| format!("Not checked  {it}"))).join("\n"),
    );
    blocks.retain(|it| !it.is_empty());
    blocks.join("\n\n") + "\n"
}
