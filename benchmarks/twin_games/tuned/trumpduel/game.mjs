// Bid, then take exactly that many tricks. Cards are numbers from 0 to 27.
const suitOf = (c) => "CDHS"[Math.floor(c / 7)];
const pips = (c) => (c % 7) + 2;
const label = (c) => suitOf(c) + pips(c);
const ascending = (a, b) => a - b;

class Dealer {
  constructor(seed) {
    this.x = seed;
  }

  shuffled() {
    const pack = [...Array(28).keys()];
    for (let n = pack.length; n > 1; n--) {
      this.x = (this.x * 16807) % 2147483647;
      const k = this.x % n;
      [pack[n - 1], pack[k]] = [pack[k], pack[n - 1]];
    }
    return pack;
  }
}

class Deal {
  constructor(pack, count) {
    this.trumps = suitOf(pack.at(-1));
    this.mine = pack.splice(0, count).sort(ascending);
    this.theirs = pack.splice(0, count).sort(ascending);
    this.contract = null;
    this.led = null;
    this.taken = 0;
  }

  legal(cards) {
    if (this.led === null) return cards;
    const same = cards.filter((c) => suitOf(c) === suitOf(this.led));
    return same.length > 0 ? same : cards;
  }

  tops(card) {
    return suitOf(card) === suitOf(this.led) ? card > this.led : suitOf(card) === this.trumps;
  }

  opponent() {
    let pool = this.legal(this.theirs);
    let pick;
    if (this.led === null) {
      pick = pool.reduce((a, b) => (pips(b) > pips(a) ? b : a));
    } else {
      if (pool.some((c) => this.tops(c))) pool = pool.filter((c) => this.tops(c));
      pick = pool.reduce((a, b) => (pips(b) < pips(a) ? b : a));
    }
    this.theirs = this.theirs.filter((c) => c !== pick);
    return pick;
  }

  play(name) {
    const index = this.mine.findIndex((c) => label(c) === name);
    const [card] = this.mine.splice(index, 1);
    let ours;
    if (this.led === null) {
      this.led = card;
      ours = !this.tops(this.opponent());
    } else {
      ours = this.tops(card);
    }
    this.led = null;
    if (ours) this.taken++;
    else if (this.mine.length > 0) this.led = this.opponent();
  }
}

export class Game {
  load(program) {
    this.rules = JSON.parse(program);
  }

  reset(seed) {
    this.dealer = new Dealer(seed);
    this.points = [0, 0];
    this.number = 1;
    this.current = new Deal(this.dealer.shuffled(), this.rules.hand);
  }

  observe() {
    const d = this.current;
    const lead = Math.sign(this.points[0] - this.points[1]);
    return {
      vars: {
        round: this.number,
        scores: [...this.points],
        hand: d.mine.map(label),
        rival: d.theirs.map(label),
        trump: d.trumps,
        bid: d.contract ?? -1,
        tricks: d.taken,
        table: d.led === null ? "" : label(d.led),
      },
      offered: d.contract === null ? d.mine.map((_, n) => `bid${n}`) : d.legal(d.mine).map(label),
      ending: d.mine.length > 0 ? null : ["lost", "draw", "won"][lead + 1],
    };
  }

  choose(choice) {
    const d = this.current;
    if (d.contract === null) {
      d.contract = Number(choice.slice(3));
      if (this.number % 2 === 0) d.led = d.opponent();
      return;
    }
    d.play(choice);
    if (d.mine.length > 0) return;
    this.points[0] += d.taken === d.contract ? d.taken * 2 + 8 : d.taken;
    this.points[1] += Math.abs(d.contract - d.taken) * 2;
    if (this.number < this.rules.deals) {
      this.number++;
      this.current = new Deal(this.dealer.shuffled(), this.rules.hand);
    }
  }
}
