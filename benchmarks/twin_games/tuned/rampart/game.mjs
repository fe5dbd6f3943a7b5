const BESTIARY = {
  g: { health: 5, pace: 1, plate: 0, loot: 2 },
  w: { health: 4, pace: 2, plate: 0, loot: 2 },
  o: { health: 10, pace: 1, plate: 1, loot: 4 },
  b: { health: 4, pace: 3, plate: 0, loot: 3, flies: true },
  t: { health: 18, pace: 1, plate: 2, loot: 6, troll: true },
};
const PRICE = { bow: 5, frost: 6, mortar: 9 };
const POWER = { bow: 2, frost: 1, mortar: 3 };

class Invader {
  constructor(kind, bonus) {
    this.kind = kind;
    this.breed = BESTIARY[kind];
    this.health = this.breed.health + bonus;
    this.tile = 0;
    this.frozen = 0;
  }

  wound(amount) {
    this.health -= Math.max(amount - this.breed.plate, 1);
  }

  walk() {
    if (this.frozen > 0) {
      this.frozen--;
      this.tile += this.breed.pace >> 1;
    } else {
      this.tile += this.breed.pace;
    }
    if (this.breed.troll && this.health < this.breed.health) this.health++;
  }
}

class Site {
  constructor(tile) {
    this.tile = tile;
    this.kind = 'none';
    this.rank = 0;
  }

  shoot(invaders, roll) {
    if (this.rank === 0) return;
    const range = this.kind === 'bow' ? 2 : 1;
    const power = POWER[this.kind] + this.rank - 1;
    let leader = null;
    for (const foe of invaders) {
      if (foe.health <= 0 || Math.abs(foe.tile - this.tile) > range) continue;
      if (this.kind === 'mortar') {
        if (!foe.breed.flies) foe.wound(power);
      } else if (!leader || foe.tile > leader.tile) {
        leader = foe;
      }
    }
    if (!leader) return;
    if (this.kind === 'frost') {
      leader.wound(power);
      leader.frozen = this.rank + 1;
    } else {
      leader.wound(roll(5) === 0 ? power * 2 : power);
    }
  }
}

export class Game {
  load(program) {
    this.map = JSON.parse(program);
  }

  reset(seed) {
    this.seed = seed;
    this.purse = 14;
    this.hearts = 7;
    this.round = 0;
    this.slain = 0;
    this.sites = this.map.pads.map((tile) => new Site(tile));
    this.invaders = [];
    this.waiting = '';
  }

  roll(sides) {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return (this.seed >>> 16) % sides;
  }

  get verdict() {
    if (this.hearts < 1) return 'overrun';
    const quiet = this.waiting === '' && this.invaders.length === 0;
    return quiet && this.round === this.map.waves.length ? 'held' : null;
  }

  ordersAt(site) {
    if (site.rank === 0) return Object.keys(PRICE).filter((kind) => this.purse >= PRICE[kind]);
    const orders = [];
    if (site.rank <= 2 && site.rank * 4 <= this.purse) orders.push('upgrade');
    if (this.invaders.length === 0) orders.push('sell');
    return orders;
  }

  observe() {
    const orders = this.sites.flatMap((s) => this.ordersAt(s).map((o) => `${o} ${s.tile}`));
    const vars = {
      gold: this.purse,
      lives: this.hearts,
      wave: this.round,
      kills: this.slain,
      towers: Object.fromEntries(this.sites.map((s) => [s.tile, { kind: s.kind, level: s.rank }])),
      creeps: this.invaders.map((f) => ({ kind: f.kind, hp: f.health, at: f.tile, chill: f.frozen })),
      queue: [...this.waiting],
    };
    return { vars, offered: this.verdict ? [] : ['wait', ...orders], ending: this.verdict };
  }

  choose(choice) {
    const [order, where] = choice.split(' ');
    const site = this.sites.find((s) => s.tile === Number(where));
    if (order === 'sell') {
      this.purse += site.rank + Math.floor(PRICE[site.kind] / 2);
      site.kind = 'none';
      site.rank = 0;
    } else if (order === 'upgrade') {
      this.purse -= site.rank * 4;
      site.rank++;
    } else if (order in PRICE) {
      this.purse -= PRICE[order];
      site.kind = order;
      site.rank = 1;
    }
    this.sites.forEach((s) => s.shoot(this.invaders, (n) => this.roll(n)));
    this.advance();
    this.reinforce();
  }

  advance() {
    const remaining = [];
    for (const foe of this.invaders) {
      if (foe.health > 0) {
        foe.walk();
        if (foe.tile < this.map.road) remaining.push(foe);
        else this.hearts -= foe.breed.troll ? 3 : 1;
      } else {
        this.slain++;
        this.purse += foe.breed.loot;
      }
    }
    this.invaders = remaining;
  }

  reinforce() {
    if (this.waiting !== '') {
      this.invaders.push(new Invader(this.waiting[0], this.roll(this.round + 1)));
      this.waiting = this.waiting.slice(1);
    } else if (this.invaders.length === 0 && this.round < this.map.waves.length) {
      this.waiting = this.map.waves[this.round++];
      this.purse += Math.floor(this.purse / 5) + 3;
    }
  }
}
