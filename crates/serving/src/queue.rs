//! Decides which requests are accepted, so that memory and waiting stay bounded under any load.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Unless the user sets it, the limit is as many requests as take this many objectives, within these bounds.
const OBJECTIVES: f64 = 10.0;
const LIMITS: (f64, f64) = (64.0, 1024.0);
const BEFORE_THE_FIRST_ANSWER: usize = 256;
/// The bodies that are held may be as large as this many of the largest.
const LARGEST_BODIES: usize = 8;
/// The weight of the latest request in the mean time.
const RECENCY: f64 = 0.05;

pub struct Queue {
    state: Arc<Mutex<State>>,
    chosen_limit: Option<usize>,
    objective_seconds: f64,
}

#[derive(Default)]
struct State {
    count: usize,
    free_bytes: usize,
    seconds_a_request: Option<f64>,
    is_closed: bool,
}

pub struct Place {
    state: Arc<Mutex<State>>,
    bytes: usize,
}

fn locked(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Queue {
    pub fn new(chosen_limit: Option<usize>, most_body_bytes: usize, objective_seconds: f64) -> Self {
        let state = State { free_bytes: LARGEST_BODIES.saturating_mul(most_body_bytes), ..State::default() };
        Self { state: Arc::new(state.into()), chosen_limit, objective_seconds }
    }

    /// Of those that have been accepted and not yet answered.
    pub fn len(&self) -> usize {
        locked(&self.state).count
    }

    pub fn limit(&self) -> usize {
        let fitting = |seconds: f64| (OBJECTIVES * self.objective_seconds / seconds).clamp(LIMITS.0, LIMITS.1) as usize;
        self.chosen_limit.or(locked(&self.state).seconds_a_request.map(fitting)).unwrap_or(BEFORE_THE_FIRST_ANSWER)
    }

    pub fn enter(&self) -> Option<Place> {
        let (limit, mut state) = (self.limit(), locked(&self.state));
        if state.is_closed || state.count >= limit {
            return None;
        }
        state.count += 1;
        Some(Place { state: self.state.clone(), bytes: 0 })
    }

    /// For how long a request has kept the whole server busy.
    pub fn learn(&self, seconds: f64) {
        let mean = &mut locked(&self.state).seconds_a_request;
        *mean = Some(mean.map_or(seconds, |mean| mean + RECENCY * (seconds - mean)));
    }

    pub fn close(&self) {
        locked(&self.state).is_closed = true;
    }
}

impl Place {
    /// Whether there is room for so much more of its body.
    pub fn hold(&mut self, bytes: usize) -> bool {
        let free = &mut locked(&self.state).free_bytes;
        free.checked_sub(bytes).map(|left| (*free, self.bytes) = (left, self.bytes + bytes)).is_some()
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut state = locked(&self.state);
        (state.count, state.free_bytes) = (state.count - 1, state.free_bytes + self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_what_ten_objectives_can_answer() {
        let limits = [1.0, 0.005, 1e-6].map(|seconds| {
            let queue = Queue::new(None, 1, 0.1);
            queue.learn(seconds);
            queue.limit()
        });
        assert_eq!(limits, [64, 200, 1024]);
    }

    #[test]
    fn places_and_bytes_come_back() {
        let queue = Queue::new(Some(2), 10, 0.1);
        let [mut first, mut second] = [(); 2].map(|()| queue.enter().unwrap());
        assert_eq!((queue.enter().is_some(), first.hold(75), second.hold(6)), (false, true, false));
        drop(first);
        assert_eq!((second.hold(80), queue.enter().is_some()), (true, true));
        queue.close();
        assert_eq!((queue.enter().is_some(), queue.len()), (false, 1));
    }
}
