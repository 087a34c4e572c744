//! Each test plays a timeline of events, in milliseconds, and checks what the guard does and when.

use std::collections::VecDeque;

use Action::*;
use proptest::prelude::*;

use super::*;

const INT: i32 = 2;
const TERM: i32 = 15;

#[derive(Clone, Copy, Debug)]
enum Happening {
    Told(Notice),
    Signal(i32),
    ChildExits(i32),
    TreeEmpties,
    HostStalls,
    HostReads,
}
use Happening::*;

/// What the guard does.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Done {
    Act(Action),
    AnswerOpenRequests { child_status: i32 },
    Exit { status: i32, cause: Cause },
}
use Done::*;

/// A fake `System` that plays a timeline. Its clock jumps to the next event or deadline.
#[derive(Default)]
struct Player {
    timeline: VecDeque<(u64, Happening)>,
    ms: u64,
    has_child_exited: bool,
    is_tree_empty: bool,
    is_host_stalled: bool,
    done: Vec<(u64, Done)>,
}

impl System for Player {
    fn now(&self) -> Duration {
        Duration::from_millis(self.ms)
    }

    fn next_notice(&mut self, deadline: Duration) -> Option<Notice> {
        if self.timeline.front().is_none_or(|(ms, _)| Duration::from_millis(*ms) > deadline) {
            self.ms = deadline.as_millis().try_into().expect("the guard would wait forever");
            return None;
        }
        let (ms, happening) = self.timeline.pop_front()?;
        self.ms = ms;
        match happening {
            Told(notice) => return Some(notice),
            Signal(signal) => return Some(Notice::Signal(signal)),
            ChildExits(status) => {
                self.has_child_exited = true;
                return Some(Notice::ChildExited { status });
            }
            TreeEmpties => self.is_tree_empty = self.has_child_exited,
            HostStalls => self.is_host_stalled = true,
            HostReads => self.is_host_stalled = false,
        }
        None
    }

    fn is_tree_empty(&mut self) -> bool {
        self.is_tree_empty
    }

    fn is_writing_to_host(&self) -> bool {
        self.is_host_stalled
    }

    fn act(&mut self, action: Action) {
        self.done.push((self.ms, Act(action)));
    }

    fn answer_open_requests(&mut self, child_status: i32) -> io::Result<()> {
        self.done.push((self.ms, AnswerOpenRequests { child_status }));
        Ok(())
    }
}

/// Plays the timeline, and then lets time pass until the guard exits.
fn play(timeline: &[(u64, Happening)]) -> Vec<(u64, Done)> {
    let mut player = Player { timeline: timeline.to_vec().into(), ..Player::default() };
    let (status, cause) = run(&mut player).unwrap();
    player.done.push((player.ms, Exit { status, cause }));
    player.done
}

/// The whole tree ends at `ms`, and the host reads the last answers at once.
fn clean_end(ms: u64, status: i32) -> Vec<(u64, Happening)> {
    let notices =
        [Notice::ChildStdoutEnded, Notice::ChildStderrEnded, Notice::HostWriterEnded].map(Told);
    [ChildExits(status), TreeEmpties]
        .into_iter()
        .chain(notices)
        .map(|happening| (ms, happening))
        .collect()
}

fn time_of(action: Done, timeline: &[(u64, Happening)]) -> Option<u64> {
    play(timeline).into_iter().find(|(_, done)| *done == action).map(|(ms, _)| ms)
}

fn exit_of(timeline: &[(u64, Happening)]) -> (u64, i32, Cause) {
    let Some((ms, Exit { status, cause })) = play(timeline).pop() else { panic!("no exit") };
    (ms, status, cause)
}

#[test]
fn nothing_is_done_before_something_ends() {
    let timeline = [(0, Told(Notice::ChildStderrEnded)), (60_000, ChildExits(0))];
    assert_eq!(play(&timeline)[0], (60_000, Act(RememberTree)));
}

#[test]
fn a_child_that_ends_with_its_input_gets_no_signal() {
    let input = vec![(0, Told(Notice::HostInputReadToEnd)), (40, Told(Notice::AllAnswered))];
    assert_eq!(
        play(&[input, clean_end(50, 0)].concat()),
        [
            (0, Act(RememberTree)),
            (40, Act(CloseChildInput)),
            (50, AnswerOpenRequests { child_status: 0 }),
            (50, Exit { status: 0, cause: Cause::EndOfInput }),
        ]
    );
}

#[test]
fn the_end_of_input_alone_ends_a_stubborn_tree() {
    assert_eq!(
        play(&[(0, Told(Notice::HostHungUp))])[1..6],
        [
            (3000, Act(CloseChildInput)),
            (4500, Act(SignalChild(TERM))),
            (5200, Act(KillChildAndSlopMcp)),
            (5700, Act(TerminateTree)),
            (6000, Act(KillTree)),
        ]
    );
}

