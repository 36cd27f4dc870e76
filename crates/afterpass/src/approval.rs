//! Asks the person at the terminal whether a model's command may run.

use afterpass_protocol::CommandRequest;
use tokio::sync::mpsc;

use crate::render::plain;
use crate::terminal;

#[derive(Default)]
pub struct Prompt {
    /// The number of the command that is on the screen, and of the last one that was.
    shown: Option<u32>,
    last: u32,
    /// Started with the first question, so that a quiet session leaves stdin alone.
    lines: Option<mpsc::UnboundedReceiver<String>>,
}

impl Prompt {
    pub fn show(&mut self, pending: Option<CommandRequest>) {
        let Some(CommandRequest { number, command, reason, .. }) = pending else {
            return self
                .shown
                .take()
                .map_or((), |_| terminal::tell("\nIt is no longer waiting.\n"));
        };
        if number <= self.last {
            return;
        }
        (self.shown, self.last) = (Some(number), number);
        // What was typed before the question is no answer to it.
        rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
        let lines = self.lines.get_or_insert_with(read_lines);
        while lines.try_recv().is_ok() {}
        let command =
            String::from_iter(command.lines().map(|line| format!("    {}\n", plain(line))));
        let reason =
            if reason.is_empty() { reason } else { format!("Its reason: {}\n", plain(&reason)) };
        terminal::tell(&format!(
            "\nThe model wants to run this in the shadow copy:\n{command}{reason}Allow it? [y/N] "
        ));
    }

    /// Never ends while nothing is asked.
    pub async fn answer(&mut self) -> (u32, bool) {
        let (Some(number), Some(lines)) = (self.shown, &mut self.lines) else {
            return std::future::pending().await;
        };
        let line = lines.recv().await.unwrap_or_default();
        self.shown = None;
        (number, matches!(&*line.trim().to_lowercase(), "y" | "yes"))
    }
}

fn read_lines() -> mpsc::UnboundedReceiver<String> {
    let (sender, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}
