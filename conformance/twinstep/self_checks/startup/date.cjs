// Node runs this as an engine starts, to move its date.

const ahead = 1000 * Number(process.env.TWINSTEP_SECONDS_AHEAD);
const realNow = Date.now;
Date.now = () => realNow() + ahead;
globalThis.Date = new Proxy(Date, {
  construct: (real, parts, target) =>
    Reflect.construct(real, parts.length ? parts : [Date.now()], target),
  apply: () => new Date().toString(),
});
Date.prototype.constructor = Date;