#[test]
fn a_signal_reaches_the_child_alone_and_its_servers_lose_their_input_first() {
    assert_eq!(
        play(&[(0, Signal(TERM)), (5, ChildExits(143))]),
        [
            (0, Act(RememberTree)),
            (0, Act(SignalChild(TERM))),
            (0, Act(CloseChildInput)),
            (700, Act(KillChildAndSlopMcp)),
            (1200, Act(TerminateTree)),
            (1500, Act(KillTree)),
            (1700, AnswerOpenRequests { child_status: 143 }),
            (1800, Exit { status: 143, cause: Cause::Signal }),
        ]
    );
}

#[test]
fn the_tree_is_killed_before_each_host_kills_the_guard() {
    // Claude Code kills the guard at 500 ms, and Gemini CLI at 4000 ms. Codex sends a single
    // signal, which an earlier test covers.
    assert_eq!(time_of(Act(KillTree), &[(0, Signal(INT)), (100, Signal(TERM))]), Some(400));
    assert_eq!(
        time_of(Act(KillTree), &[(0, Told(Notice::HostInputReadToEnd)), (2000, Signal(TERM))]),
        Some(3500)
    );
}

#[test]
fn a_first_signal_neither_hurries_nor_delays_an_end_that_is_under_way() {
    assert_eq!(time_of(Act(KillTree), &[(0, ChildExits(1)), (10, Signal(TERM))]), Some(1500));
}

#[test]
fn servers_that_end_by_themselves_get_no_signal() {
    let timeline = [(0, ChildExits(2)), (0, Told(Notice::ChildStdoutEnded)), (200, TreeEmpties)];
    assert_eq!(
        play(&timeline)[..3],
        [
            (0, Act(RememberTree)),
            (0, Act(CloseChildInput)),
            (300, AnswerOpenRequests { child_status: 2 })
        ]
    );
}

#[test]
fn a_slow_host_is_waited_for_but_a_daemon_that_holds_stdout_is_not() {
    let answer = AnswerOpenRequests { child_status: 0 };
    let ended = vec![(0, ChildExits(0)), (0, TreeEmpties)];
    assert_eq!(time_of(answer, &ended), Some(500));
    let stalled = [ended, vec![(1, HostStalls)]].concat();
    assert_eq!(exit_of(&stalled).0, 6500);
    let slow = [stalled, vec![(2200, HostReads), (2200, Told(Notice::ChildStdoutEnded))]].concat();
    assert_eq!(time_of(answer, &slow), Some(2200));
}

#[test]
fn a_host_that_stops_reading_is_named_and_not_waited_for() {
    let gone = [Notice::HostStoppedReading, Notice::HostWriterEnded, Notice::ChildStdoutEnded]
        .map(|notice| (0, Told(notice)));
    let end = [(10, ChildExits(0)), (10, TreeEmpties), (10, Told(Notice::ChildStderrEnded))];
    assert_eq!(exit_of(&[gone, end].concat()), (110, 0, Cause::HostGone));
}

#[test]
fn open_requests_get_time_for_their_records_if_the_host_stops_reading_at_the_last_moment() {
    let ended =
        [Notice::ChildStdoutEnded, Notice::ChildStderrEnded].map(|notice| (0, Told(notice)));
    let gone = [Notice::HostStoppedReading, Notice::HostWriterEnded].map(|it| (0, Told(it)));
    let timeline = [[(0, ChildExits(0)), (0, TreeEmpties)], ended, gone].concat();
    assert_eq!(exit_of(&timeline).0, 100);
}

#[test]
fn a_panic_is_never_a_success() {
    let panic = vec![(0, Told(Notice::HostInputReadToEnd)), (1, Told(Notice::Panicked))];
    assert_eq!(exit_of(&[panic, clean_end(2, 0)].concat()), (2, 1, Cause::GuardFault));
}

fn happenings() -> impl Strategy<Value = Happening> {
    use Notice::*;
    let notices = [
        HostInputReadToEnd,
        HostHungUp,
        AllAnswered,
        HostStoppedReading,
        ChildStoppedReading,
        ChildStdoutEnded,
        ChildStderrEnded,
        HostWriterEnded,
        Panicked,
    ];
    let others = [Happening::Signal(TERM), ChildExits(3), TreeEmpties, HostStalls, HostReads];
    prop::sample::select([&notices.map(Told)[..], &others].concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn any_end_is_bounded_and_leaves_no_tree_unkilled(
        mut timeline in prop::collection::vec((0..7000_u64, happenings()), 0..12)
    ) {
        timeline.sort_by_key(|(ms, _)| *ms);
        timeline.insert(0, (0, Told(Notice::HostInputReadToEnd)));
        let done = play(&timeline);
        let count = |is: fn(&Done) -> bool| done.iter().filter(|(_, action)| is(action)).count();
        prop_assert!(exit_of(&timeline).0 <= 6700);
        prop_assert_eq!(count(|action| matches!(action, AnswerOpenRequests { .. })), 1);
        prop_assert_eq!(count(|action| *action == Act(CloseChildInput)), 1);
        let has_emptied = timeline.iter().any(|(_, happening)| matches!(happening, TreeEmpties));
        prop_assert!(has_emptied || count(|action| *action == Act(KillTree)) == 1);
    }
}
