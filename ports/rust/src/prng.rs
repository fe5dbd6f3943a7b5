//! The MINSTD generator.

use crate::Result;

const MODULUS: u64 = 2_147_483_647;

pub struct Minstd {
    /// 64 bits wide, because the product takes 47.
    state: u64,
}

impl Minstd {
    pub fn new(seed: u64) -> Result<Self> {
        if !(1..MODULUS).contains(&seed) {
            return Err(format!("seed {seed} is not from 1 to {}", MODULUS - 1).into());
        }
        Ok(Self { state: seed })
    }

    pub fn draw(&mut self) -> u64 {
        self.state = self.state * 48_271 % MODULUS;
        self.state
    }

    pub fn state(&self) -> u64 {
        self.state
    }
}
