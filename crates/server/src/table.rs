//! Every method, defined once.

use std::sync::Arc;

use afterpass_protocol::methods::*;
use afterpass_session::{Project, Session};
use jsonrpsee::RpcModule;

use crate::dispatch::Table;
use crate::state::State;

pub fn build(state: Arc<State>) -> RpcModule<State> {
    let mut table = Table::new(state);

    table.add(|request: Check, state, cancel| {
        let _turn = state.check_turns.wait();
        let project = Project::open(request.caller)?;
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| project.check(&request.change, work))
    });
    table.add(|request: Verify, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| project.verify(&request, work))
    });
    table.add(|request: afterpass_protocol::DebugAt, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        state.work(cancel, request.progress_token.as_deref(), |work| project.debug(&request, work))
    });
    table.add(|request: afterpass_protocol::TraceCalls, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        state.work(cancel, request.progress_token.as_deref(), |work| {
            project.trace_calls(&request, work)
        })
    });
    table.add(
        |afterpass_protocol::ListConventions { caller, paths, progress_token }, state, cancel| {
            let project = Project::open(caller)?;
            state.work(cancel, progress_token.as_deref(), |work| project.conventions(&paths, work))
        },
    );
    table.add(|afterpass_protocol::GetApi { caller, symbol, from }, _, _| {
        Project::open(caller)?.api(&symbol, from.as_deref())
    });
    table.add(|afterpass_protocol::ListRuns { caller, change }, _, _| {
        Project::open(caller)?.runs(&change)
    });

    table.add(|StartSession { caller, change, settings }, state, cancel| {
        let project = Project::open(caller)?;
        let session =
            state.work(cancel, None, |work| Session::start(project, &change, settings, work))?;
        state.run_session(session)
    });
    table.add(|request: ResumeSession, state, _| state.run_session(Session::resume(request)?));
    table.add(
        |afterpass_protocol::ApproveCommand { caller, session, number, approved }, state, _| {
            state.approve_command(&Project::open(caller)?, session, number, approved)
        },
    );
    table.add(|CancelSession { caller, session }, state, _| {
        state.cancel_session(&Project::open(caller)?, session)
    });
    table.add(|request: SetEditScope, state, _| {
        state.set_edit_scope(&Project::open(request.caller.clone())?, &request)
    });
    table.add(|afterpass_protocol::GetPatch { caller, session }, _, _| {
        Project::open(caller)?.patch_files(session.as_deref())
    });
    table.add(|SubmitDiagnostics { caller, file, content, diagnostics }, state, _| {
        let (project, count) = (Project::open(caller)?, diagnostics.len());
        let file = state.inspections.submit(&project, &file, &content, diagnostics)?;
        Ok(DiagnosticsSubmitted { file, diagnostics: count })
    });
    table.add(|GetStatus { .. }, state, _| {
        Ok(ServerStatus {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            sessions: state.sessions.ids(),
            progress_tokens: state.progress_tokens(),
        })
    });
    table.add(|GetSession { caller, session }, state, _| {
        Ok(state.sessions.with_present_budget(Project::open(caller)?.session(session.as_deref())?))
    });
    table.add(|ListSessions { caller, all_worktrees }, state, _| {
        let SessionList { sessions, unreadable } =
            Project::open(caller)?.sessions(all_worktrees)?;
        let sessions = sessions.into_iter().map(|it| state.sessions.with_present_budget(it));
        Ok(SessionList { sessions: sessions.collect(), unreadable })
    });
    table.add(|GetEvidence { caller, session }, state, _| {
        Ok(state.sessions.with_unlogged_error(Project::open(caller)?.evidence(session.as_deref())?))
    });
    table.add(|afterpass_protocol::GetLog { caller, log, bytes }, _, _| {
        Project::open(caller)?.log(&log, bytes)
    });
    table.add(|request: afterpass_protocol::Replay, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| project.replay(&request, work))
    });
    table.add(|Decide { caller, session, decision, unverified }, state, _| {
        let (project, unsaved) = (Project::open(caller)?, state.dirty_files());
        let decided = project.decide(session.as_deref(), decision, unverified, &unsaved)?;
        state.notifier.session_changed(&decided.session, decided.state, None);
        Ok(decided)
    });

    table.add(|afterpass_protocol::Doctor { caller }, _, cancel| {
        afterpass_session::doctor(&caller, cancel)
    });
    table.add(|afterpass_protocol::Init { caller, mcp, hooks }, _, _| {
        Project::open(caller)?.init(&mcp, &hooks)
    });
    table.add(|stop: afterpass_protocol::AgentStopped, state, cancel| {
        let project = Project::open(stop.caller.clone())?;
        state.work(cancel, None, |work| project.agent_stopped(&stop, work))
    });

    table.add(|request: afterpass_protocol::FindReferences, state, cancel| {
        let project = Project::open(request.caller)?;
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| project.references(&request.target, work))
    });
    table.add(|request: afterpass_protocol::Rename, state, cancel| {
        let (project, unsaved) = (Project::open(request.caller.clone())?, state.dirty_files());
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| project.rename(&request, &unsaved, work))
    });

    add_review_methods(&mut table);
    table.add(|request: Dismiss, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        state.work(cancel, None, |work| project.dismiss(&request, work))
    });
    table.add(|UndoDismissal { caller, finding }, _, _| {
        Project::open(caller)?.undo_dismissal(&finding)
    });
    table.add(|ListDismissals { caller }, _, _| {
        Ok(DismissalList { dismissals: Project::open(caller)?.dismissals()? })
    });
    table.add(|Explain { rule, .. }, _, _| {
        Ok(RuleList { rules: afterpass_session::explain(rule.as_deref())? })
    });

    table.into_module()
}

fn add_review_methods(table: &mut Table) {
    use afterpass_protocol::{
        BuildLabels, Calibrate, Confirm, DecideGate, Gate, GetStats, ReviewChange, SampleFindings,
    };
    table.add(|request: ReviewChange, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        state.work(cancel, request.progress_token.as_deref(), |work| project.review(&request, work))
    });
    table.add(|request: Gate, state, cancel| {
        let project = Project::open(request.review.caller.clone())?;
        let token = request.review.progress_token.as_deref();
        state.work(cancel, token, |work| project.gate(&request, work))
    });
    table.add(|request: DecideGate, _, _| {
        Project::open(request.caller.clone())?.decide_gate(&request)
    });
    table.add(|request: Calibrate, state, cancel| {
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| afterpass_session::calibrate(&request, work))
    });
    table.add(|request: BuildLabels, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        let token = request.progress_token.as_deref();
        state.work(cancel, token, |work| project.build_labels(&request, work))
    });
    table.add(|SampleFindings { caller, count }, _, _| {
        Project::open(caller)?.sample_findings(count)
    });
    table.add(|request: Confirm, state, cancel| {
        let project = Project::open(request.caller.clone())?;
        state.work(cancel, None, |work| project.confirm(&request, work))
    });
    table.add(|request: GetStats, _, _| Project::open(request.caller.clone())?.stats(&request));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_table_has_the_methods_of_the_protocol() {
        let served = BTreeSet::from_iter(super::build(Default::default()).method_names());
        assert_eq!(served, super::NAMES.iter().copied().collect());
    }
}
