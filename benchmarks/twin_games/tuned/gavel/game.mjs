const SEATS = ['you', 'baron', 'widow'];
const DEALERS = SEATS.slice(1);
const perSeat = (make) => Object.fromEntries(SEATS.map((seat) => [seat, make(seat)]));

function pick(room, count) {
  room.seed = (room.seed * 16807) % 2147483647;
  return room.seed % count;
}

function nextLot(room) {
  const [item] = room.catalogue.splice(pick(room, room.catalogue.length), 1);
  room.item = { ...item, forged: pick(room, 5) === 0 };
  room.count += 1;
  room.ask = Math.floor(item.value / 3);
  room.high = '';
  room.checked = false;
  for (const dealer of DEALERS) {
    let most = item.value + pick(room, 6) - 4;
    if (room.won[dealer].some((it) => it.kind === item.kind)) most += 3;
    room.ceiling[dealer] = Math.min(most, room.money[dealer]);
  }
}

function knockDown(room, seat, amount) {
  if (seat !== null) {
    room.money[seat] -= amount;
    room.won[seat].push(room.item);
  }
  room.closed = room.catalogue.length === 0;
  if (!room.closed) nextLot(room);
}

function tally(room, seat) {
  let points = room.money[seat] - (seat === 'you' ? 18 * room.debts : 0);
  const seen = new Map();
  for (const { kind, value, forged } of room.won[seat]) {
    if (forged) continue;
    const earlier = seen.get(kind) ?? 0;
    points += value + 6 * earlier;
    seen.set(kind, earlier + 1);
  }
  return points;
}

const isBlind = (room) => room.count % 4 === 0;

const raise = (step) => ({
  allowed: (room) => !isBlind(room) && room.ask + step <= room.money.you,
  run(room) {
    const mine = room.ask + step;
    const still = DEALERS.filter((dealer) => room.ceiling[dealer] > mine);
    if (still.length === 0) {
      knockDown(room, 'you', mine);
      return;
    }
    room.high = still[pick(room, still.length)];
    room.ask = mine + 1;
  },
});

function envelope(tenths) {
  const sum = (room) => Math.floor((room.item.value * tenths) / 10);
  return {
    allowed: (room) => isBlind(room) && sum(room) <= room.money.you,
    run(room) {
      const offers = [sum(room), room.ceiling.baron, room.ceiling.widow];
      const best = offers.indexOf(Math.max(...offers));
      offers.splice(best, 1);
      knockDown(room, SEATS[best], Math.max(...offers));
    },
  };
}

const RULES = {
  pass: {
    allowed: () => true,
    run(room) {
      const { baron, widow } = room.ceiling;
      const keenest = widow > baron ? 'widow' : 'baron';
      const seat = room.ceiling[keenest] < room.ask ? null : keenest;
      knockDown(room, seat, Math.max(room.ask, Math.min(baron, widow)));
    },
  },
  raise_1: raise(1),
  raise_2: raise(2),
  raise_4: raise(4),
  seal_low: envelope(5),
  seal_fair: envelope(9),
  seal_high: envelope(12),
  appraise: {
    allowed: (room) => !room.checked && room.money.you > 0,
    run(room) {
      room.checked = true;
      room.money.you--;
    },
  },
  borrow: {
    allowed: (room) => room.debts < 2 && room.money.you <= 9,
    run(room) {
      room.debts++;
      room.money.you += 15;
    },
  },
};

export class Game {
  load(program) {
    this.config = JSON.parse(program);
  }

  reset(seed) {
    const { purse, kinds, values } = this.config;
    this.room = {
      seed,
      catalogue: kinds.flatMap((kind) => values.map((value) => ({ kind, value }))),
      money: perSeat(() => purse),
      won: perSeat(() => []),
      ceiling: {},
      count: 0,
      debts: 0,
      closed: false,
    };
    nextLot(this.room);
  }

  observe() {
    const { room } = this;
    const truth = room.item.forged ? 'fake' : 'genuine';
    const scores = room.closed ? SEATS.map((seat) => tally(room, seat)) : [];
    const vars = {
      lot: { number: room.count, kind: room.item.kind, value: room.item.value },
      sealed: isBlind(room),
      price: room.ask,
      leader: room.high,
      appraisal: room.checked ? truth : 'unknown',
      loans: room.debts,
      cash: { ...room.money },
      owned: perSeat((seat) => room.won[seat].map((it) => it.kind)),
      scores,
    };
    if (room.closed) {
      const rank = scores.filter((points) => points > scores[0]).length;
      return { vars, offered: [], ending: ['first', 'second', 'last'][rank] };
    }
    return { vars, offered: Object.keys(RULES).filter((id) => RULES[id].allowed(room)), ending: null };
  }

  choose(choice) {
    RULES[choice].run(this.room);
  }
}
