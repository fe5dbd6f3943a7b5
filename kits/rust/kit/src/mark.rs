//! Recording values inside a step, so that twinstep can name the line where engines part.

use std::panic::Location;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::{engine::general_purpose::STANDARD as BASE64, Engine};
use serde::Serialize;
use serde_json::{json, Value};

use crate::pack;

const MAX_MARKS: usize = 10_000;

static ON: AtomicBool = AtomicBool::new(false);
static MARKS: Mutex<Vec<Value>> = Mutex::new(Vec::new());

/// Returns `value`. While twinstep looks into a failure, also records it and the calling line.
///
/// Put `#[track_caller]` on a function that wraps this one, to record its caller's line instead.
#[track_caller]
pub fn mark<T: Serialize>(label: &str, value: T) -> T {
    if ON.load(Relaxed) {
        // A mark must never change what the game does.
        let packed = pack(&value).or_else(|_| pack(std::any::type_name::<T>()));
        let caller = Location::caller();
        let mut marks = marks();
        if marks.len() < MAX_MARKS {
            marks.push(json!({
                "label": label,
                "value": BASE64.encode(packed.unwrap_or_default()),
                "frames": [format!("{}:{}", caller.file(), caller.line())],
            }));
        }
    }
    value
}

pub fn record(on: bool) {
    ON.store(on, Relaxed);
}

pub fn drain() -> Vec<Value> {
    std::mem::take(&mut marks())
}

fn marks() -> MutexGuard<'static, Vec<Value>> {
    MARKS.lock().unwrap_or_else(PoisonError::into_inner)
}
