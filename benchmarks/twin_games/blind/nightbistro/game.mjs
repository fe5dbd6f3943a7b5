// Everything is scheduled with absolute timestamps rather than countdowns.
const DISHES = [
  { name: "soup", on: "stove", time: 2, bill: 7, uses: ["greens", "greens"] },
  { name: "steak", on: "stove", time: 3, bill: 15, uses: ["meat", "greens"] },
  { name: "pie", on: "oven", time: 4, bill: 12, uses: ["meat", "flour"] },
  { name: "tart", on: "oven", time: 2, bill: 9, uses: ["flour", "flour"] },
];
const CRATE_COST = { greens: 3, meat: 8, flour: 4 };

class Xorshift {
  constructor(seed) {
    this.bits = seed;
  }

  upTo(limit) {
    this.bits ^= this.bits << 13;
    this.bits ^= this.bits >>> 17;
    this.bits ^= this.bits << 5;
    return (this.bits >>> 0) % limit;
  }
}

class Appliance {
  dirt = 0;
  dish = null;
  doneAt = 0;

  constructor(label) {
    this.label = label;
  }

  start(dish, now) {
    this.dish = dish;
    this.doneAt = now + dish.time + Math.trunc(this.dirt / 2);
    this.dirt++;
  }
}

export class Game {
  load(program) {
    this.rules = JSON.parse(program);
  }

  reset(seed) {
    Object.assign(this, { now: 0, till: 25, fame: 10, combo: 0, seated: 0 });
    this.random = new Xorshift(seed);
    this.larder = { ...this.rules.pantry };
    this.kitchen = [new Appliance("oven"), new Appliance("stove")];
    this.vans = new Map();
    this.plates = [];
    this.diners = [];
    for (let i = 0; i < 2; i++) this.welcome();
  }

  welcome() {
    const wants = DISHES[this.random.upTo(DISHES.length)];
    const weight = this.random.upTo(5) ? 1 : 2;
    const leavesAt = this.now + 9 + this.random.upTo(6);
    this.diners.push({ no: ++this.seated, wants, weight, leavesAt });
  }

  bring(diner) {
    const index = this.plates.findIndex((p) => p.dish === diner.wants);
    const [{ dish, coldAt }] = this.plates.splice(index, 1);
    this.diners = this.diners.filter((d) => d !== diner);
    if (this.now >= coldAt) {
      this.till += Math.floor(dish.bill * 0.75);
      this.combo = 0;
      return;
    }
    const tip = Math.floor((diner.leavesAt - this.now) / 3);
    this.till += dish.bill + tip + this.combo++;
    this.fame = Math.min(this.fame + diner.weight, 12);
  }

  tasks() {
    const todo = { wait() {} };
    for (const unit of this.kitchen.filter((a) => !a.dish)) {
      if (unit.dirt > 0) todo[`scrub_${unit.label}`] = () => (unit.dirt = 0);
      for (const dish of DISHES.filter((d) => d.on === unit.label)) {
        const rest = { ...this.larder };
        dish.uses.forEach((food) => rest[food]--);
        if (Object.values(rest).some((n) => n < 0)) continue;
        todo[`cook_${dish.name}`] = () => {
          this.larder = rest;
          unit.start(dish, this.now);
        };
      }
    }
    for (const diner of this.diners) {
      if (!this.plates.some((p) => p.dish === diner.wants)) continue;
      todo[`serve_${diner.no}`] = () => this.bring(diner);
    }
    for (const [food, cost] of Object.entries(CRATE_COST)) {
      if (this.vans.has(food) || this.larder[food] > 4 || cost > this.till) continue;
      todo[`order_${food}`] = () => {
        this.till -= cost;
        this.vans.set(food, this.now + 3);
      };
    }
    return todo;
  }

  advance() {
    const now = ++this.now;
    this.plates = this.plates.filter((p) => now < p.coldAt + 6);
    for (const unit of this.kitchen) {
      if (!unit.dish || unit.doneAt > now || this.plates.length >= 3) continue;
      this.plates.push({ dish: unit.dish, coldAt: now + 4 });
      unit.dish = null;
    }
    for (const [food, eta] of this.vans) {
      if (eta > now) continue;
      this.larder[food] = Math.min(this.larder[food] + 3, 6);
      this.vans.delete(food);
    }
    const angry = this.diners.filter((d) => d.leavesAt <= now);
    this.diners = this.diners.filter((d) => !angry.includes(d));
    this.fame -= angry.reduce((sum, d) => sum + d.weight, 0);
    if (angry.length) this.combo = 0;
    const rush = now > 15 && now < 28;
    const room = this.diners.length < this.rules.tables;
    if (room && this.random.upTo(100) < (rush ? 55 : 30)) this.welcome();
    if (now % 12 === 0) this.till -= this.kitchen.reduce((fee, a) => fee + a.dirt, 3);
  }

  get result() {
    if (this.fame < 1) return "shunned";
    if (this.now < this.rules.closing) return null;
    return this.till < this.rules.target ? "struggling" : "thriving";
  }

  observe() {
    const { now, result } = this;
    const cooking = {};
    const grime = {};
    for (const { label, dish, doneAt, dirt } of this.kitchen) {
      grime[label] = dirt;
      if (dish) cooking[label] = { dish: dish.name, left: doneAt - now };
    }
    const vars = {
      clock: now,
      cash: this.till,
      stars: this.fame,
      streak: this.combo,
      guests: this.diners.map((d) => ({
        id: d.no,
        dish: d.wants.name,
        critic: d.weight === 2,
        patience: d.leavesAt - now,
      })),
      shelf: this.plates.map((p) => ({ dish: p.dish.name, heat: p.coldAt - now })),
      deliveries: Array.from(this.vans, ([item, due]) => ({ item, due })),
      cooking,
      grime,
      pantry: { ...this.larder },
    };
    return { vars, offered: result ? [] : Object.keys(this.tasks()).sort(), ending: result };
  }

  choose(choice) {
    this.tasks()[choice]();
    this.advance();
  }
}
