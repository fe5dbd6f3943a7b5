//! Puts a game, or plain functions, behind the twinstep protocol.
//!
//! Implement [`Game`] and give it to a [`Server`], or add functions to [`Functions`].

#![warn(missing_docs)]

mod driver;
mod functions;
mod game;
mod input;
mod mark;
mod pack;
mod serve;

pub use functions::{Function, Functions};
pub use game::{Game, Observation, Server};
pub use input::read_input;
pub use mark::mark;
pub use pack::{pack, PackError};
pub use serve::claim_stdout;

/// Any error, which reaches the harness as its text.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
