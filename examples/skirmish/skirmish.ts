/**
 * A small strategy game, in which two players give one order each at every turn.
 *
 * `skirmish.py` is its twin. A unit's id comes from the seed, so only the state can tell it.
 */

import { readFileSync } from "node:fs";
import { float, type Observation, serveGame } from "../../ts_engine/src/kit/index.ts";

// From where the build puts this file.
const ORDERS = JSON.parse(readFileSync(new URL("../../../orders.json", import.meta.url), "utf8"));

type Order =
  | { order: "move"; unit: number; x: number; y: number }
  | { order: "attack"; unit: number; target_id: number }
  | null;

interface Unit {
  id: number;
  player: number;
  x: number;
  y: number;
  health: number;
}

class Skirmish {
  private rules = { units_each: 0, turns: 0, health: 0, reach: 0, speed: 0 };
  private turn = 0;
  private rng = 1;
  private units: Unit[] = [];

  load(program: string): void {
    this.rules = JSON.parse(program);
  }

  reset(seed: number): void {
    this.turn = 0;
    this.rng = seed;
    this.units = Array.from({ length: 2 * this.rules.units_each }, (_, n) => ({
      id: this.draw(10_000) * 100 + n,
      player: n % 2,
      x: 26 + (n % 2) * 12,
      y: 24 + Math.floor(n / 2) * 4,
      health: this.rules.health,
    }));
  }

  private draw(limit: number): number {
    this.rng = (this.rng * 48271) % 2147483647;
    return this.rng % limit;
  }

  choose(orders: Order[]): void {
    for (const [player, order] of orders.entries()) {
      const unit = order && this.find(order.unit);
      if (!order || !unit || unit.player !== player) continue;
      if (order.order === "move") {
        this.move(unit, order.x, order.y);
      } else {
        const target = this.find(order.target_id);
        if (target && target.player !== player) this.attack(unit, target);
      }
    }
    this.units = this.units.filter((unit) => unit.health > 0);
    this.turn += 1;
  }

  private find(wanted: number): Unit | undefined {
    return this.units.find((unit) => unit.id === wanted);
  }

  private move(unit: Unit, x: number, y: number): void {
    const far = distance(unit, x, y);
    const share = far > this.rules.speed ? this.rules.speed / far : 1;
    unit.x += (x - unit.x) * share;
    unit.y += (y - unit.y) * share;
  }

  private attack(unit: Unit, target: Unit): void {
    if (distance(unit, target.x, target.y) <= this.rules.reach) target.health -= 2 + this.draw(4);
  }

  observe(): Observation {
    const players = [...new Set(this.units.map((unit) => unit.player))];
    let ending = null;
    if (players.length < 2 || this.turn >= this.rules.turns) {
      ending = players.length === 1 ? `player ${players[0]} won` : "drawn";
    }
    const units = this.units.map((unit) => ({ ...unit, x: float(unit.x), y: float(unit.y) }));
    return { vars: { turn: this.turn, rng: this.rng, units }, ending };
  }

  save(): [number, number, Unit[]] {
    return [this.turn, this.rng, this.units.map((unit) => ({ ...unit }))];
  }

  restore([turn, rng, units]: [number, number, Unit[]]): void {
    this.turn = turn;
    this.rng = rng;
    this.units = units.map((unit) => ({ ...unit }));
  }
}

// Not `Math.hypot`, whose last bit differs between runtimes.
function distance(unit: Unit, x: number, y: number): number {
  const across = x - unit.x;
  const down = y - unit.y;
  return Math.sqrt(across * across + down * down);
}

serveGame(new Skirmish(), { name: "typescript", family: "skirmish/1", inputs: ORDERS });
