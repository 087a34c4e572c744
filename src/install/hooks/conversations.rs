//! Hooks through which a host calls the guard, to say which conversation a call belongs to.

use std::collections::BTreeMap;

use super::installed::handlers;
use super::lists;
use super::target::Target;
use crate::install::files::Files;
use crate::install::host::{ConversationHooks, Presence};
use crate::install::plan::{Change, Plan};
use crate::install::stand_ins;

pub fn install(target: &Target<'_>, groups: ConversationHooks, files: &mut Files, plan: &mut Plan) {
    let (setup, file) = (target.setup, target.file.file);
    let mut servers = BTreeMap::<&str, Presence>::new();
    for entry in &target.guarded {
        let is_everywhere = entry.source.scope() == target.file.scope() && entry.project.is_none();
        let presence = if is_everywhere { Presence::Everywhere } else { Presence::SomeProjects };
        let known = servers.entry(&entry.name).or_insert(presence);
        *known = presence.max(*known);
    }
    for (&server, &presence) in &servers {
        let mut missing = groups(server, presence);
        for source in setup.hook_sources.iter().filter(|source| target.is_served_by(source)) {
            let present =
                files.config(source.file).map(|config| handlers(&config.root)).unwrap_or_default();
            missing.retain(|(event, _)| {
                !present.iter().any(|handler| {
                    handler.event == *event && handler.reported_server() == Some(server)
                })
            });
        }
        if !missing.is_empty() {
            let subject = format!("the conversation hooks for \"{server}\"");
            let change = Change::new(file, format!("added {subject}")).of_server(server);
            plan.changes.push(change.mending(format!("{subject} are missing")));
        }
        for (event, group) in missing {
            files.edit(file, |config| config.add(&["hooks", event], None, group));
        }
    }
    // Without the user's main file, a stand-in only seems to be gone.
    if files.config(setup.servers[0].file).is_some() {
        let is_gone =
            |name: &str| stand_ins::is_stand_in(setup, name) && !servers.contains_key(name);
        let count = files.edit(file, |config| {
            lists::remove(config, |handler| handler.reported_server().is_some_and(is_gone))
        });
        plan.changes.extend(
            (count > Some(0))
                .then(|| Change::new(file, "removed the hooks of a plugin that is gone")),
        );
    }
}
