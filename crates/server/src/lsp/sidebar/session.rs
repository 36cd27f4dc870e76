//! The latest session: where it stands, what it asks, and what can be done next.

use afterpass_protocol::{
    Action, ActionKind, AttemptResult, Icon, Input, Item, Notice, Outcome, Packet, Route,
    SessionState, StopReason,
};
use afterpass_wording::escape::plain_lines;
use afterpass_wording::verdict::verdict;
use afterpass_wording::{attempts, count, stops};

use super::item::{Row, items, line};
use super::{Sight, Step};

impl Sight<'_> {
    pub(super) fn session(&self) -> Vec<Item> {
        let mut rows = Vec::from_iter(self.known.fault.iter().map(Row::error));
        if let Some(packet) = self.packet() {
            rows.push(self.headline(packet));
            rows.extend(self.pending_command());
            rows.extend(self.question(packet));
            rows.extend(self.patch(packet));
            rows.extend(self.buttons(packet).into_iter().map(Row::button));
        }
        if self.is_restricted {
            rows.push(
                Row::new("Trust this workspace to clean up: a session runs its tests.")
                    .icon(Icon::Info),
            );
        } else if !self.is_running() {
            rows.push(Row::button(self.action(Step::Start(None))));
        }
        items(rows)
    }

    /// In a few words, and then in detail.
    pub(super) fn standing(&self) -> Option<(String, String)> {
        let verdict = verdict(&self.wording()?);
        Some(match self.packet()?.state {
            SessionState::Running => (
                "Cleaning up".into(),
                self.activity.as_ref().map(ToString::to_string).unwrap_or_default(),
            ),
            SessionState::Undone if !self.is_stale() => ("Undone".into(), verdict.detail),
            _ => (verdict.words.into(), verdict.detail),
        })
    }

    fn headline(&self, packet: &Packet) -> Row {
        let (words, detail) = self.standing().unwrap_or_default();
        let is_open = matches!(packet.state, SessionState::Finished | SessionState::Undone);
        let icon = match packet.state {
            SessionState::Running => Icon::Running,
            SessionState::Rejected => Icon::Info,
            _ if is_open && (self.is_stale() || packet.outcome == Outcome::Handoff) => {
                Icon::Warning
            }
            _ => Icon::Passed,
        };
        let parts =
            if self.is_stale() && is_open { vec![&*detail] } else { detail.split(", ").collect() };
        let details =
            parts.into_iter().filter(|it| !matches!(*it, "" | "a question")).map(Row::new);
        let stops = stops::stops(packet)
            .into_iter()
            .filter(|_| is_open)
            .filter_map(|it| without_commands(&it))
            .map(|it| Row::new(it).icon(Icon::Info));
        let row = Row::new(&words)
            .id("headline")
            .icon(icon)
            .tooltip(format!("{words}: {detail}\nSession {}", packet.session));
        row.children(details.chain(stops)).expanded()
    }

    fn pending_command(&self) -> Option<Row> {
        let (summary, answers) = (self.summary()?, self.command_answers()?);
        let command = summary.pending_command.as_ref()?;
        let reason = Some(&command.reason)
            .filter(|it| !it.is_empty())
            .map(|it| Row::new(format!("It says: {it}")));
        let buttons = answers.clone().map(Row::button);
        let rows = [Row::new(&command.command).icon(Icon::Command)]
            .into_iter()
            .chain(reason)
            .chain(buttons);
        let row =
            Row::new("The model wants to run a command").id(format!("command {}", command.number));
        Some(row.icon(Icon::Question).actions(answers).children(rows).expanded())
    }

    /// To allow it, a person has seen all of it.
    fn command_answers(&self) -> Option<[Action; 2]> {
        let summary = self.summary()?;
        let command = summary.pending_command.as_ref()?;
        let [allow, deny] = [true, false].map(|is_allowed| {
            self.action(Step::Command {
                session: summary.session.clone(),
                number: command.number,
                is_allowed,
            })
        });
        let question =
            format!("Run this in the copy of your project?\n\n{}", plain_lines(&command.command));
        Some([Action { confirmation: Some(question), ..allow }, deny])
    }

    fn question(&self, packet: &Packet) -> Option<Row> {
        let asked =
            packet.questions.last().filter(|it| it.answer.is_none() && self.can_resume(packet))?;
        let answer = |option: Option<&String>| Action {
            confirmation: widening(packet, &[]),
            ..self.action(Step::Answer(packet.session.clone(), option.cloned()))
        };
        let typed = answer(None);
        let input = typed.input.clone().map(|it| Input {
            prompt: line(&asked.question),
            options: asked.options.iter().map(|it| line(it)).collect(),
            ..it
        });
        let typed = Action { input, ..typed };
        let options = asked
            .options
            .iter()
            .map(|it| Row::new(it).icon(Icon::Button).actions([answer(Some(it))]));
        let other =
            Row::new("Answer in your own words").icon(Icon::Button).actions([typed.clone()]);
        Some(
            Row::new(&asked.question)
                .icon(Icon::Question)
                .actions([typed])
                .children(options.chain([other]))
                .expanded(),
        )
    }

    fn patch(&self, packet: &Packet) -> Option<Row> {
        let diff =
            |file: Option<&String>| self.action(Step::Diff(packet.session.clone(), file.cloned()));
        let files = patched_files(packet);
        let rows = files.iter().map(|&file| {
            let reasons = packet.edits.iter().filter(|it| it.file == *file).map(|it| &*it.reason);
            let reasons = Vec::from_iter(reasons);
            let row = Row::new(file).icon(Icon::File).description(count(reasons.len(), "edit"));
            row.tooltip(reasons.join("\n")).actions([diff(Some(file))])
        });
        let title = if self.is_running() { "Patch so far" } else { "Patch" };
        let row = Row::new(title)
            .id("patch")
            .tooltip("Show it in the diff view")
            .description(count(files.len(), "file"))
            .actions([diff(None)]);
        (!files.is_empty()).then(|| row.children(rows).expanded())
    }

    fn can_resume(&self, packet: &Packet) -> bool {
        matches!(packet.state, SessionState::Finished | SessionState::Undone)
            && packet.outcome == Outcome::Handoff
            && !self.is_stale()
            && !self.is_restricted
    }

    fn buttons(&self, packet: &Packet) -> Vec<Action> {
        let id = || packet.session.clone();
        let steps = match packet.state {
            SessionState::Running => vec![Step::Cancel(id())],
            SessionState::Applied => vec![Step::Undo(id())],
            SessionState::Finished | SessionState::Undone if !packet.patch.is_empty() => {
                vec![
                    Step::Approve { session: id(), is_tested: packet.patch_tested },
                    Step::Reject(id()),
                ]
            }
            _ => Vec::new(),
        };
        let mut actions = Vec::from_iter(steps.into_iter().map(|step| self.action(step)));
        for approve in
            actions.iter_mut().filter(|it| it.kind == ActionKind::Approve && self.is_stale())
        {
            let question =
                "The files have changed since this patch was tested. Merge it with your edits?";
            approve.confirmation.get_or_insert_with(|| question.to_owned());
        }
        actions.extend(self.can_resume(packet).then(|| self.resumption(packet)));
        actions
    }

    fn resumption(&self, packet: &Packet) -> Action {
        let confirmation = widening(packet, &packet.suggested_scope);
        Action { confirmation, ..self.action(Step::Resume(packet.session.clone())) }
    }

    pub(super) fn attempts(&self) -> Vec<Item> {
        let Some(packet) = self.packet() else { return items([Row::new("No session yet")]) };
        let safe = packet.routing.iter().rfind(|it| it.route == Route::Tool);
        let safe = safe.map(|it| {
            Row::new("Safe fixes")
                .description(format!("{}, without a model", count(it.findings.len(), "finding")))
                .icon(Icon::Info)
        });
        let made = packet.attempts.iter().zip(1..).map(|(attempt, number)| {
            let is_running = attempt.result == AttemptResult::Unfinished && self.is_running();
            let icon = match attempt.result {
                _ if is_running => Icon::Running,
                AttemptResult::Accepted => Icon::Passed,
                AttemptResult::Asked => Icon::Question,
                _ => Icon::Warning,
            };
            let said = Some(&attempt.summary)
                .filter(|it| !it.is_empty())
                .map(|it| format!("It said: {it}"));
            let edited =
                (!attempt.files.is_empty()).then(|| format!("Edited {}", attempt.files.join(", ")));
            let details = [
                Some(attempt.detail.clone()),
                edited,
                said,
                attempts::spent(attempt.spent),
                Some(attempt.routing.reason.clone()),
            ];
            let result = if is_running { "running".to_owned() } else { attempt.result.to_string() };
            let row = Row::new(format!("{number}. {result}"))
                .id(number)
                .description(&attempt.model)
                .icon(icon);
            row.children(details.into_iter().flatten().filter(|it| !it.is_empty()).map(Row::new))
        });
        let commands =
            attempts::commands(packet).into_iter().map(|it| Row::new(it).icon(Icon::Command));
        let mut rows = Vec::from_iter(safe.into_iter().chain(made).chain(commands));
        rows.extend(rows.is_empty().then(|| Row::new("No model or agent has been asked")));
        items(rows)
    }

    /// `endings` counts the sessions that have ended before this editor's eyes.
    pub(super) fn notice(&self, endings: usize, actions: &[Action]) -> Option<Notice> {
        let (summary, (words, detail)) = (self.summary()?, self.standing()?);
        let offered = |kinds: &[ActionKind]| {
            actions.iter().filter(|it| kinds.contains(&it.kind)).cloned().collect()
        };
        if let Some(command) = &summary.pending_command {
            return Some(Notice {
                id: format!("{} command {}", summary.session, command.number),
                text: inert(&format!("The model wants to run: {}", command.command)),
                is_warning: true,
                actions: offered(&[ActionKind::Allow, ActionKind::Deny]),
            });
        }
        let is_news = endings > 0 && summary.state == SessionState::Finished && !self.is_stale();
        is_news.then(|| Notice {
            id: format!("{} ending {endings}", summary.session),
            text: inert(&if detail.is_empty() { words } else { format!("{words}: {detail}") }),
            is_warning: summary.outcome == Some(Outcome::Handoff),
            actions: offered(&[ActionKind::Answer, ActionKind::Diff, ActionKind::Approve]),
        })
    }
}

