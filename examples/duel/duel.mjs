/** A tiny lockstep game. Two units trade blows, and a guard halves the next one. */

export class Duel {
  constructor(rules, seed) {
    Object.assign(this, { rng: seed, guarded: false });
    Object.assign(this, { hero: { hp: rules.hp }, troll: { hp: rules.hp } });
  }

  roll() {
    this.rng = (this.rng * 48271) % 2147483647;
    return (this.rng % 12) + 1;
  }

  step(order) {
    if (order === "strike") this.troll.hp -= this.roll();
    if (order === "wait") {
      const blow = this.roll();
      this.hero.hp -= this.guarded ? Math.round(blow / 2) : blow;
    }
    this.guarded = order === "guard";
  }

  state() {
    return { rng: this.rng, guarded: this.guarded, hero: this.hero, troll: this.troll };
  }
}
