class Board {
  constructor(rows, mirrored) {
    this.width = rows[0].length;
    const cells = rows.flatMap((row) => (mirrored ? [...row].reverse() : [...row]));
    this.hero = cells.indexOf('@');
    this.boxes = cells.map((ch) => ch === '$');
    this.floor = cells.map((ch) => ('@$'.includes(ch) ? ' ' : ch));
    this.offsets = { up: -this.width, down: this.width, left: -1, right: 1 };
    this.memo = null;
  }

  coords(i) {
    return [Math.floor(i / this.width), i % this.width];
  }

  where(test) {
    const found = [];
    for (let i = 0; i < this.floor.length; i++) {
      if (test(this.floor[i], i)) found.push(this.coords(i));
    }
    return found;
  }

  takesBox(i) {
    return !this.boxes[i] && this.floor[i] !== '#' && this.floor[i] !== 'D';
  }

  open(direction) {
    const delta = this.offsets[direction];
    const next = this.hero + delta;
    if (this.boxes[next]) return this.takesBox(next + delta);
    switch (this.floor[next]) {
      case '#':
      case '^':
        return false;
      case 'D':
        return !this.floor.includes('k');
      default:
        return true;
    }
  }

  // Returns what lay on the square the hero walks on to.
  move(direction) {
    const delta = this.offsets[direction];
    const next = this.hero + delta;
    if (this.boxes[next]) {
      this.memo = { hero: this.hero, boxes: [...this.boxes], filled: -1 };
      this.boxes[next] = false;
      let rest = next;
      do {
        rest += delta;
      } while (this.floor[rest] === '~' && this.takesBox(rest + delta));
      if (this.floor[rest] === '^') {
        this.floor[rest] = ' ';
        this.memo.filled = rest;
      } else {
        this.boxes[rest] = true;
      }
    }
    this.hero = next;
    const item = this.floor[next];
    if ('*kD'.includes(item)) this.floor[next] = ' ';
    return item;
  }

  rewind() {
    const { hero, boxes, filled } = this.memo;
    if (filled >= 0) this.floor[filled] = '^';
    Object.assign(this, { hero, boxes, memo: null });
  }

  get cornered() {
    const hemmed = (i, d) => this.floor[i - d] === '#' || this.floor[i + d] === '#';
    return this.boxes.some((box, i) => box && this.floor[i] !== '.' && hemmed(i, 1) && hemmed(i, this.width));
  }

  get complete() {
    return this.floor.every((ch, i) => ch !== '.' || this.boxes[i]);
  }
}

export class Game {
  load(program) {
    this.puzzle = JSON.parse(program);
  }

  reset(seed) {
    this.noise = seed;
    this.stage = 0;
    this.clock = this.puzzle.moves;
    this.points = 0;
    this.rewinds = 4;
    this.deal();
  }

  deal() {
    this.noise = (this.noise * 69069 + 1) >>> 0;
    this.board = new Board(this.puzzle.rooms[this.stage], (this.noise & 0x10000) !== 0);
  }

  observe() {
    const { board } = this;
    const vars = {
      room: this.stage,
      player: board.coords(board.hero),
      score: this.points,
      moves_left: this.clock,
      undos: this.rewinds,
      crates: board.where((_, i) => board.boxes[i]),
    };
    for (const [name, mark] of Object.entries({ pits: '^', doors: 'D', keys: 'k', gems: '*', goals: '.' })) {
      vars[name] = board.where((ch) => ch === mark);
    }
    if (board.complete) return { vars, offered: [], ending: 'solved' };
    if (this.clock <= 0) return { vars, offered: [], ending: 'frozen' };
    const offered = Object.keys(board.offsets).filter((direction) => board.open(direction));
    if (this.rewinds > 0 && board.memo) offered.push('undo');
    if (offered.length === 0 || board.cornered) offered.push('restart');
    return { vars, offered, ending: null };
  }

  choose(choice) {
    this.clock--;
    if (choice === 'restart') {
      this.points -= Math.min(8, this.points);
      this.deal();
    } else if (choice === 'undo') {
      this.rewinds--;
      this.board.rewind();
    } else if (this.board.move(choice) === '*') {
      this.points += 5;
    }
    if (!this.board.complete) return;
    this.points += (this.clock >> 2) + 20;
    if (this.stage < this.puzzle.rooms.length - 1) {
      this.stage++;
      this.clock += 20;
      this.deal();
    }
  }
}
