//! The daemon's life: accept clients until told to stop, or until of no more use.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::net::UnixStream;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tracing::{info, warn};

use super::address::{Address, own_user};
use super::door::Door;
use crate::connection::hang_up::has_no_reader;
use crate::{Server, connection};

const TICK: Duration = Duration::from_millis(250);
/// Between two looks at whether to end, which is all that an idle daemon does.
const ROUND: Duration = Duration::from_secs(1);
/// For cancelled work to end its processes.
const WORK_GRACE: Duration = Duration::from_secs(20);
/// For clients to fetch the packets of the sessions that were cancelled.
const CLIENT_GRACE: Duration = Duration::from_secs(2);

pub struct Signals([Signal; 3]);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
        let [terminate, interrupt, hangup] = kinds.map(signal);
        Ok(Self([terminate?, interrupt?, hangup?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt, hangup] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    }
}

struct Clients {
    server: Arc<Server>,
    connections: JoinSet<()>,
}

impl Clients {
    fn admit(&mut self, stream: UnixStream) {
        if !stream.peer_cred().is_ok_and(|peer| peer.uid() == own_user()) {
            return warn!("turned away a client of another user");
        }
        let server = Arc::clone(&self.server);
        self.connections.spawn(async move {
            let (read, write) = stream.into_split();
            connection::serve(&server, read, write, |read| has_no_reader(read.as_ref())).await;
        });
    }
}

pub async fn serve(mut door: Door, mut signals: Signals, address: &Address, idle: Duration) {
    let version = env!("CARGO_PKG_VERSION");
    info!(pid = std::process::id(), version, repository = ?address.repository, "started");
    let mut clients = Clients { server: Arc::default(), connections: JoinSet::new() };
    let server = Arc::clone(&clients.server);
    server.own_worktree(address.caller.clone());
    let mut ticks = interval(ROUND);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut last_used = Instant::now();

    let reason = loop {
        tokio::select! {
            () = signals.next() => break "asked to",
            accepted = door.accept() => match accepted {
                Ok(stream) => clients.admit(stream),
                Err(error) => {
                    // Such as no descriptor being free, which an instant retry would not mend.
                    warn!(%error, "could not accept a client");
                    sleep(TICK).await;
                }
            },
            Some(_) = clients.connections.join_next() => last_used = Instant::now(),
            _ = ticks.tick() => {
                if !clients.connections.is_empty() || server.state.is_working() {
                    last_used = Instant::now();
                } else if let Some(reason) = reason_to_end(&door, address, last_used.elapsed() >= idle) {
                    let latecomers = door.close();
                    if latecomers.is_empty() {
                        break reason;
                    }
                    latecomers.into_iter().for_each(|stream| clients.admit(stream));
                }
                // After latecomers, or when a cleaner of temporary files took the socket.
                if door.has_lock_file() && !door.has_socket_file() && let Err(error) = door.listen() {
                    warn!(%error, "could not listen again");
                }
            }
        }
    };

    info!(reason, "stopping");
    door.close().into_iter().for_each(|stream| clients.admit(stream));
    let had_work = server.state.is_working();
    if timeout(WORK_GRACE, server.shut_down()).await.is_err() {
        warn!("some work did not end when cancelled");
    }
    let grace = if had_work { CLIENT_GRACE } else { TICK };
    let all_left = async { while clients.connections.join_next().await.is_some() {} };
    timeout(grace, all_left).await.ok();
    clients.connections.shutdown().await;
    // An `apply` that began meanwhile runs to its end.
    timeout(CLIENT_GRACE, server.shut_down()).await.ok();
    info!("stopped");
}

fn reason_to_end(door: &Door, address: &Address, is_idle: bool) -> Option<&'static str> {
    if !address.repository.exists() {
        Some("the repository is gone")
    } else if !door.has_lock_file() {
        Some("the state folder is gone")
    } else {
        is_idle.then_some("idle")
    }
}
