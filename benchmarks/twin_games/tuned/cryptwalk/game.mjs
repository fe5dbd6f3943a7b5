// Dungeon crawler on a flat array of cells.
const COMPASS = ["north", "east", "south", "west"];
const FULL_HEALTH = 20;

function makeDice(state) {
  return (n) => {
    state = (state * 48271) % 2147483647;
    return state % n;
  };
}

export class Game {
  load(program) {
    this.config = JSON.parse(program);
    this.width = this.config.map[0].length;
    this.offsets = [-this.width, 1, this.width, -1];
  }

  reset(seed) {
    this.dice = makeDice(seed);
    this.hero = { hp: FULL_HEALTH, gold: 0, potions: 0, poison: 0, torch: 80 };
    this.result = null;
    this.#enter(1);
  }

  #enter(depth) {
    const [col, row] = this.config.start;
    this.depth = depth;
    this.cells = [...this.config.map.join("")];
    this.at = row * this.width + col;
    this.hero.key = false;
    this.foes = [3, 5].map((c) => ({
      at: 3 * this.width + c,
      life: depth + 3 + this.dice(3),
    }));
  }

  #point(index) {
    return { x: index % this.width, y: Math.floor(index / this.width) };
  }

  observe() {
    const { hero, cells, width } = this;
    let offered = [];
    if (this.result === null) {
      offered = COMPASS.filter((_, i) => cells[this.at + this.offsets[i]] !== "#");
      if (hero.potions > 0 && hero.hp < FULL_HEALTH) offered.push("drink");
      if (hero.key && cells[this.at] === ">") offered.push("descend");
    }
    const vars = {
      ...hero,
      ...this.#point(this.at),
      floor: this.depth,
      map: this.config.map.map((_, r) => cells.slice(r * width, (r + 1) * width).join("")),
      monsters: this.foes.map((f) => ({ ...this.#point(f.at), hp: f.life })),
    };
    return { vars, offered, ending: this.result };
  }

  #strike(foe) {
    foe.life -= this.dice(3) + 2;
    if (foe.life > 0) return;
    this.foes = this.foes.filter((f) => f !== foe);
    this.hero.gold += this.depth * 3;
  }

  #stepOn(index) {
    const thing = this.cells[index];
    this.at = index;
    if (thing === "!") this.hero.potions++;
    if (thing === "$") this.hero.gold += this.dice(6) + 5;
    if (thing === "k") this.hero.key = true;
    if (thing === "^") this.hero.poison += 3;
    if (thing !== ">") this.cells[index] = ".";
  }

  #passTime() {
    const { hero } = this;
    for (const foe of this.foes) {
      if (this.offsets.includes(foe.at - this.at)) {
        hero.hp -= this.dice(this.depth + 2);
      } else {
        const to = foe.at + this.offsets[this.dice(4)];
        const blocked = this.cells[to] === "#" || this.foes.some((f) => f.at === to);
        if (!blocked) foe.at = to;
      }
    }
    if (hero.poison > 0) {
      hero.poison--;
      hero.hp--;
    }
    hero.torch--;
    if (hero.torch < 1) this.result = "lost";
    if (hero.hp < 1) this.result = "slain";
  }

  choose(choice) {
    const { hero } = this;
    switch (choice) {
      case "descend":
        if (this.depth < this.config.floors) {
          hero.torch += 15;
          this.#enter(this.depth + 1);
        } else {
          this.result = "escaped";
        }
        return;
      case "drink":
        hero.potions--;
        hero.poison = 0;
        hero.hp = Math.min(hero.hp + 7, FULL_HEALTH);
        break;
      default: {
        const to = this.at + this.offsets[COMPASS.indexOf(choice)];
        const foe = this.foes.find((f) => f.at === to);
        if (foe) this.#strike(foe);
        else this.#stepOn(to);
      }
    }
    this.#passTime();
  }
}
