// The game's client. Its checksum has bugs, which "Guard your checksum" finds.
import { serveGame } from "./twinstep-kit/index.js";

const BASIS = 0x5eed1234;
const PRIME = 16777619;

function checksum(text) {
  let value = BASIS;
  for (const byte of new TextEncoder().encode(text)) {
    value = ((value ^ byte) * PRIME) >>> 0;
  }
  return value;
}

function canonical(state) {
  const names = Object.keys(state.hp).sort((a, b) => a.localeCompare(b));
  const raiders = names.map((name) => `${name}:${state.hp[name]}`);
  const parts = [state.turn, state.rng, state.gold, raiders.join(",")];
  return parts.join("|");
}

const raid = {
  load(program) {
    this.level = JSON.parse(program);
  },
  reset(seed) {
    const hp = Object.fromEntries(this.level.raiders.map((name) => [name, 20]));
    this.state = { turn: 0, rng: seed, gold: 0, shield: 0, hp, cheer: "" };
  },
  choose(choice) {
    const { state, level } = this;
    const name = level.raiders[state.turn % level.raiders.length];
    state.turn += 1;
    state.cheer = `${name}: ${choice}!`;
    if (choice === "loot") {
      state.rng = (state.rng * 48271) % 2147483647;
      state.gold += state.rng % 10;
      state.hp[name] -= state.shield ? 1 : 3;
      state.shield = 0;
    } else if (choice === "guard") {
      state.shield = 1;
    } else {
      state.hp[name] = Math.min(20, state.hp[name] + 2);
    }
  },
  observe() {
    const text = canonical(this.state);
    return {
      vars: { ...this.state, canonical: text, checksum: checksum(text) },
      offered: ["rest", "guard", "loot"],
      ending: this.state.turn === this.level.turns ? "home" : null,
    };
  },
  save() {
    return JSON.stringify(this.state);
  },
  restore(saved) {
    this.state = JSON.parse(saved);
  },
};

serveGame(raid, { name: "client", family: "raid/1" });
