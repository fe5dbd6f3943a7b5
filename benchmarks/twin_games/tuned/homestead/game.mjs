const CROPS = {
  bean: { seed: 2, needs: 2, worth: 4 },
  corn: { seed: 3, needs: 4, worth: 7 },
  melon: { seed: 5, needs: 6, worth: 12 },
};
const SKIES = ['sun', 'sun', 'rain', 'cloud', 'heat'];

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const isReady = (bed) => bed.crop !== '' && bed.growth >= CROPS[bed.crop].needs;
const uproot = (bed) => Object.assign(bed, { crop: '', growth: 0 });

const CHORES = {
  sleep() {},
  sow(farm, crop) {
    farm.plots.find((bed) => bed.crop === '').crop = crop;
    farm.coins -= CROPS[crop].seed;
  },
  water(farm, index) {
    farm.plots[index].water = farm.well ? 3 : 2;
  },
  reap(farm, index) {
    const bed = farm.plots[index];
    farm.barn[bed.crop] += bed.water > 0 ? 3 : 2;
    uproot(bed);
  },
  sell(farm, crop) {
    const amount = farm.barn[crop];
    farm.barn[crop] = 0;
    farm.coins += amount * farm.prices[crop];
    farm.prices[crop] = Math.max(farm.prices[crop] - (amount >> 1), 1);
  },
  well(farm) {
    farm.well = true;
    farm.coins -= 14;
  },
  hen(farm) {
    farm.hens++;
    farm.coins -= 6;
  },
};

function chores(farm) {
  const ids = ['sleep'];
  const hasRoom = farm.plots.some((bed) => bed.crop === '');
  for (const [name, { seed }] of Object.entries(CROPS)) {
    if (hasRoom && farm.coins >= seed) ids.push(`sow:${name}`);
  }
  farm.plots.forEach((bed, i) => {
    if (bed.crop !== '' && bed.water <= 1) ids.push(`water:${i}`);
  });
  farm.plots.forEach((bed, i) => {
    if (isReady(bed)) ids.push(`reap:${i}`);
  });
  for (const name in farm.barn) {
    if (farm.barn[name] > 0) ids.push(`sell:${name}`);
  }
  if (farm.coins >= 14 && !farm.well) ids.push('well');
  if (farm.coins >= 6 && farm.hens < 2) ids.push('hen');
  return ids;
}

function dawn(farm, draw) {
  const sky = SKIES[draw(SKIES.length)];
  farm.weather = sky;
  for (const bed of farm.plots) {
    if (sky === 'rain') bed.water = clamp(bed.water + 2, 0, 3);
    const growing = bed.crop !== '' && !isReady(bed);
    if (growing && bed.water) bed.growth += sky === 'sun' ? 2 : 1;
    else if (growing && sky === 'heat') uproot(bed);
    bed.water = clamp(bed.water - (sky === 'heat' ? 2 : 1), 0, 3);
  }
  const fox = farm.hens > 0 && draw(9) === 0;
  if (fox) farm.hens--;
  farm.coins += farm.hens;
  for (const [name, { worth }] of Object.entries(CROPS)) {
    farm.prices[name] = clamp(farm.prices[name] - 1 + draw(3), worth >> 1, worth + 3);
  }
  if (farm.day % 8 === 0) farm.coins -= Math.floor(farm.coins / 10) + 5;
}

export class Game {
  load(program) {
    this.lease = JSON.parse(program);
  }

  reset(seed) {
    let x = seed;
    this.draw = (n) => {
      x = (x * 48271) % 2147483647;
      return x % n;
    };
    this.result = null;
    this.farm = {
      day: 1,
      energy: 4,
      coins: this.lease.coins,
      weather: 'cloud',
      plots: Array.from({ length: this.lease.plots }, () => ({ crop: '', growth: 0, water: 0 })),
      barn: { bean: 0, corn: 0, melon: 0 },
      prices: Object.fromEntries(Object.entries(CROPS).map(([name, c]) => [name, c.worth])),
      hens: 0,
      well: false,
    };
  }

  observe() {
    const offered = this.result ? [] : chores(this.farm);
    return { vars: JSON.parse(JSON.stringify(this.farm)), offered, ending: this.result };
  }

  choose(choice) {
    const { farm, lease } = this;
    const [chore, target] = choice.split(':');
    CHORES[chore](farm, target);
    farm.energy--;
    if (farm.energy > 0 && chore !== 'sleep') return;
    dawn(farm, this.draw);
    if (farm.coins < 0) {
      this.result = 'evicted';
    } else if (farm.day < lease.days) {
      farm.day++;
      farm.energy = farm.weather === 'heat' ? 3 : 4;
    } else {
      this.result = farm.coins < lease.goal ? 'scraping' : 'thriving';
    }
  }
}
