//! Where Afterpass keeps the user's settings, sessions and caches.

use std::path::PathBuf;

use afterpass_platform::FOLDERS;
use afterpass_protocol::{Caller, Error, ErrorKind, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    state: PathBuf,
    cache: PathBuf,
}

impl Home {
    /// `AFTERPASS_HOME`, or else the platform's folders. Creates nothing.
    pub fn locate(caller: &Caller) -> Result<Self> {
        let variable = |name| caller.env.get(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        if let Some(home) = variable("AFTERPASS_HOME") {
            let home = caller.cwd.join(home);
            return Ok(Self { state: home.join("state"), cache: home.join("cache"), config: home });
        }
        let folder = |xdg, usual| {
            let chosen = variable(xdg).filter(|path| path.is_absolute());
            let parent = chosen.or_else(|| Some(caller.cwd.join(variable("HOME")?).join(usual)));
            parent.map(|parent| parent.join("afterpass")).ok_or_else(|| {
                Error::new(
                    ErrorKind::Configuration,
                    "there is no home folder: neither HOME nor AFTERPASS_HOME is set",
                    "Set AFTERPASS_HOME to a folder for settings, sessions and caches.",
                )
            })
        };
        Ok(Self {
            config: folder("XDG_CONFIG_HOME", FOLDERS.config)?,
            state: folder("XDG_STATE_HOME", FOLDERS.state)?,
            cache: folder("XDG_CACHE_HOME", FOLDERS.cache)?,
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// User data, such as sessions.
    pub fn state_dir(&self) -> PathBuf {
        self.state.clone()
    }

    /// Disposable.
    pub fn cache_dir(&self) -> PathBuf {
        self.cache.clone()
    }
}
