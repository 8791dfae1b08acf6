//! The measured tier. Rival plans take turns at the caller's own transfers, and the fastest stays.

use std::hash::{Hash, Hasher};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rustc_hash::FxHasher;

use super::planned::Plan;
use super::{Job, Strategy, Task, cost};
use crate::heap::{Arc, try_push};
use crate::kernel::cache;

/// The losers' turns cost several transfers, so the race waits until the first plan has served this many. It also
/// waits for so many cycles of work, and for the cost of planning so many times.
const USES_BEFORE_RACE: u16 = 24;
const CYCLES_BEFORE_RACE: u32 = 40_000;
const PLANS_BEFORE_RACE: u32 = 4;

/// A rival whose estimate is this many times the best estimate does not run.
const HOPELESS: f32 = 4.0;

/// After each round, a rival is dropped if it took this many times as long as the leader.
const ROUNDS: [f32; 4] = [1.6, 1.2, 1.08, 1.0];

/// A later rival must be this much faster to take the lead, so that noise does not decide.
const MARGIN: f32 = 0.985;

/// A shorter copy is repeated until it has moved this much, so that the clock can tell rivals apart.
const SHORTEST_SAMPLE: usize = 8 << 10;

/// The race ends early after so many transfers that were too short to compare with the timed ones.
const MOST_UNTIMED: u16 = 1000;

/// The plans for one task in one direction.
#[derive(Default)]
pub(super) struct Slot {
    pub winner: OnceLock<Arc<Plan>>,
    /// A transfer never waits for this, and holds it only while it takes a plan or reports a time.
    race: Mutex<Race>,
}

#[derive(Default)]
struct Race {
    /// Empty before the first plan, and after the race.
    rivals: Vec<Rival>,
    /// The length of the transfers that are compared, or zero before the race.
    length: usize,
    /// Before the race, the estimated cycles of all transfers so far.
    work: u32,
    /// Before the race, all transfers so far. In it, those that could not be timed.
    uses: u16,
    round: u8,
    /// The samples taken in this round.
    samples: u8,
}

struct Rival {
    plan: Arc<Plan>,
    /// The least nanoseconds for a byte so far.
    pace: f32,
}

impl Slot {
    /// Makes the first plan, unless there is one or another thread is at work here.
    pub fn open(&self, job: &Job) -> Option<()> {
        let mut race = self.race.try_lock().ok()?;
        if race.rivals.is_empty() && self.winner.get().is_none() {
            race.enter(job.plan(*job.strategies().first()?)?)?;
            // A few moves leave nothing to win.
            if job.strategies().len() == 1 || race.rivals[0].plan.cost < 2.0 * cost::CALL {
                self.settle(&mut race);
            }
        }
        Some(())
    }

    /// Makes every plan that a transfer could come to need, and returns the leader.
    pub fn prepare(&self, job: &Job) -> Option<Arc<Plan>> {
        self.open(job);
        let mut race = self.race.lock().unwrap_or_else(PoisonError::into_inner);
        if self.winner.get().is_none() && race.rivals.len() < 2 && race.length == 0 {
            race.field(job)?;
            self.settle_if_alone(&mut race);
        }
        self.winner.get().or_else(|| race.leader()).cloned()
    }

    /// The strategies that are still in the race.
    pub fn rivals(&self) -> Vec<Strategy> {
        self.race
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .rivals
            .iter()
            .map(|rival| rival.plan.strategy)
            .collect()
    }

    /// Has `transfer` move so many `bytes` with a plan, and returns `true`. A copy may be repeated. Without a plan, or
    /// while another thread is at work here, it does nothing.
    pub fn serve(&self, job: &Job, bytes: usize, transfer: impl Fn(&Plan)) -> bool {
        if let Some(winner) = self.winner.get() {
            transfer(winner);
            return true;
        }
        let Some((plan, is_timed)) = self.take_turn(job, bytes) else { return false };
        if !is_timed {
            transfer(&plan);
            return true;
        }
        let repeats = if job.task == Task::Copy { (SHORTEST_SAMPLE / bytes).clamp(1, 16) } else { 1 };
        let start = Instant::now();
        (0..repeats).for_each(|_| transfer(&plan));
        let pace = start.elapsed().as_secs_f32() * 1e9 / (repeats * bytes) as f32;
        if let Ok(mut race) = self.race.try_lock() {
            race.record(&plan, pace);
            self.settle_if_alone(&mut race);
        }
        true
    }

