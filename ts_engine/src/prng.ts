/** The MINSTD generator. */

const MULTIPLIER = 48271;
const MODULUS = 2147483647;

export const DEFAULT_SEED = 20261016;

export class Minstd {
  #state: number;

  /** Throws a RangeError unless the seed is a whole number from 1 to 2147483646. */
  constructor(seed: number = DEFAULT_SEED) {
    if (!Number.isInteger(seed) || seed < 1 || seed >= MODULUS) {
      throw new RangeError(`a seed is a whole number from 1 to ${MODULUS - 1}, not ${seed}`);
    }
    this.#state = seed;
  }

  /** The last draw, or the seed before any. Used as a seed, it continues the stream. */
  get state(): number {
    return this.#state;
  }

  draw(): number {
    // The product takes at most 47 bits, so a float holds it exactly.
    this.#state = (this.#state * MULTIPLIER) % MODULUS;
    return this.#state;
  }
}
