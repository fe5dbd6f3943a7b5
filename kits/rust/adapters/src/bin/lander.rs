//! The game of examples/lander.

use serde::Serialize;
use twinstep::{mark, Game, Observation, Server};

#[derive(Clone, Copy, Default, Serialize)]
struct Ship {
    rng: i64,
    fuel: i64,
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
}

impl Ship {
    fn fly(&mut self, mask: u16) {
        self.rng = self.rng * 48271 % 2147483647;
        self.vx += mark("wind", self.rng % 21 - 10) as f64 / 1000.0;
        self.vy -= 0.05;
        if mask != 0 && self.fuel > 0 {
            self.fuel -= 1;
            if mask & 1 != 0 {
                self.vx -= 0.03;
            }
            if mask & 2 != 0 {
                self.vx += 0.03;
            }
            if mask & 4 != 0 {
                self.vy += 0.08;
            }
        }
        self.x += self.vx;
        self.y += self.vy;
    }

    fn ending(&self) -> Option<&'static str> {
        (self.y <= 0.0).then_some(if self.vy > -1.0 { "landed" } else { "crashed" })
    }
}

#[derive(Default)]
struct Lander {
    fuel: i64,
    ship: Ship,
}

impl Game for Lander {
    type Choice = u16;

    fn load(&mut self, program: &str) -> twinstep::Result {
        self.fuel = program.trim().parse()?;
        Ok(())
    }

    fn reset(&mut self, seed: u32) {
        self.ship = Ship::default();
        (self.ship.rng, self.ship.fuel, self.ship.y) = (seed.into(), self.fuel, 50.0);
    }

    fn choose(&mut self, mask: u16) {
        self.ship.fly(mask);
    }

    fn observe(&self) -> Observation {
        Observation::new(&self.ship).ending(self.ship.ending())
    }
}

fn main() -> std::io::Result<()> {
    Server::new(Lander::default(), "rust", "lander/1")
        .buttons(&["left", "right", "thrust"])
        .saves(|game| game.ship, |game, saved| game.ship = *saved)
        .serve()
}
