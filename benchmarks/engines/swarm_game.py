"""Many bodies that bounce between two walls: python swarm_game.py BODIES"""

import sys

from twinstep_kit import serve_game


class Swarm:
    def load(self, program: str) -> None:
        pass

    def reset(self, seed: int) -> None:
        self.positions = [(seed + 37 * n) % 100 for n in range(int(sys.argv[1]))]
        self.speeds = [0] * len(self.positions)

    def choose(self, choice: str) -> None:
        for n, position in enumerate(self.positions):
            speed = self.speeds[n] + (n % 5 if choice == "push" else -1)
            if not 0 <= position + speed < 100:
                speed = -speed * 3 // 4
            self.positions[n], self.speeds[n] = position + speed, speed

    def observe(self) -> dict[str, object]:
        state = {"positions": self.positions, "speeds": self.speeds}
        return {"vars": state, "offered": ["push", "pull"]}


serve_game(Swarm(), name="swarm", family="swarm/1")
