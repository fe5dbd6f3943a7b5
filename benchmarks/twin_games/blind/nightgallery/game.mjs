// The floor is one flat array of tiles, and a place is an index into it.
const COMPASS = ["north", "east", "south", "west"];

export class Game {
  load(program) {
    const { map, patrols, dawn } = JSON.parse(program);
    this.width = map[0].length;
    this.plan = map.join("");
    this.beats = patrols.map((beat) => beat.map(([x, y]) => y * this.width + x));
    this.limit = dawn;
    this.offsets = [-this.width, 1, this.width, -1];
  }

  reset(seed) {
    let state = seed;
    this.random = (n) => {
      state = (state * 48271) % 2147483647;
      return state % n;
    };
    this.tiles = [...this.plan];
    this.me = this.plan.indexOf("S");
    this.watch = this.beats.map(([post, ...rest]) => ({
      at: post,
      stops: [...rest, post],
      dir: 2,
      clue: null,
      stun: 0,
    }));
    this.bag = { keys: 0, smoke: 2 };
    this.stats = { turn: 0, loot: 0, alarm: 0, nerve: 3 };
    this.left = false;
  }

  get outcome() {
    if (this.left) return "escaped";
    if (this.stats.nerve < 1) return "caught";
    if (this.stats.alarm > 19) return "lockdown";
    return this.stats.turn < this.limit ? null : "dawn";
  }

  xy(index) {
    return [index % this.width, Math.floor(index / this.width)];
  }

  solid(index) {
    return "#+".includes(this.tiles[index]);
  }

  within(radius) {
    const [mx, my] = this.xy(this.me);
    return this.watch.filter((man) => {
      const [x, y] = this.xy(man.at);
      return Math.abs(x - mx) + Math.abs(y - my) <= radius;
    });
  }

  observe() {
    const ids = COMPASS.filter((_, dir) => {
      const tile = this.tiles[this.me + this.offsets[dir]];
      return tile === "+" ? this.bag.keys > 0 : tile !== "#";
    });
    ids.push("wait");
    if (this.bag.smoke > 0 && this.within(2).length > 0) ids.push("smoke");
    if (this.tiles[this.me] === "E" && this.stats.loot >= 40) ids.push("leave");
    const count = (kind) => this.tiles.filter((tile) => tile === kind).length;
    const vars = {
      ...this.stats,
      thief: this.xy(this.me),
      bag: { ...this.bag },
      gemsLeft: count("$"),
      lockedDoors: count("+"),
      guards: this.watch.map((man) => ({
        at: this.xy(man.at),
        facing: COMPASS[man.dir],
        dazed: man.stun,
        alert: man.clue !== null,
      })),
    };
    return { vars, offered: this.outcome ? [] : ids.sort(), ending: this.outcome };
  }

  // Flood outward from the goal, then step downhill.
  heading(from, goal) {
    const depth = new Map([[goal, 0]]);
    for (const [cell, d] of depth) {
      for (const offset of this.offsets) {
        const next = cell + offset;
        if (!this.solid(next) && !depth.has(next)) depth.set(next, d + 1);
      }
    }
    return this.offsets.findIndex((o) => depth.get(from + o) < depth.get(from));
  }

  patrol(man) {
    if (man.at === man.stops[0]) man.stops.push(man.stops.shift());
    const dir = this.heading(man.at, man.clue ?? man.stops[0]);
    if (dir < 0) {
      man.clue = null;
      man.dir = this.random(4);
    } else {
      man.dir = dir;
      man.at += this.offsets[dir];
    }
    if (man.at === this.me) {
      this.stats.nerve--;
      this.stats.loot -= Math.floor(this.stats.loot / 3);
      man.stun = 4;
      return;
    }
    const reach = this.tiles[this.me] === "h" ? 1 : 3;
    for (let n = 1; n <= reach; n++) {
      const cell = man.at + n * this.offsets[man.dir];
      if (this.solid(cell)) break;
      if (cell === this.me) {
        man.clue = cell;
        this.stats.alarm += 3;
      }
    }
  }

  enter(cell) {
    this.me = cell;
    switch (this.tiles[cell]) {
      case "+":
        this.bag.keys--;
        break;
      case "k":
        this.bag.keys++;
        break;
      case "$":
        this.stats.loot += Math.max(10, 20 + this.random(11) - this.stats.alarm);
        for (const man of this.within(4)) man.clue = cell;
        break;
      default:
        return;
    }
    this.tiles[cell] = ".";
  }

  choose(id) {
    if (id === "leave") {
      this.left = true;
      return;
    }
    if (id === "wait") {
      if (this.stats.alarm > 0) this.stats.alarm--;
    } else if (id === "smoke") {
      this.bag.smoke--;
      this.within(2).forEach((man) => Object.assign(man, { stun: 3, clue: null }));
    } else {
      this.enter(this.me + this.offsets[COMPASS.indexOf(id)]);
    }
    for (const man of this.watch) {
      if (man.stun > 0) man.stun--;
      else this.patrol(man);
    }
    this.stats.turn++;
  }
}
