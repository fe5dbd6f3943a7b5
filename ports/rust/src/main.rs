//! A story/1 engine that speaks the twinstep protocol.

mod adapter;
mod canonical;
mod conditions;
mod digest;
mod file;
mod play;
mod prng;
mod state;
mod story;
mod strategies;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> io::Result<()> {
    let mut engine = adapter::Engine::default();
    let mut output = io::stdout().lock();
    // Standard output looks for a newline in each write, so a reply goes to it in one piece.
    let mut reply = Vec::new();
    for line in io::stdin().lines() {
        reply.clear();
        serde_json::to_writer(&mut reply, &engine.answer(&line?))?;
        reply.push(b'\n');
        output.write_all(&reply)?;
        output.flush()?;
    }
    Ok(())
}
