//! The listening socket, and the lock that gives the right to it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use afterpass_protocol::{Error, Result};
use tokio::net::{UnixListener, UnixStream};

use super::address::{Address, identity};

pub struct Door {
    address: Address,
    lock: File,
    /// With the identity of its file.
    listener: Option<(UnixListener, (u64, u64))>,
}

impl Door {
    pub fn open(address: &Address, lock: File) -> Result<Self> {
        let mut door = Self { address: address.clone(), lock, listener: None };
        door.listen().map(|()| door)
    }

    /// Replaces whatever has the socket's name: with the lock held, it is nobody's.
    pub fn listen(&mut self) -> Result<()> {
        self.address.make_folders()?;
        let socket = &self.address.socket;
        let bind = || -> io::Result<_> {
            fs::remove_file(socket).ok();
            let listener = UnixListener::bind(socket)?;
            fs::set_permissions(socket, Permissions::from_mode(0o600))?;
            Ok((listener, identity(&fs::metadata(socket)?)))
        };
        let failed = |error| Error::io(format_args!("listen on {}", socket.display()), error);
        self.listener = Some(bind().map_err(failed)?);
        Ok(())
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        match &self.listener {
            Some((listener, _)) => Ok(listener.accept().await?.0),
            None => std::future::pending().await,
        }
    }

    /// False once the state folder is removed.
    pub fn has_lock_file(&self) -> bool {
        self.lock.metadata().is_ok_and(|held| is_named(identity(&held), &self.address.lock))
    }

    pub fn has_socket_file(&self) -> bool {
        self.listener.as_ref().is_some_and(|(_, file)| is_named(*file, &self.address.socket))
    }

    /// Returns those who had connected and were not yet accepted. Whoever comes later fails to
    /// connect, so nobody is left with a connection that is never served.
    pub fn close(&mut self) -> Vec<UnixStream> {
        if self.has_socket_file() {
            fs::remove_file(&self.address.socket).ok();
        }
        let Some(Ok(listener)) = self.listener.take().map(|(it, _)| it.into_std()) else {
            return Vec::new();
        };
        // Turns away a client that has found the file already. Only Linux allows it.
        rustix::net::shutdown(&listener, rustix::net::Shutdown::Read).ok();
        let waiting = listener.incoming().map_while(io::Result::ok);
        let adopt = |stream: std::os::unix::net::UnixStream| {
            stream.set_nonblocking(true).and_then(|()| UnixStream::from_std(stream)).ok()
        };
        waiting.filter_map(adopt).collect()
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.close();
        if self.has_lock_file() {
            fs::remove_file(&self.address.lock).ok();
        }
    }
}

fn is_named(file: (u64, u64), path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|named| identity(&named) == file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn closing_hands_over_who_has_connected_and_turns_away_the_rest() {
        let folder = tempfile::tempdir().unwrap();
        let [repository, socket, lock, log] = ["r", "s", "k", "l"].map(|it| folder.path().join(it));
        let address = Address { caller: Default::default(), repository, socket, lock, log };
        let mut door = Door::open(&address, File::create(&address.lock).unwrap()).unwrap();
        let _early = std::os::unix::net::UnixStream::connect(&address.socket).unwrap();
        assert_eq!(door.close().len(), 1);
        assert!(UnixStream::connect(&address.socket).await.is_err());
    }
}
