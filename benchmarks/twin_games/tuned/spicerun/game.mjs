// A merchant's season at sea, as a table of commands.
const WARES = ["salt", "tea", "silk"];

function draw(s, count) {
  s.rng = (Math.imul(s.rng, 1664525) + 1013904223) >>> 0;
  return (s.rng >>> 16) % count;
}

function arrive(s, harbour) {
  s.harbour = harbour;
  s.quotes = s.chart[harbour].map((p) => Math.floor((p * (75 + draw(s, 56))) / 100));
}

function weather(s) {
  const omen = draw(s, 10);
  if (omen < 3) {
    s.planks -= 1 + draw(s, 4);
    return "storm";
  }
  if (omen === 3) {
    const biggest = s.hold.indexOf(Math.max(...s.hold));
    s.hold[biggest] >>= 1;
    return "pirates";
  }
  if (omen === 9) {
    s.purse += 10 + draw(s, 16);
    return "salvage";
  }
  return "calm";
}

function commands(s) {
  const menu = new Map();
  for (const harbour of Object.keys(s.chart)) {
    if (harbour === s.harbour) continue;
    menu.set(`sail:${harbour}`, () => {
      s.date += 2;
      s.loan += Math.ceil(s.loan / 25);
      s.log = weather(s);
      arrive(s, harbour);
    });
  }
  const load = s.hold.reduce((a, b) => a + b);
  WARES.forEach((ware, i) => {
    if (load < s.room && s.quotes[i] <= s.purse) {
      menu.set(`buy:${ware}`, () => {
        s.purse -= s.quotes[i];
        s.quotes[i]++;
        s.hold[i]++;
      });
    }
    if (s.hold[i] > 0) {
      menu.set(`sell:${ware}`, () => {
        s.purse += s.quotes[i];
        s.quotes[i] = Math.max(s.quotes[i] - 2, 1);
        s.hold[i]--;
      });
    }
  });
  if (s.planks < 10 && s.purse >= 8) {
    menu.set("repair", () => {
      s.purse -= 8;
      s.planks = Math.min(s.planks + 3, 10);
      s.date++;
    });
  }
  if (s.room < 8 && s.purse >= 35) {
    menu.set("refit", () => {
      s.purse -= 35;
      s.room += 2;
    });
  }
  if (s.loan > 0 && s.purse >= 20) {
    menu.set("repay", () => {
      const left = Math.max(s.loan - 20, 0);
      s.purse -= s.loan - left;
      s.loan = left;
    });
  }
  return menu;
}

const byWare = (list) => Object.fromEntries(WARES.map((w, i) => [w, list[i]]));

export class Game {
  load(program) {
    this.setup = JSON.parse(program);
  }

  reset(seed) {
    this.state = {
      rng: seed,
      chart: this.setup.ports,
      date: 1,
      purse: 100,
      loan: 60,
      planks: 10,
      room: 4,
      hold: [0, 0, 0],
      log: "calm",
    };
    arrive(this.state, Object.keys(this.setup.ports)[0]);
  }

  observe() {
    const s = this.state;
    let ending = null;
    if (s.planks < 1) ending = "wrecked";
    else if (s.date > this.setup.days) ending = s.purse < s.loan ? "bankrupt" : "solvent";
    const vars = {
      day: s.date,
      cash: s.purse,
      debt: s.loan,
      ship: { hull: s.planks, capacity: s.room },
      cargo: byWare(s.hold),
      prices: byWare(s.quotes),
      port: s.harbour,
      news: s.log,
    };
    return { vars, offered: ending ? [] : [...commands(s).keys()], ending };
  }

  choose(choice) {
    commands(this.state).get(choice)();
  }
}
