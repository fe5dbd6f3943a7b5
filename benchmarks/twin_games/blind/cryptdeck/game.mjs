// Cards are data; each effect works on one plain run record.
const copies = (pile, id) => pile.filter((c) => c === id).length;
const expand = (counts) => Object.entries(counts).flatMap(([id, n]) => Array(n).fill(id));

function roll(run, sides) {
  run.rng = (run.rng * 48271) % 2147483647;
  return run.rng % sides;
}

function mix(run, pile) {
  for (let top = pile.length - 1; top > 0; top--) {
    const other = roll(run, top + 1);
    [pile[top], pile[other]] = [pile[other], pile[top]];
  }
  return pile;
}

function deal(run, wanted) {
  while (wanted-- > 0) {
    if (run.library.length === 0) run.library = mix(run, run.spent.splice(0));
    if (run.library.length === 0) return;
    run.held.push(run.library.pop());
  }
}

function strike(run, damage) {
  const [enemy] = run.enemies;
  enemy.life -= damage;
  if (enemy.life <= 0) {
    run.gold += enemy.power;
    run.enemies.shift();
  }
}

const rally = (run) => copies(run.inPlay, "banner");

const CARDS = {
  penny: { use: (r) => (r.gold += 1) },
  dagger: { use: (r) => strike(r, 1 + rally(r) + copies(r.inPlay, "dagger")) },
  purse: { cost: 3, use: (r) => (r.gold += 2 + (copies(r.inPlay, "penny") >> 1)) },
  axe: { cost: 3, use: (r) => strike(r, 3 + rally(r)) },
  buckler: { cost: 1, use: (r) => (r.shield += 2) },
  scout: { cost: 2, use: (r) => deal(r, 2) },
  banner: { cost: 3, use: (r) => deal(r, 1) },
  venom: { cost: 2, use: (r) => (r.enemies[0].poison += 2) },
  priest: {
    cost: 2,
    use(r) {
      r.hp = Math.min(22, r.hp + 3);
      r.spent = r.spent.filter((c) => c !== "curse");
    },
  },
  curse: {},
};

const costOf = (run, id) => Math.max(CARDS[id].cost - copies(run.inPlay, "scout"), 1);

function outcome(run) {
  if (run.enemies.length === 0) return "victory";
  if (run.hp < 1) return "slain";
  return run.round > 16 ? "entombed" : null;
}

function enemyPhase(run) {
  const enemy = run.enemies[0];
  strike(run, enemy.poison);
  if (enemy.life <= 0) return;
  enemy.poison = Math.floor(enemy.poison / 2);
  const through = enemy.power + roll(run, 2) - run.shield;
  if (through > 0) {
    run.hp -= through;
    if (enemy.name === "witch") run.spent.push("curse");
  }
  if (enemy.name === "troll" && enemy.poison === 0) enemy.life++;
}

function cleanUp(run) {
  run.spent.push(...run.inPlay.splice(0), ...run.held.splice(0));
  run.gold = Math.min(2, run.gold);
  run.shield = 0;
  run.round++;
  deal(run, 4);
}

function moves(run) {
  const menu = new Map();
  const usable = run.held.filter((id) => CARDS[id].use).sort();
  for (const id of usable) {
    menu.set(`play:${id}`, () => {
      run.held.splice(run.held.indexOf(id), 1);
      CARDS[id].use(run);
      run.inPlay.push(id);
    });
  }
  run.shop.forEach((id, at) => {
    if (costOf(run, id) > run.gold) return;
    menu.set(`buy:${at}`, () => {
      run.gold -= costOf(run, id);
      run.spent.push(id);
      run.shop.splice(at, 1, ...run.reserve.splice(-1));
    });
  });
  if (run.inPlay.length > 1 || usable.length === 0) {
    menu.set("end", () => {
      enemyPhase(run);
      if (!outcome(run)) cleanUp(run);
    });
  }
  return menu;
}

export class Game {
  load(program) {
    this.config = JSON.parse(program);
  }

  reset(seed) {
    const run = { rng: seed, hp: 22, round: 1, gold: 0, shield: 0, held: [], inPlay: [], spent: [] };
    run.enemies = this.config.foes.map(([name, life, power]) => ({ name, life, power, poison: 0 }));
    run.library = mix(run, expand(this.config.starter));
    run.reserve = mix(run, expand(this.config.stock));
    run.shop = run.reserve.splice(-3).reverse();
    deal(run, 4);
    this.run = run;
  }

  observe() {
    const { run } = this;
    const ending = outcome(run);
    const vars = {
      health: run.hp,
      turn: run.round,
      coins: run.gold,
      block: run.shield,
      hand: [...run.held],
      table: [...run.inPlay],
      discard: [...run.spent],
      market: [...run.shop],
      deck_size: run.library.length,
      foes: run.enemies.map((e) => ({ ...e })),
    };
    return { vars, offered: ending ? [] : [...moves(run).keys()], ending };
  }

  choose(choice) {
    moves(this.run).get(choice)();
  }
}
