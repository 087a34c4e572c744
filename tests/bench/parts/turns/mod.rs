//! What each discovery mode costs an agent, in turns and characters, on real servers.

mod agent;
mod tasks;

use std::{env, fs};

use crate::harness::table::{self, count};
use crate::harness::{GUARD, Scale, process, slop_mcp};
use agent::{Agent, Cost};
use tasks::{Obstacle, Task};

const MODES: [&str; 3] = ["strict", "assist", "auto"];

/// Nothing here is timed, so the smoke run is the full run.
pub fn run(_: Scale) {
    let tasks = tasks::all();
    let mut columns = vec![ideal(&tasks)];
    for mode in MODES {
        columns.push(replay(&[GUARD, "--discovery", mode, "--"], &tasks, Task::first_attempt));
    }

    let cell = |cost: Cost| format!("{} ({})", cost.turns, count(cost.characters));
    let [strict, assist, auto] = MODES.map(|mode| format!("`{mode}`"));
    table::header(&["Turns (characters)", "Ideal", &strict, &assist, &auto]);
    for (index, task) in tasks.iter().enumerate() {
        table::row(task.title, columns.iter().map(|costs| cell(costs[index])));
    }
    let totals = columns.iter().map(|costs| Cost {
        turns: costs.iter().map(|cost| cost.turns).sum(),
        characters: costs.iter().map(|cost| cost.characters).sum(),
    });
    table::row("**All**", totals.map(|total| format!("**{}**", cell(total))));

    let turns = |costs: &[Cost]| costs.iter().map(|cost| cost.turns).collect::<Vec<_>>();
    let (ideal, auto) = (turns(&columns[0]), turns(&columns[MODES.len()]));
    assert_eq!(auto, ideal, "`auto` promises the fewest turns for every task");
    for (index, task) in tasks.iter().enumerate() {
        if let Some(Obstacle::Guess { .. }) = task.obstacle {
            let [strict, assist] = [1, 2].map(|column| columns[column][index].turns);
            assert!(strict <= 3 && assist == 2, "{}: {strict} and {assist} turns", task.title);
        }
    }
}

/// The fewest turns possible, with the characters of the right call alone through bare slop-mcp.
fn ideal(tasks: &[Task]) -> Vec<Cost> {
    let bare = replay(&[], tasks, |task| task.arguments.clone());
    tasks.iter().zip(bare).map(|(task, cost)| Cost { turns: task.ideal_turns(), ..cost }).collect()
}

/// Performs the tasks in order, in one conversation with a new slop-mcp and new servers.
fn replay(relay: &[&str], tasks: &[Task], first_attempt: fn(&Task) -> String) -> Vec<Cost> {
    process::in_empty_folder(|| {
        fs::write("notes.txt", tasks::NOTES).unwrap();
        register_servers();
        let mut link = slop_mcp::start(relay, &["files", "memory", "everything"]);
        tasks.iter().map(|task| Agent::new(&mut link).perform(task, first_attempt(task))).collect()
    })
}

fn register_servers() {
    // The memory server would otherwise keep its data inside node_modules.
    let store = format!("MEMORY_FILE_PATH={}/memory.jsonl", env::current_dir().unwrap().display());
    slop_mcp::register(&[
        ("files", vec![slop_mcp::program("mcp-server-filesystem"), ".".into()]),
        ("memory", vec!["env".into(), store, slop_mcp::program("mcp-server-memory")]),
        ("everything", vec![slop_mcp::program("mcp-server-everything"), "stdio".into()]),
        ("tracker", vec![tasks::MISSING_PROGRAM.into(), "serve".into()]),
    ]);
}
