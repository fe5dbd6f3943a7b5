/** A tiny game. Roll up to the goal; a one costs a penalty, and a hedge halves the score. */

export class Dice {
  constructor(penalty, seed) {
    Object.assign(this, { penalty, seed, score: 0 });
  }

  roll() {
    this.seed = (this.seed * 48271) % 2147483647;
    const die = (this.seed % 6) + 1;
    this.score += die === 1 ? -this.penalty : die;
  }

  hedge() {
    this.score = Math.floor(this.score / 2);
  }
}
