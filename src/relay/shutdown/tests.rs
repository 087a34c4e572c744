//! Each test is a timeline: what happens at which millisecond, and what the guard does when.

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

/// Plays the timeline, and then lets time pass until the guard exits or has no deadline left.
fn play(timeline: &[(u64, Happening)]) -> Vec<(u64, Action)> {
    let (mut shutdown, start, mut done) = (Shutdown::default(), Instant::now(), Vec::new());
    let mut observation = Observation { is_tree_empty: false, is_writing_to_host: false };
    let mut timeline = timeline
        .iter()
        .map(|&(ms, happening)| (start + Duration::from_millis(ms), happening))
        .peekable();
    while !matches!(done.last(), Some((_, Exit { .. }))) {
        let deadline = shutdown.next_deadline();
        let next = timeline.next_if(|(time, _)| deadline.is_none_or(|deadline| *time <= deadline));
        let Some(now) = next.map(|(time, _)| time).or(deadline) else { break };
        let mut actions = Vec::new();
        match next.map(|(_, happening)| happening) {
            Some(Told(notice)) => actions = shutdown.handle(Event::Notice(notice), now),
            Some(Signal(signal)) => actions = shutdown.handle(Event::Signal(signal), now),
            Some(ChildExits(status)) => {
                actions = shutdown.handle(Event::ChildExited { status }, now)
            }
            Some(TreeEmpties) => observation.is_tree_empty = shutdown.child_status.is_some(),
            Some(HostStalls) => observation.is_writing_to_host = true,
            Some(HostReads) => observation.is_writing_to_host = false,
            None => {}
        }
        actions.extend(shutdown.advance(observation, now));
        done.extend(actions.into_iter().map(|action| ((now - start).as_millis() as u64, action)));
    }
    done
}

/// The whole tree ends at `ms`, and the host reads the last answers at once.
fn clean_end(ms: u64, status: i32) -> Vec<(u64, Happening)> {
    let notices = [Notice::OutputEnded, Notice::ErrorsEnded, Notice::AnswersEnded].map(Told);
    [ChildExits(status), TreeEmpties]
        .into_iter()
        .chain(notices)
        .map(|happening| (ms, happening))
        .collect()
}

fn time_of(action: Action, timeline: &[(u64, Happening)]) -> Option<u64> {
    play(timeline).into_iter().find(|(_, done)| *done == action).map(|(ms, _)| ms)
}

fn exit_of(timeline: &[(u64, Happening)]) -> (u64, i32, Cause) {
    let Some((ms, Exit { status, cause })) = play(timeline).pop() else { panic!("no exit") };
    (ms, status, cause)
}

#[test]
fn nothing_is_done_before_something_ends() {
    assert_eq!(play(&[(0, Told(Notice::ErrorsEnded))]), []);
}

#[test]
fn a_child_that_ends_with_its_input_gets_no_signal() {
    let input = vec![(0, Told(Notice::InputEnded)), (40, Told(Notice::AllAnswered))];
    assert_eq!(
        play(&[input, clean_end(50, 0)].concat()),
        [
            (0, SurveyTree),
            (40, CloseChildInput),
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
            (3000, CloseChildInput),
            (4500, TerminateChild),
            (5200, KillChildAndSlopMcp),
            (5700, TerminateTree),
            (6000, KillTree),
        ]
    );
}

#[test]
fn a_signal_reaches_the_child_alone_and_its_servers_lose_their_input_first() {
    assert_eq!(
        play(&[(0, Signal(TERM)), (5, ChildExits(143))]),
        [
            (0, SurveyTree),
            (0, ForwardSignal(TERM)),
            (0, CloseChildInput),
            (700, KillChildAndSlopMcp),
            (1200, TerminateTree),
            (1500, KillTree),
            (1700, AnswerOpenRequests { child_status: 143 }),
            (1800, Exit { status: 143, cause: Cause::Signal }),
        ]
    );
}

