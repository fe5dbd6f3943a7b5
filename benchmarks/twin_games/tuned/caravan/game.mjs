const RULES = {
  hold: 6,
  guardPay: 3,
  driverPay: 1,
  hiringFee: 8,
};

class Rng {
  constructor(seed) {
    this.s = seed;
  }
  between(low, high) {
    this.s = (this.s * 48271) % 2147483647;
    return low + (this.s % (high - low + 1));
  }
}

function quote(world, item) {
  const raw = world.places[world.at][item] + world.swing[world.at];
  return raw < 2 ? 2 : raw;
}

function journey(world, rng) {
  world.clock += 2;
  world.at = world.at === 2 ? 0 : world.at + 1;
  let bill = RULES.driverPay + RULES.guardPay * world.escort;
  bill += world.purse > 40 ? 2 + Math.floor((world.purse - 40) / 9) : 1;
  if (world.purse >= bill) {
    world.purse -= bill;
  } else {
    world.purse = 15;
    world.escort = 0;
  }
  const ambushed = rng.between(0, 9) + world.escort < 4;
  if (ambushed) {
    world.hold.salt >>= 1;
    world.hold.silk >>= 1;
  }
  world.swing = world.swing.map((x) => x + rng.between(-2, 2));
}

export class Game {
  load(text) {
    this.data = JSON.parse(text);
  }
  reset(seed) {
    this.rng = new Rng(seed);
    this.world = {
      places: this.data.towns,
      purse: this.rng.between(50, 69),
      clock: 0,
      at: 0,
      escort: 0,
      sales: 0,
      hold: { salt: 0, silk: 0 },
      swing: [0, 0, 0],
    };
  }
  observe() {
    const w = this.world;
    const full = w.hold.salt + w.hold.silk >= RULES.hold;
    const offered = ["travel"];
    for (const [item, count] of Object.entries(w.hold)) {
      if (!full && quote(w, item) <= w.purse) offered.push(`buy-${item}`);
      if (count !== 0) offered.push(`sell-${item}`);
    }
    if (w.purse > 10 && w.escort <= 1) offered.push("hire");
    return {
      vars: { gold: w.purse, day: w.clock, town: w.at, guards: w.escort, cargo: w.hold },
      offered,
      ending: w.clock < this.data.days ? null : "done",
    };
  }
  choose(id) {
    const w = this.world;
    const [action, item] = id.split("-");
    switch (action) {
      case "travel":
        return journey(w, this.rng);
      case "hire":
        w.purse -= RULES.hiringFee;
        w.escort++;
        break;
      case "buy":
        w.purse -= quote(w, item);
        w.swing[w.at] += 1;
        w.hold[item]++;
        break;
      default:
        w.hold[item] -= 1;
        w.purse += quote(w, item) + Math.min(4, w.sales >> 1);
        w.sales += 1;
    }
  }
}
