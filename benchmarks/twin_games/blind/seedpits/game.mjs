const sum = (list) => list.reduce((a, b) => a + b, 0);

// The board as seen by whoever is about to move.
class View {
  constructor(near, far) {
    this.near = [...near];
    this.far = [...far];
  }

  flipped() {
    return new View(this.far, this.near);
  }

  get moves() {
    const starving = this.far.every((n) => n === 0);
    const size = this.near.length;
    return [...this.near.keys()].filter((i) => this.near[i] >= (starving ? size - i : 1));
  }

  after(origin) {
    const size = this.near.length;
    const ring = [...this.near, ...this.far];
    const seeds = ring[origin];
    const others = ring.length - 1;
    ring[origin] = 0;
    let last = origin;
    for (let k = 0; k < seeds; k++) {
      last = (origin + 1 + (k % others)) % ring.length;
      ring[last]++;
    }
    const view = new View(ring.slice(0, size), ring.slice(size));
    const rest = view.far.slice();
    for (let i = last - size; i >= 0; i--) {
      if (rest[i] < 2 || rest[i] > 3) break;
      rest[i] = 0;
    }
    if (sum(rest) === 0) return { view, haul: 0 };
    const haul = sum(view.far) - sum(rest);
    view.far = rest;
    return { view, haul };
  }
}

const BRAINS = {
  greedy: ({ haul }) => haul,
  hoarder: ({ view, haul }) => haul * 2 + Math.floor(sum(view.near) / 3),
  wary({ view, haul }) {
    const theirs = view.flipped();
    return haul - Math.max(0, ...theirs.moves.map((i) => theirs.after(i).haul));
  },
};

export class Game {
  load(program) {
    this.setup = JSON.parse(program);
  }

  draw(n) {
    this.lcg = (Math.imul(this.lcg, 1664525) + 1013904223) >>> 0;
    return (this.lcg >>> 16) % n;
  }

  reset(seed) {
    const { pits, seeds, rivals } = this.setup;
    const line = Array(pits).fill(seeds);
    this.lcg = seed;
    this.table = new View(line, line);
    this.human = { score: 0, record: 0 };
    this.bot = { score: 0, record: 0 };
    this.brain = rivals[this.draw(rivals.length)];
    this.answer = -1;
    this.rounds = 0;
    this.quiet = 0;
    this.turned = false;
    this.over = false;
  }

  observe() {
    const { human, bot, table } = this;
    const offered = table.moves.map((i) => "sow" + i);
    if (!this.turned && bot.score >= human.score + 5) offered.push("turn");
    const verdict = ["lost", "drawn", "won"][Math.sign(human.score - bot.score) + 1];
    return {
      vars: {
        south: [...table.near],
        north: [...table.far],
        stores: [human.score, bot.score],
        bestHaul: [human.record, bot.record],
        rival: this.brain,
        lastReply: this.answer,
        round: this.rounds,
        dryMoves: this.quiet,
        canTurn: !this.turned,
      },
      offered: this.over ? [] : offered,
      ending: this.over ? verdict : null,
    };
  }

  bank(player, { view, haul }) {
    player.score += haul;
    if (haul > player.record) player.record = haul;
    this.quiet++;
    if (haul > 0) this.quiet = 0;
    return view;
  }

  think(view) {
    const { moves } = view;
    if (this.draw(3) === 0) return moves[this.draw(moves.length)];
    const values = moves.map((i) => BRAINS[this.brain](view.after(i)));
    return moves[values.indexOf(Math.max(...values))];
  }

  referee(next) {
    const { pits, seeds, rounds } = this.setup;
    if ([this.human, this.bot].some((p) => p.score > pits * seeds)) {
      this.over = true;
    } else if (!next.moves.length || this.quiet >= 24 || this.rounds >= rounds) {
      this.human.score += sum(this.table.near.splice(0, pits, ...Array(pits).fill(0)));
      this.bot.score += sum(this.table.far.splice(0, pits, ...Array(pits).fill(0)));
      this.over = true;
    }
  }

  choose(id) {
    if (id.startsWith("sow")) {
      this.table = this.bank(this.human, this.table.after(Number(id.slice(3))));
    } else {
      this.table = this.table.flipped();
      this.turned = true;
    }
    const opposite = this.table.flipped();
    this.referee(opposite);
    if (this.over) return;
    this.answer = this.think(opposite);
    this.table = this.bank(this.bot, opposite.after(this.answer)).flipped();
    this.rounds++;
    this.referee(this.table);
  }
}