    /// The plan for the next transfer, and whether to time it.
    fn take_turn(&self, job: &Job, bytes: usize) -> Option<(Arc<Plan>, bool)> {
        let mut race = self.race.try_lock().ok()?;
        let leader = race.leader()?.clone();
        race.uses = race.uses.saturating_add(1);
        if race.length == 0 {
            race.work = race.work.saturating_add(
                (60 + bytes / if job.is_large() { 2 } else { 16 }).try_into().unwrap_or(u32::MAX),
            );
            let repaid = CYCLES_BEFORE_RACE
                .saturating_add(cost::of_planning(job.tree, job.target()).saturating_mul(PLANS_BEFORE_RACE));
            // Out of cache, all rivals wait for memory and none loses much.
            let uses = if cache::exceeds_private(bytes / 8) { 2 } else { USES_BEFORE_RACE };
            if race.uses < uses || race.work < repaid {
                return Some((leader, false));
            } else if race.rivals.len() < 2 && race.field(job).is_none() {
                (race.uses, race.work) = (0, 0);
                return Some((leader, false));
            }
        }
        if bytes / 2 > race.length || race.length == 0 {
            // Longer transfers matter more, so they start the race again.
            race.rivals.iter_mut().for_each(|rival| rival.pace = f32::INFINITY);
            (race.length, race.uses, race.round, race.samples) = (bytes, 0, 0, 0);
        }
        if race.rivals.len() == 1 || race.uses > MOST_UNTIMED {
            self.settle(&mut race);
        } else if bytes >= race.length - race.length / 4 {
            return Some((race.rivals[race.turn()].plan.clone(), true));
        }
        Some((leader, false))
    }

    fn settle_if_alone(&self, race: &mut Race) {
        if race.rivals.len() == 1 {
            self.settle(race);
        }
    }

    /// Keeps the leader, and frees the others once no transfer is using them.
    fn settle(&self, race: &mut Race) {
        if let Some(leader) = race.leader() {
            self.winner.get_or_init(|| leader.clone());
        }
        *race = Race::default();
    }
}

impl Race {
    fn enter(&mut self, plan: Arc<Plan>) -> Option<()> {
        try_push(&mut self.rivals, Rival { plan, pace: f32::INFINITY }).ok()
    }

    /// Adds the plan of each strategy, unless it is hopeless or has the same kernels as another.
    #[cold]
    fn field(&mut self, job: &Job) -> Option<()> {
        let signature = |plan: &Plan| {
            let mut hasher = FxHasher::default();
            plan.names(&mut |name| name.hash(&mut hasher));
            hasher.finish()
        };
        let (mut estimate, first) = (f32::INFINITY, self.leader().map(|first| (first.strategy, first.cost)));
        for &strategy in job.strategies() {
            let cost = match first {
                Some((entered, cost)) if entered == strategy => cost,
                _ => {
                    let Some(plan) = job.plan(strategy) else {
                        self.rivals.truncate(1);
                        return None;
                    };
                    let (cost, own) = (plan.cost, signature(&plan));
                    if self.rivals.iter().all(|rival| signature(&rival.plan) != own) {
                        self.enter(plan)?;
                    }
                    cost
                }
            };
            estimate = if strategy == Strategy::Estimated { cost } else { estimate };
        }
        let limit = HOPELESS
            * estimate.max(self.rivals.iter().map(|rival| rival.plan.cost).fold(f32::INFINITY, f32::min));
        let floor =
            self.rivals[0].plan.root().term.size as f32 / if job.is_large() { 4.0 } else { f32::INFINITY };
        self.rivals.retain(|rival| rival.plan.cost <= limit + floor);
        Some(())
    }

    fn leader(&self) -> Option<&Arc<Plan>> {
        let faster = |best: &'_ Rival, next: &'_ Rival| next.pace < best.pace * MARGIN;
        Some(&self.rivals.iter().reduce(|best, next| if faster(best, next) { next } else { best })?.plan)
    }

    /// The samples that each rival gives in a row. The first only warms its code and its tables.
    fn samples_in_turn(&self) -> u8 {
        if cache::exceeds_private(self.length / 8) { 1 } else { 4 }
    }

    fn turn(&self) -> usize {
        (self.samples / self.samples_in_turn()).into()
    }

    fn record(&mut self, plan: &Arc<Plan>, pace: f32) {
        // Another thread may have ended this rival's turn meanwhile.
        let turn = self.turn();
        let Some(rival) = self.rivals.get_mut(turn).filter(|rival| Arc::ptr_eq(&rival.plan, plan)) else {
            return;
        };
        (rival.pace, self.samples) = (rival.pace.min(pace), self.samples + 1);
        if self.turn() == self.rivals.len() {
            let (leader, tolerance) = (self.leader().cloned(), ROUNDS[usize::from(self.round)]);
            let fastest = self.rivals.iter().map(|rival| rival.pace).fold(f32::INFINITY, f32::min);
            let is_leader =
                |rival: &Rival| leader.as_ref().is_some_and(|leader| Arc::ptr_eq(leader, &rival.plan));
            self.rivals.retain(|rival| is_leader(rival) || rival.pace < fastest * tolerance);
            (self.round, self.samples) = (self.round + 1, 0);
        }
    }
}
