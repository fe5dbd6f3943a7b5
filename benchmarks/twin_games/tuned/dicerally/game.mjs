const GEARBOX = [null, { n: 1, d: 3 }, { n: 2, d: 3 }, { n: 2, d: 4 }, { n: 3, d: 4 }];

function makeDie(seed) {
  let bits = seed;
  return (faces) => {
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    bits ^= bits << 5;
    return 1 + ((bits >>> 0) % faces);
  };
}

const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

function ahead(track, from, distance) {
  return Array.from({ length: distance }, (_, i) => track[(from + i + 1) % track.length]);
}

// Each square's effect returns the changes it makes to the car.
const SQUARES = {
  '>': (car) => ({ position: car.position + 2, event: 'boost' }),
  '?': (car) => ({ nitro: Math.min(car.nitro + 1, 3), event: 'crate' }),
  o: (car, die) => (die(6) > car.gear + 1 ? {} : { gear: 1, event: 'spin' }),
};

function travel(before, distance, { track, die, field }) {
  let car = { ...before, position: before.position + distance, event: 'clear' };
  const bends = ahead(track, before.position, distance).filter((c) => c === 'C').length;
  const wear = bends * Math.ceil((distance - 5) / 3);
  if (wear > 0) car = { ...car, tyres: car.tyres - wear, event: 'skid' };
  const effect = SQUARES[track[car.position % track.length]];
  car = { ...car, ...effect?.(car, die) };
  if (field.some((rival) => rival.at - car.position === 1)) {
    car = { ...car, position: car.position + 2, event: 'slipstream' };
  }
  return car;
}

function resolve(car, action, pips, race) {
  switch (action) {
    case 'brake':
      return travel({ ...car, tyres: car.tyres - 1 }, pips - 2, race);
    case 'nitro':
      return travel({ ...car, nitro: car.nitro - 1 }, pips + 4, race);
    case 'pit': {
      const lap = race.track.length;
      const position = (Math.floor(car.position / lap) + 1) * lap;
      return { ...car, position, tyres: 10, gear: 1, event: 'pit' };
    }
    default:
      return travel(car, pips, race);
  }
}

function chase(rival, player, { track, die }) {
  let distance = die(6) + 1;
  if (rival.at < player) distance++;
  if (distance > 5 && ahead(track, rival.at, distance).includes('C')) distance = 5;
  const goal = rival.at + distance;
  return { ...rival, at: goal === player ? goal - 1 : goal };
}

export class Game {
  load(program) {
    this.course = JSON.parse(program);
  }

  reset(seed) {
    const { track, rivals } = this.course;
    this.race = { track, die: makeDie(seed), field: rivals.map((name, i) => ({ name, at: i + 1 })) };
    this.car = { position: 0, gear: 1, tyres: 10, nitro: 2, event: 'start' };
    this.hand = [];
  }

  flag() {
    const line = this.course.laps * this.course.track.length;
    if (this.car.tyres < 1) return 'wrecked';
    if (this.car.position >= line) return 'won';
    return this.race.field.some((rival) => rival.at >= line) ? 'beaten' : null;
  }

  actions() {
    const { gear, tyres, nitro, position } = this.car;
    if (this.hand.length === 0) {
      return [gear - 1, gear, gear + 1].filter((g) => GEARBOX[g]).map((g) => `gear${g}`);
    }
    const pips = total(this.hand);
    return [
      'go',
      tyres >= 2 && pips >= 3 && 'brake',
      nitro >= 1 && 'nitro',
      ahead(this.race.track, position, pips).includes('P') && 'pit',
    ].filter(Boolean);
  }

  observe() {
    const { field, track } = this.race;
    const ending = this.flag();
    const vars = {
      ...this.car,
      lap: 1 + Math.floor(this.car.position / track.length),
      place: field.filter((rival) => rival.at > this.car.position).length + 1,
      dice: [...this.hand],
      rivals: Object.fromEntries(field.map(({ name, at }) => [name, at])),
    };
    return { vars, offered: ending ? [] : this.actions(), ending };
  }

  choose(choice) {
    const shift = /^gear(\d)$/.exec(choice);
    if (shift) {
      this.car.gear = Number(shift[1]);
      const { n, d } = GEARBOX[this.car.gear];
      this.hand = Array.from({ length: n }, () => this.race.die(d)).sort((a, b) => a - b);
      return;
    }
    this.car = resolve(this.car, choice, total(this.hand), this.race);
    this.hand = [];
    if (this.flag()) return;
    this.race.field = this.race.field.map((rival) => chase(rival, this.car.position, this.race));
  }
}
