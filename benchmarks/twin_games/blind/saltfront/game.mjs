// Hexes are packed as q + 16 * r; the sides are 0 and 1.
const COLOURS = ["blue", "red"];
const OFFSET = { e: 1, w: -1, se: 16, nw: -16, ne: -15, sw: 15 };
const COVER = { ".": 0, f: 1, t: 2 };
const pack = (q, r) => q + 16 * r;
const touching = (a, b) => Object.values(OFFSET).includes(a - b);

export class Game {
  #scenario;
  #terrain;
  #noise;

  load(program) {
    this.#scenario = JSON.parse(program);
    this.#terrain = new Map();
    this.#scenario.map.forEach((line, r) => {
      [...line].forEach((ch, q) => {
        if (ch in COVER) this.#terrain.set(pack(q, r), ch);
      });
    });
  }

  reset(seed) {
    this.#noise = seed;
    this.ply = 0;
    this.used = 0;
    this.points = [0, 0];
    this.flags = new Map();
    for (const [hex, ch] of this.#terrain) {
      if (ch === "t") this.flags.set(hex, -1);
    }
    this.counters = this.#scenario.units.map(([id, colour, type, q, r]) => ({
      id,
      team: COLOURS.indexOf(colour),
      armour: type === "tank",
      hex: pack(q, r),
      hp: 4,
      ammo: 2,
      cutOff: false,
      trench: false,
    }));
  }

  get active() {
    return this.ply % 2;
  }

  #d6() {
    this.#noise = (Math.imul(this.#noise, 1664525) + 1013904223) >>> 0;
    return 1 + ((this.#noise >>> 16) % 6);
  }

  #at(hex) {
    return this.counters.find((c) => c.hex === hex);
  }

  #carries(hex, team) {
    if (!this.#terrain.has(hex)) return false;
    const holder = this.#at(hex);
    if (holder) return holder.team === team;
    return !this.counters.some((c) => c.team !== team && touching(c.hex, hex));
  }

  #trace(team) {
    const depot = pack(...this.#scenario.depots[COLOURS[team]]);
    const distance = new Map();
    if (this.#at(depot)?.team !== 1 - team) distance.set(depot, 0);
    for (const [hex, far] of distance) {
      if (far === 3) continue;
      for (const delta of Object.values(OFFSET)) {
        const next = hex + delta;
        if (!distance.has(next) && this.#carries(next, team)) distance.set(next, far + 1);
      }
    }
    return distance;
  }

  #occupy(piece, hex) {
    Object.assign(piece, { hex, trench: false });
    if (this.flags.has(hex)) this.flags.set(hex, piece.team);
  }

  #reduce(piece, loss = 1) {
    piece.hp -= loss;
    if (piece.hp > 0) return false;
    this.counters = this.counters.filter((c) => c !== piece);
    this.points[1 - piece.team] += 3;
    return true;
  }

  #assault(piece, victim) {
    const cover = COVER[this.#terrain.get(victim.hex)];
    const allies = this.counters.filter((c) => c.team === piece.team && c !== piece);
    let total = piece.hp;
    if (piece.armour && cover === 0) total += 2;
    if (piece.cutOff) total = Math.ceil(total / 2);
    total += allies.filter((c) => touching(c.hex, victim.hex)).length + this.#d6();
    total -= victim.hp + cover + (victim.trench ? 1 : 0);
    piece.ammo--;
    if (total < 2) this.#reduce(piece);
    else if (this.#reduce(victim, total > 4 ? 2 : 1)) this.#occupy(piece, victim.hex);
  }

  #nextPly() {
    for (const owner of this.flags.values()) {
      if (owner === this.active) this.points[owner]++;
    }
    this.ply++;
    this.used = 0;
    const network = this.#trace(this.active);
    for (const piece of this.counters.filter((c) => c.team === this.active)) {
      piece.cutOff = !network.has(piece.hex);
      if (piece.cutOff && piece.ammo === 0) this.#reduce(piece);
      else piece.ammo = Math.min(3, piece.ammo + (piece.cutOff ? -1 : 1));
    }
  }

  *#commands() {
    yield "pass";
    for (const { id, team, hex, armour, ammo, trench } of this.counters) {
      if (team !== this.active) continue;
      if (!armour && !trench) yield `dig ${id}`;
      if (armour && ammo === 0) continue;
      for (const [heading, delta] of Object.entries(OFFSET)) {
        if (!this.#terrain.has(hex + delta)) continue;
        const there = this.#at(hex + delta);
        if (!there) yield `move ${id} ${heading}`;
        else if (there.team !== team && ammo > 0) yield `attack ${id} ${there.id}`;
      }
    }
  }

  #verdict() {
    const standing = new Set(this.counters.map((c) => c.team));
    if (standing.size < 2) return standing.has(0) ? "blue" : "red";
    if (this.ply < this.#scenario.turns) return null;
    return ["red", "draw", "blue"][Math.sign(this.points[0] - this.points[1]) + 1];
  }

  observe() {
    const units = {};
    for (const c of this.counters) {
      const at = [c.hex & 15, c.hex >> 4];
      units[c.id] = { at, steps: c.hp, stores: c.ammo, supplied: !c.cutOff, dug: c.trench };
    }
    const ending = this.#verdict();
    return {
      vars: {
        turn: this.ply + 1,
        side: COLOURS[this.active],
        orders: 3 - this.used,
        score: { blue: this.points[0], red: this.points[1] },
        towns: [...this.flags.values()].map((owner) => COLOURS[owner] ?? "none"),
        units,
      },
      offered: ending ? [] : [...this.#commands()].sort(),
      ending,
    };
  }

  choose(choice) {
    const [order, who, where] = choice.split(" ");
    const named = (id) => this.counters.find((c) => c.id === id);
    const piece = named(who);
    switch (order) {
      case "dig":
        piece.trench = true;
        break;
      case "attack":
        this.#assault(piece, named(where));
        break;
      case "move":
        this.#occupy(piece, piece.hex + OFFSET[where]);
        if (piece.armour && this.#terrain.get(piece.hex) === "f") piece.ammo--;
        break;
    }
    if (order === "pass" || ++this.used === 3) this.#nextPly();
  }
}
