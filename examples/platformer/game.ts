/**
 * A small platform game in whole numbers: 256 units to a tile, 30 frames to a second.
 *
 * `game.py` is its twin. Positions are those of a body's top left corner, and y grows downwards.
 */

import { type Observation, serveGame } from "../../ts_engine/src/kit/index.ts";

const BUTTONS = ["left", "right", "jump"];
const LEFT = 1;
const RIGHT = 2;
const JUMP = 4;

const TILE = 256;
const WIDTH = 192;
const HEIGHT = 224;
const ACCELERATION = 8;
const TOP_SPEED = 48;
const GRAVITY = 10;
const TOP_FALL = 120;
const JUMP_SPEED = 120;
const BOUNCE_SPEED = 80;
const ENEMY_SPEED = 20;
const LIFT_SPEED = 16;
const LIFT_WIDTH = 2 * TILE;

/** An unbroken line of one kind of tile. */
interface Track {
  readonly left: number;
  readonly right: number;
  readonly top: number;
}

/** Round towards zero, so that the player slows alike in both directions. It never gives -0. */
function divide(dividend: number, divisor: number): number {
  return (dividend / divisor) | 0;
}

function tileOf(position: number): number {
  return Math.floor(position / TILE);
}

/** An enemy or a lift, which goes to and fro along its track. */
class Patrol {
  readonly track: Track;
  readonly y: number;
  readonly width: number;
  x: number;
  speed: number;
  alive = true;

  constructor(track: Track, y: number, width: number, speed: number) {
    this.track = track;
    this.x = track.left;
    this.y = y;
    this.width = width;
    this.speed = speed;
  }

  advance(): void {
    const next = this.x + this.speed;
    if (next < this.track.left || next + this.width > this.track.right) this.speed = -this.speed;
    this.x += this.speed;
  }

  /** Whether a player at `x` is above, below or on it. */
  spans(x: number): boolean {
    return x < this.x + this.width && this.x < x + WIDTH;
  }
}

class Platformer {
  rows: string[] = [];
  goal = 0;
  x = 0;
  y = 0;
  vx = 0;
  vy = 0;
  ground = false;
  wall = false;
  jumpHeld = false;
  riding: Patrol | null = null;
  ending = "";
  enemies: Patrol[] = [];
  lifts: Patrol[] = [];

  load(program: string): void {
    const rows = program.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/);
    const stray = program.match(/[^.#PGe=\r\n]/u);
    if (stray) throw new Error(`a level has no tile '${stray[0]}'`);
    if (program.split("P").length !== 2 || program.split("G").length !== 2) {
      throw new Error("a level needs one P and one G");
    }
    if (rows.some((row) => row.length !== rows[0].length)) {
      throw new Error("a level's rows must be of one length");
    }
    if (/(?<!=)={1,2}(?!=)/.test(program)) {
      throw new Error("a lift's track must be 3 tiles or more");
    }
    this.rows = rows;
    this.goal = this.tracks("G")[0].left;
  }

  tracks(tile: string): Track[] {
    return this.rows.flatMap((text, row) =>
      Array.from(text.matchAll(new RegExp(`${tile}+`, "g")), (line) => ({
        left: line.index * TILE,
        right: (line.index + line[0].length) * TILE,
        top: row * TILE,
      })),
    );
  }

  reset(): void {
    const [start] = this.tracks("P");
    this.x = start.left;
    this.y = start.top + TILE - HEIGHT;
    this.vx = 0;
    this.vy = 0;
    this.ground = this.solid(this.x, this.y + 1);
    this.wall = false;
    this.jumpHeld = false;
    this.riding = null;
    this.ending = "";
    this.enemies = this.tracks("e").map(
      (track) => new Patrol(track, track.top + TILE - HEIGHT, WIDTH, ENEMY_SPEED),
    );
    this.lifts = this.tracks("=").map(
      (track) => new Patrol(track, track.top, LIFT_WIDTH, LIFT_SPEED),
    );
  }

  observe(): Observation {
    const { x, y, vx, vy } = this;
    const vars: Record<string, number> = { x, y, vx, vy, ground: +this.ground, wall: +this.wall };
    for (const [n, enemy] of this.enemies.entries()) if (enemy.alive) vars[`enemy${n}`] = enemy.x;
    for (const [n, lift] of this.lifts.entries()) vars[`lift${n}`] = lift.x;
    return { at: `${tileOf(x)},${tileOf(y)}`, vars, ending: this.ending };
  }

  choose(mask: number): void {
    for (const patrol of [...this.enemies, ...this.lifts]) patrol.advance();
    this.steer(mask);
    this.moveAcross();
    const feet = this.y + HEIGHT;
    this.moveDown(feet);
    this.meetEnemies(feet);
    if (this.y >= this.rows.length * TILE) {
      this.ending = "fell";
    } else if (this.x >= this.goal && !this.ending) {
      this.x = this.goal;
      this.ending = "won";
    }
  }

  steer(mask: number): void {
    const direction = (mask & RIGHT ? 1 : 0) - (mask & LEFT ? 1 : 0);
    if (direction !== 0) {
      this.vx = Math.max(-TOP_SPEED, Math.min(this.vx + direction * ACCELERATION, TOP_SPEED));
    } else {
      this.vx = divide(this.vx * 3, 4);
    }
    const jump = (mask & JUMP) !== 0;
    if (jump && this.ground && !this.jumpHeld) this.vy = -JUMP_SPEED;
    this.jumpHeld = jump;
    // Letting go of the button cuts a jump short.
    const pull = this.vy < 0 && !jump ? 2 * GRAVITY : GRAVITY;
    this.vy = Math.min(this.vy + pull, TOP_FALL);
  }

  moveAcross(): void {
    const shift = this.vx + (this.riding?.speed ?? 0);
    this.x += shift;
    this.wall = this.solid(this.x, this.y);
    if (this.wall) {
      const edge = (tileOf(this.x) + 1) * TILE;
      this.x = shift > 0 ? edge - WIDTH : edge;
      this.vx = 0;
    }
  }

  moveDown(feet: number): void {
    this.y += this.vy;
    this.ground = false;
    this.riding = null;
    if (this.solid(this.x, this.y)) {
      this.ground = this.vy > 0;
      const edge = (tileOf(this.y) + 1) * TILE;
      this.y = this.ground ? edge - HEIGHT : edge;
      this.vy = 0;
    }
    for (const lift of this.lifts) {
      if (lift.spans(this.x) && feet <= lift.y && lift.y <= this.y + HEIGHT) {
        this.y = lift.y - HEIGHT;
        this.vy = 0;
        this.ground = true;
        this.riding = lift;
      }
    }
  }

  meetEnemies(feet: number): void {
    for (const enemy of this.enemies) {
      if (!enemy.alive || !enemy.spans(this.x) || Math.abs(this.y - enemy.y) >= HEIGHT) continue;
      if (feet <= enemy.y) {
        enemy.alive = false;
        this.vy = -BOUNCE_SPEED;
      } else {
        this.ending = "caught";
      }
    }
  }

  /** Whether a player here would be in a block, or past either side of the level. */
  solid(x: number, y: number): boolean {
    if (x < 0 || x + WIDTH > this.rows[0].length * TILE) return true;
    return [tileOf(y), tileOf(y + HEIGHT - 1)].some((row) =>
      [tileOf(x), tileOf(x + WIDTH - 1)].some((column) => this.rows[row]?.[column] === "#"),
    );
  }
}

serveGame(new Platformer(), { name: "typescript", family: "platformer/1", buttons: BUTTONS });
