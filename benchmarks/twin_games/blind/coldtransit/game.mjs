// One plain state object, and tables of things that can happen to it.
function xorshift(seed) {
  let word = seed;
  return (n) => {
    word ^= word << 13;
    word ^= word >>> 17;
    word ^= word << 5;
    return (word >>> 0) % n;
  };
}

const fit = (s, job) => s.crew.some(({ role, sick }) => role === job && !sick);
const anyone = (s, rand) => s.crew[rand(s.crew.length)];

function drain(s, item, amount) {
  s.stock[item] -= Math.min(amount, s.stock[item]);
}

const COMMANDS = {
  burn: {
    when: (s) => s.stock.fuel > 2,
    run(s) {
      s.stock.fuel -= 3;
      s.travelled += 5 + Math.trunc(s.morale / 4);
      if (fit(s, "pilot")) s.travelled += 2;
    },
  },
  coast: {
    run(s) {
      s.morale++;
      s.travelled += 2;
    },
  },
  farm: {
    run(s, rand) {
      s.stock.food += 2 + rand(4) + (fit(s, "botanist") ? 4 : 0);
    },
  },
  repair: {
    when: ({ stock }) => stock.parts >= 1 && stock.hull < 55,
    run(s, rand, spec) {
      const patch = fit(s, "engineer") ? 14 : 7;
      s.stock.hull = Math.min(spec.stock.hull, s.stock.hull + patch);
      s.stock.parts--;
    },
  },
  treat: {
    when: (s) => s.crew.some((p) => p.sick || p.health <= 6),
    run(s) {
      const [worst] = [...s.crew].sort((a, b) => b.sick - a.sick || a.health - b.health);
      const dose = fit(s, "medic") ? 5 : 2;
      worst.sick = false;
      worst.health = Math.min(worst.health + dose, 10);
    },
  },
};

const CARDS = [
  { id: "meteors", strike: (s, rand) => drain(s, "hull", rand(12) + 8) },
  { id: "fever", strike: (s, rand) => (anyone(s, rand).sick = true) },
  {
    id: "derelict",
    accept(s, rand) {
      s.stock.parts += rand(3) + 1;
      anyone(s, rand).health -= 3;
    },
  },
  {
    id: "pirates",
    accept: (s) => (s.morale -= 2),
    refuse(s) {
      drain(s, "hull", 9);
      drain(s, "fuel", s.stock.fuel >> 2);
    },
  },
  { id: "flare", strike: (s) => s.crew.forEach((p) => (p.health -= s.stock.hull >= 45 ? 1 : 2)) },
  {
    id: "trader",
    accept({ stock }) {
      stock.fuel += 6;
      stock.food += 5;
    },
  },
];

export class Game {
  load(program) {
    this.spec = JSON.parse(program);
  }

  reset(seed) {
    this.rand = xorshift(seed);
    this.pile = [];
    this.ship = {
      day: 0,
      travelled: 0,
      morale: 0,
      stock: { ...this.spec.stock },
      crew: this.spec.crew.map(([name, role]) => ({ name, role, health: 10, sick: false })),
      lost: [],
      event: "",
    };
  }

  fate() {
    const { stock, crew, travelled, morale, day } = this.ship;
    if (stock.hull <= 0) return "wrecked";
    if (crew.length === 0) return "silent";
    if (travelled >= this.spec.distance) return "home";
    if (morale < -11) return "mutiny";
    return day < 60 ? null : "adrift";
  }

  observe() {
    const s = this.ship;
    const ending = this.fate();
    let offered = Object.keys(COMMANDS).filter((id) => COMMANDS[id].when?.(s) ?? true);
    if (s.event) offered = s.stock.parts > 0 ? ["accept", "refuse"] : ["refuse"];
    return { vars: JSON.parse(JSON.stringify(s)), offered: ending ? [] : offered, ending };
  }

  passDay(s) {
    s.day++;
    if (s.stock.food < s.crew.length) {
      s.morale--;
      for (const p of s.crew) p.health--;
    }
    drain(s, "food", s.crew.length);
    for (const p of s.crew) if (p.sick) p.health--;
    if (this.rand(5) < 2) {
      if (this.pile.length === 0) this.pile = CARDS.slice();
      const [card] = this.pile.splice(this.rand(this.pile.length), 1);
      if (card.strike) card.strike(s, this.rand);
      else s.event = card.id;
    }
  }

  choose(id) {
    const s = this.ship;
    if (id in COMMANDS) {
      COMMANDS[id].run(s, this.rand, this.spec);
      this.passDay(s);
    } else {
      if (id === "accept") s.stock.parts -= 1;
      CARDS.find((card) => card.id === s.event)[id]?.(s, this.rand);
      s.event = "";
    }
    const dead = s.crew.filter((p) => p.health < 1);
    s.crew = s.crew.filter((p) => !dead.includes(p));
    s.lost.push(...dead.map((p) => p.name));
    s.morale = Math.min(8, s.morale - 3 * dead.length);
  }
}
