//! A JavaScript name that nothing declares may be a global, so the resolver never calls it missing.

use afterpass_index::Resolution;
use afterpass_syntax::{Expression, Family, Names};

use super::revisions::Site;

/// Runtimes, test runners and frameworks supply these.
const GLOBALS: Names = Names(
    "fetch process crypto performance console global* window document navigator location btoa atob \
     Buffer Blob File FormData Headers Request Response URL* TextEncoder TextDecoder Abort* *Stream Event* Promise \
     WebSocket Worker Map Set Symbol React JSX setTimeout setInterval setImmediate clearTimeout \
     clearInterval clearImmediate *AnimationFrame *IdleCallback *EventListener dispatchEvent \
     postMessage queueMicrotask structuredClone parseInt parseFloat isNaN isFinite encodeURI* decodeURI* matchMedia \
     getComputedStyle getSelection createImageBitmap scroll* importScripts reportError *Picker acquire* \
     describe it test expect expectTypeOf assert vi jest suite before* after* spyOn use* define* __* $*",
);

/// Whether `site` is a plain name that its file does not declare, and that is no known global.
pub fn is_unbound(site: &Site, resolution: &Resolution) -> bool {
    let (document, name) = (&site.document, site.name());
    let Expression::Name { scope, .. } = *site.expression() else { return false };
    let model = document.model();
    document.language.is_some_and(|it| it.family == Family::JavaScript)
        && (*resolution == Resolution::Unknown || matches!(resolution, Resolution::External(it) if it == name))
        && model.outwards(scope).all(|scope| model.named_in(scope, name).next().is_none())
        && document.facts.errors.is_empty()
        && !GLOBALS.has(name)
        // In a plain script, other scripts' names are in reach.
        && (!document.facts.imports.is_empty() || document.text.as_str().contains("export"))
        && !document.path.ends_with(".d.ts")
}
