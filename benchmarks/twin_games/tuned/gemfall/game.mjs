// Falling-gem puzzle. Each stack is a string, read from the bottom up.
const ROCK = "o";
const SIDES = [[0, 1], [1, 0], [0, -1], [-1, 0]];

function* xorshift(x) {
  for (;;) {
    x ^= x << 13;
    x ^= x >>> 17;
    x ^= x << 5;
    yield x >>> 0;
  }
}

function flood(stacks, col, row) {
  const group = new Map([[`${col},${row}`, [col, row]]]);
  const rocks = [];
  for (const [c, r] of group.values()) {
    for (const [dc, dr] of SIDES) {
      const other = stacks[c + dc]?.[r + dr];
      const id = `${c + dc},${r + dr}`;
      if (other === ROCK) rocks.push(id);
      else if (other === stacks[col][row]) group.set(id, [c + dc, r + dr]);
    }
  }
  return group.size < 3 ? [] : [...group.keys(), ...rocks];
}

function sweep(stacks) {
  const marked = new Set();
  stacks.forEach((stack, c) => {
    for (let r = 0; r < stack.length; r++) {
      if (stack[r] === ROCK) continue;
      for (const id of flood(stacks, c, r)) marked.add(id);
    }
  });
  const rest = stacks.map((s, c) => [...s].filter((_, r) => !marked.has(`${c},${r}`)).join(""));
  return { rest, removed: marked.size };
}

export class Game {
  load(program) {
    this.options = JSON.parse(program);
  }

  reset(seed) {
    this.stream = xorshift(seed);
    this.stacks = Array(this.options.width).fill("");
    this.held = this.#gem();
    this.waiting = this.#gem();
    this.stats = { score: 0, turn: 0, bombs: 1, best_chain: 0 };
  }

  #gem() {
    const { colours } = this.options;
    return colours[this.stream.next().value % colours.length];
  }

  #resolve(depth = 0) {
    const { stats } = this;
    const { rest, removed } = sweep(this.stacks);
    if (removed > 0) {
      this.stacks = rest;
      stats.score += removed * (depth + 1) * 5;
      this.#resolve(depth + 1);
      return;
    }
    if (depth > stats.best_chain) stats.best_chain = depth;
    if (depth > 1 && stats.bombs < 2) stats.bombs++;
  }

  observe() {
    const vars = {
      ...this.stats,
      columns: [...this.stacks],
      queue: [this.held, this.waiting],
    };
    const tallest = Math.max(...this.stacks.map((s) => s.length));
    if (vars.score >= this.options.target) return { vars, offered: [], ending: "cleared" };
    if (tallest > this.options.height) return { vars, offered: [], ending: "buried" };
    const offered = this.stacks.map((_, c) => `drop${c}`);
    if (this.held !== this.waiting) offered.push("swap");
    if (vars.bombs > 0 && tallest > 3) offered.push("bomb");
    return { vars, offered, ending: null };
  }

  choose(choice) {
    switch (choice) {
      case "swap":
        [this.held, this.waiting] = [this.waiting, this.held];
        break;
      case "bomb":
        this.stats.bombs--;
        this.stacks = this.stacks.map((s) => s.slice(1));
        break;
      default:
        this.stacks[Number(choice.replace("drop", ""))] += this.held;
        this.held = this.waiting;
        this.waiting = this.#gem();
    }
    this.#resolve();
    this.stats.turn++;
    if (this.stats.turn % 6 !== 0) return;
    const c = this.stream.next().value % this.options.width;
    this.stacks[c] = ROCK + this.stacks[c];
    this.#resolve();
  }
}
