//! Tells a client that has gone from one that has only stopped sending.

use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// The runtime has no event for a hang-up that follows the end of the input.
const PAUSE: Duration = Duration::from_millis(50);

/// Whether nobody is left to read what is written to this socket or pipe.
pub fn has_no_reader(output: impl AsFd) -> bool {
    let mut asked = [PollFd::new(&output, PollFlags::OUT)];
    poll(&mut asked, Some(&Timespec::default())).is_ok()
        && asked[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}

pub async fn wait_until(is_gone: impl Fn() -> bool) {
    while !is_gone() {
        tokio::time::sleep(PAUSE).await;
    }
}

#[cfg(test)]
mod tests {
    use std::net::Shutdown;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[tokio::test]
    async fn a_reader_is_there_until_it_closes() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let (reader, writer) = std::io::pipe().unwrap();
        theirs.shutdown(Shutdown::Write).unwrap();
        assert!(!has_no_reader(&ours) && !has_no_reader(&writer));
        assert!(!has_no_reader(tempfile::tempfile().unwrap()));
        drop((theirs, reader));
        wait_until(|| has_no_reader(&ours) && has_no_reader(&writer)).await;
    }
}