pub(super) fn patched_files(packet: &Packet) -> Vec<&String> {
    std::collections::BTreeSet::from_iter(packet.edits.iter().map(|edit| &edit.file))
        .into_iter()
        .collect()
}

/// Some editors follow Markdown links in a notification.
fn inert(text: &str) -> String {
    line(text).replace("](", "] (")
}

/// A stop's sentences, without its code and without what a terminal would type: there are buttons.
fn without_commands(stop: &str) -> Option<String> {
    let why = stop.split_once(": ").map_or(stop, |it| it.1);
    let sentences = why.split_inclusive(". ").flat_map(|it| it.split_inclusive("; "));
    let kept = String::from_iter(
        sentences.filter(|it| !it.contains("`afterpass resume") && !it.contains("`--")),
    );
    let mut letters = kept.trim_end_matches([' ', ';']).chars();
    Some(letters.next()?.to_uppercase().chain(letters).collect())
}

/// Whatever widens a limit is put to the person first.
fn widening(packet: &Packet, scope: &[String]) -> Option<String> {
    let (budget, has) = (&packet.settings.budget, |reason| packet.stop_reasons.contains(&reason));
    let more = [
        (!scope.is_empty()).then(|| format!("edit {}", scope.join(", "))),
        budget
            .tokens
            .filter(|_| has(StopReason::TokenBudget))
            .map(|it| format!("spend {it} more tokens")),
        budget
            .cost_usd
            .filter(|_| has(StopReason::CostBudget))
            .map(|it| format!("spend ${it} more")),
    ];
    let more = Vec::from_iter(more.into_iter().flatten()).join(", and ");
    (!more.is_empty()).then(|| plain_lines(&format!("Resume, and let it {more}?")))
}
