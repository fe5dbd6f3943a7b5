//! A state of many floats, of which a step changes one.

use serde::Serialize;
use twinstep::{Game, Observation, Server};

#[derive(Default, Serialize)]
struct Floats {
    frame: usize,
    heights: Vec<f64>,
}

impl Game for Floats {
    type Choice = u16;

    fn load(&mut self, program: &str) -> twinstep::Result {
        self.heights = vec![0.0; program.trim().parse()?];
        Ok(())
    }

    fn reset(&mut self, _seed: u32) {
        self.frame = 0;
        self.heights.fill(0.5);
    }

    fn choose(&mut self, mask: u16) {
        let index = self.frame % self.heights.len();
        self.heights[index] += f64::from(mask) / 10.0;
        self.frame += 1;
    }

    fn observe(&self) -> Observation {
        Observation::new(self)
    }
}

fn main() -> std::io::Result<()> {
    Server::new(Floats::default(), "rust", "floats/1")
        .buttons(&["left", "right"])
        .serve()
}
