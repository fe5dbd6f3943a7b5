class Fighter {
  constructor(name, life, focus) {
    this.name = name;
    this.life = life;
    this.full = life;
    this.focus = focus;
    this.effects = new Map();
  }

  get up() {
    return this.life > 0;
  }

  adjust(delta) {
    this.life = Math.min(Math.max(this.life + delta, 0), this.full);
    if (!this.up) this.effects.clear();
  }

  afflict(effect, rounds) {
    if (this.up) this.effects.set(effect, rounds);
  }

  hit(other, base, roll) {
    let harm = base + roll(3);
    if (this.effects.has('weak')) harm = Math.floor((2 * harm) / 3);
    other.adjust(-(other.effects.has('shield') ? harm >> 1 : harm));
  }

  wake() {
    const dazed = this.effects.has('stun');
    let drift = 0;
    for (const [effect, rounds] of [...this.effects]) {
      if (effect === 'poison') drift -= 1;
      else if (effect === 'burn') drift -= 2;
      else if (effect === 'regen') drift += 3;
      if (rounds === 1) this.effects.delete(effect);
      else this.effects.set(effect, rounds - 1);
    }
    this.adjust(drift);
    return this.up && !dazed;
  }

  report() {
    const status = Object.fromEntries(this.effects);
    return { name: this.name, hp: this.life, max: this.full, mana: this.focus, status };
  }
}

class Hero extends Fighter {
  constructor(name, life, arts) {
    super(name, life, 5);
    this.arts = { strike: { cost: 0, power: 4 }, ...arts };
  }

  perform(id, target, roll) {
    const { cost, power, effect } = this.arts[id];
    if (cost > 0) this.focus -= cost;
    else if (this.focus < 5) this.focus++;
    if (power) this.hit(target, power, roll);
    if (effect) target.afflict(...effect);
  }
}

const SPECIES = {
  spider: { life: 11, power: 3, effect: ['poison', 3] },
  imp: { life: 9, power: 3, effect: ['burn', 2] },
  ghoul: { life: 15, power: 4, effect: ['weak', 2] },
  ogre: { life: 30, power: 7, effect: ['stun', 1] },
};

class Beast extends Fighter {
  act(heroes, roll) {
    const prey = heroes.filter((hero) => hero.up);
    if (!this.wake() || prey.length === 0) return;
    const { power, effect } = SPECIES[this.name];
    const target = prey[roll(prey.length)];
    this.hit(target, power, roll);
    if (target.up && roll(3) === 0) target.afflict(...effect);
  }
}

const recruit = () => [
  new Hero('knight', 30, {
    bash: { cost: 2, power: 3, effect: ['stun', 1] },
    guard: { cost: 1, effect: ['shield', 3] },
  }),
  new Hero('mage', 19, {
    fire: { cost: 3, power: 5, effect: ['burn', 2] },
    hex: { cost: 2, power: 1, effect: ['weak', 3] },
  }),
  new Hero('cleric', 23, {
    mend: { cost: 2, effect: ['regen', 3] },
    venom: { cost: 2, power: 2, effect: ['poison', 3] },
  }),
];

export class Game {
  load(program) {
    this.dungeon = JSON.parse(program);
  }

  reset(seed) {
    let state = seed;
    this.roll = (n) => {
      state = (state * 39373) % 2147483647;
      return state % n;
    };
    this.heroes = recruit();
    this.flasks = this.dungeon.potions;
    this.depth = 0;
    this.descend();
  }

  descend() {
    const names = this.dungeon.fights[this.depth++];
    this.beasts = names.map((name) => new Beast(name, SPECIES[name].life + this.roll(4), 0));
    this.cursor = this.heroes.findIndex((hero) => hero.up);
  }

  get result() {
    if (this.heroes.every((hero) => !hero.up)) return 'defeat';
    return this.beasts.some((beast) => beast.up) ? null : 'victory';
  }

  *commands(actor) {
    for (const [id, art] of Object.entries(actor.arts)) {
      if (art.cost > actor.focus) continue;
      for (const target of art.power ? this.beasts : this.heroes) {
        if (target.up) yield `${id}/${target.name}`;
      }
    }
    for (const hero of this.heroes) {
      if (this.flasks > 0 && hero.life < hero.full / 2) yield `potion/${hero.name}`;
    }
  }

  observe() {
    const actor = this.result ? null : this.heroes[this.cursor];
    const vars = {
      fight: this.depth,
      potions: this.flasks,
      active: actor?.name ?? '',
      party: this.heroes.map((hero) => hero.report()),
      foes: this.beasts.map((beast) => beast.report()),
    };
    return { vars, offered: actor ? [...this.commands(actor)] : [], ending: this.result };
  }

  passTurn() {
    if (this.result) return;
    if (++this.cursor === this.heroes.length) {
      this.cursor = 0;
      this.beasts.forEach((beast) => beast.act(this.heroes, this.roll));
    }
    if (!this.result && !this.heroes[this.cursor].wake()) this.passTurn();
  }

  choose(choice) {
    const [id, who] = choice.split('/');
    const target = [...this.heroes, ...this.beasts].find(({ name }) => name === who);
    if (id === 'potion') {
      this.flasks--;
      ['poison', 'burn', 'weak', 'stun'].forEach((ill) => target.effects.delete(ill));
      target.adjust(10);
    } else {
      this.heroes[this.cursor].perform(id, target, this.roll);
    }
    this.passTurn();
    if (this.result !== 'victory' || this.depth === this.dungeon.fights.length) return;
    for (const hero of this.heroes.filter(({ up }) => up)) {
      hero.effects.clear();
      hero.focus = 5;
      hero.adjust(5);
    }
    this.descend();
  }
}