#[test]
fn the_tree_is_killed_before_each_host_kills_the_guard() {
    // Claude Code's kill comes at 500, and Gemini CLI's at 4000. Codex sends one signal, as above.
    assert_eq!(time_of(KillTree, &[(0, Signal(INT)), (100, Signal(TERM))]), Some(400));
    assert_eq!(
        time_of(KillTree, &[(0, Told(Notice::InputEnded)), (2000, Signal(TERM))]),
        Some(3500)
    );
}

#[test]
fn a_first_signal_neither_hurries_nor_delays_an_end_that_is_under_way() {
    assert_eq!(time_of(KillTree, &[(0, ChildExits(1)), (10, Signal(TERM))]), Some(1500));
}

#[test]
fn servers_that_end_by_themselves_get_no_signal() {
    let timeline = [(0, ChildExits(2)), (0, Told(Notice::OutputEnded)), (200, TreeEmpties)];
    assert_eq!(
        play(&timeline)[..3],
        [(0, SurveyTree), (0, CloseChildInput), (300, AnswerOpenRequests { child_status: 2 })]
    );
}

#[test]
fn a_slow_host_is_waited_for_but_a_daemon_that_holds_stdout_is_not() {
    let answer = AnswerOpenRequests { child_status: 0 };
    let ended = vec![(0, ChildExits(0)), (0, TreeEmpties)];
    assert_eq!(time_of(answer, &ended), Some(500));
    let stalled = [ended, vec![(1, HostStalls)]].concat();
    assert_eq!(exit_of(&stalled).0, 6500);
    let slow = [stalled, vec![(2200, HostReads), (2200, Told(Notice::OutputEnded))]].concat();
    assert_eq!(time_of(answer, &slow), Some(2200));
}

#[test]
fn a_host_that_stops_reading_is_named_and_not_waited_for() {
    let gone = [Notice::HostStoppedReading, Notice::AnswersEnded, Notice::OutputEnded]
        .map(|notice| (0, Told(notice)));
    let end = [(10, ChildExits(0)), (10, TreeEmpties), (10, Told(Notice::ErrorsEnded))];
    assert_eq!(exit_of(&[gone, end].concat()), (110, 0, Cause::HostGone));
}

#[test]
fn a_panic_is_never_a_success() {
    let panic = vec![(0, Told(Notice::InputEnded)), (1, Told(Notice::Panicked))];
    assert_eq!(exit_of(&[panic, clean_end(2, 0)].concat()), (2, 1, Cause::GuardFault));
}

fn happenings() -> impl Strategy<Value = Happening> {
    use Notice::*;
    let notices = [
        InputEnded,
        HostHungUp,
        AllAnswered,
        HostStoppedReading,
        ChildStoppedReading,
        OutputEnded,
        ErrorsEnded,
        AnswersEnded,
        Panicked,
    ];
    let others = [Signal(TERM), ChildExits(3), TreeEmpties, HostStalls, HostReads];
    prop::sample::select([&notices.map(Told)[..], &others].concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn any_end_is_bounded_and_leaves_no_tree_unkilled(
        mut timeline in prop::collection::vec((0..7000_u64, happenings()), 0..12)
    ) {
        timeline.sort_by_key(|(ms, _)| *ms);
        timeline.insert(0, (0, Told(Notice::InputEnded)));
        let done = play(&timeline);
        let count = |is: fn(&Action) -> bool| done.iter().filter(|(_, action)| is(action)).count();
        prop_assert!(exit_of(&timeline).0 <= 6700);
        prop_assert_eq!(count(|action| matches!(action, AnswerOpenRequests { .. })), 1);
        prop_assert_eq!(count(|action| *action == CloseChildInput), 1);
        let has_emptied = timeline.iter().any(|(_, happening)| matches!(happening, TreeEmpties));
        prop_assert!(has_emptied || count(|action| *action == KillTree) == 1);
    }
}
