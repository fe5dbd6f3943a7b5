const NAMES = ["rat", "ghoul", "wight"];
const STATS = {
  rat: { life: 4, bite: 1 },
  ghoul: { life: 7, bite: 2 },
  wight: { life: 10, bite: 3 },
};
const LIFE_CAP = 40;
const SPELL_COST = 2;

const clamp = (value, top) => (value > top ? top : value);

export class Game {
  load(text) {
    ({ width: this.span, floors: this.lastLevel } = JSON.parse(text));
  }
  random(n) {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return (this.seed >>> 16) % n;
  }
  reset(seed) {
    this.seed = seed;
    this.hero = { life: LIFE_CAP, magic: 3, score: 0 };
    this.level = 1;
    this.populate();
  }
  populate() {
    this.enemies = [];
    for (let i = 0; i <= Math.floor(this.level / 2); i++) {
      const name = NAMES[this.random(3)];
      const life = STATS[name].life + this.level;
      const distance = 1 + this.random(this.span);
      this.enemies.push({ name, life, distance, flames: 0 });
    }
  }
  nearest() {
    let best = this.enemies[0];
    for (const enemy of this.enemies) {
      if (enemy.distance < best.distance) best = enemy;
    }
    return best;
  }
  observe() {
    const { life, magic, score } = this.hero;
    const offered = ["rest"];
    if (this.nearest().distance < 3) offered.push("strike");
    if (magic >= SPELL_COST) offered.push("fire");
    const foes = this.enemies.map((e) => ({ kind: e.name, hp: e.life, x: e.distance }));
    const escaped = this.level > this.lastLevel ? "out" : null;
    const ending = life < 1 ? "dead" : escaped;
    return { vars: { hp: life, mana: magic, xp: score, foes }, offered, ending };
  }
  choose(move) {
    const hero = this.hero;
    if (move === "rest") {
      hero.life = clamp(hero.life + 2, LIFE_CAP);
      hero.magic = clamp(hero.magic + 1, 5);
    } else if (move === "fire") {
      for (const enemy of this.enemies) enemy.flames = 3;
      hero.magic -= SPELL_COST;
    } else {
      const blow = 1 + this.random(6) + Math.floor(hero.score / 10);
      const critical = this.random(8) === 7;
      this.nearest().life -= critical ? blow * 2 : blow;
    }
    for (const enemy of this.enemies.filter((e) => e.flames)) {
      enemy.life -= 2;
      enemy.flames--;
    }
    const slain = this.enemies.filter((e) => e.life < 1);
    hero.score += slain.reduce((sum, e) => sum + 3 * STATS[e.name].bite, 0);
    this.enemies = this.enemies.filter((e) => !slain.includes(e));
    for (const enemy of this.enemies) {
      if (enemy.distance !== 1) enemy.distance -= 1;
      else if (this.random(4) !== 0) hero.life -= STATS[enemy.name].bite;
    }
    if (this.enemies.length === 0) {
      this.level += 1;
      this.populate();
    }
  }
}
