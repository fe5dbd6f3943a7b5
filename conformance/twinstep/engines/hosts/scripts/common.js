// What a page and `jsc` share: `process`, `console`, `require`, and the kit's `Host`.

const PRINTS = ["log", "info", "debug", "warn", "error", "trace", "dir", "table"];
const LOCALE_METHODS = ["String", "DateString", "TimeString", "LowerCase", "UpperCase"];

/**
 * Run the adapter. The layer gives `lines`, `write`, `log` and `exit` for talking to twinstep, and
 * `locate`, `evaluate`, `read` and `fileOf` for loading files. Gives the function to call with an
 * uncaught error.
 */
export function run({ argv, env, directory }, layer) {
  const { lines, write, log, exit, read, fileOf } = layer;
  const stream = { write: log };
  // With no `versions`, libraries do not take the host for Node.
  globalThis.process = { argv, env, exit, cwd: () => directory, stdout: stream, stderr: stream };
  globalThis.console ??= {};

  // A page's addresses hold its secret, and are harder to read than paths.
  const print = (...values) => log(`${layer.withPaths(values.map(describe).join(" "))}\n`);
  for (const name of PRINTS) console[name] = print;
  console.assert = (holds, ...values) => holds || print("Assertion failed", ...values);

  function locate(importer, name, how) {
    const found = layer.locate([String(name), importer, how]);
    if (found.error) throw Object.assign(new Error(found.error), { code: "MODULE_NOT_FOUND" });
    return found;
  }

  const required = new Map();
  const located = new Map();
  function require(importer, name) {
    const key = `${importer}\n${name}`;
    if (!located.has(key)) located.set(key, locate(importer, withoutDriveSlash(name), "require"));
    const { path, address } = located.get(key);
    if (!required.has(path)) {
      const module = { exports: {} };
      const folder = path.slice(0, path.lastIndexOf("/"));
      const requireHere = (other) => require(path, other);
      required.set(path, module);
      layer
        .evaluate(address)
        .call(module.exports, module.exports, requireHere, module, path, folder);
    }
    return required.get(path).exports;
  }

  globalThis.twinstepHost = {
    connect: async () => ({ lines, write, exit: () => exit(0) }),
    pathOf(address) {
      const path = fileOf(address);
      return path && withoutDriveSlash(path);
    },
    import: async (importer, name) =>
      import(locate(importer, withoutDriveSlash(fileOf(String(name)) ?? name), "import").address),
    require,
    read,
    fileOf,
  };

  function crash(error) {
    print(error);
    exit(1);
  }

  useLocale(env.LC_ALL);
  if (env.TWINSTEP_KIT_PRELOAD) require(argv[1], env.TWINSTEP_KIT_PRELOAD);
  twinstepHost.import(argv[1], argv[1]).catch(crash);
  return crash;
}

function withoutDriveSlash(path) {
  return String(path).replace(/^\/(?=[A-Za-z]:\/)/, "");
}

function describe(value) {
  if (value instanceof Error) {
    // Only V8 starts a stack with the message.
    const stack = value.stack ?? "";
    return stack.startsWith(String(value)) ? stack : `${value}\n${stack}`.trimEnd();
  }
  try {
    return typeof value === "object" ? JSON.stringify(value) : String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** Make a locale the default, as Node does. A browser follows only its installed languages. */
function useLocale(name) {
  const locale = /^[a-z]{2,3}_[A-Z]{2}/.exec(name ?? "")?.[0].replace("_", "-");
  if (!locale) return;
  const giveDefault = (owner, member, position) => {
    if (!Object.hasOwn(owner, member)) return;
    const filled = (values) => {
      values[position] ??= locale;
      return values;
    };
    owner[member] = new Proxy(owner[member], {
      apply: (target, self, values) => Reflect.apply(target, self, filled(values)),
      construct: (target, values, made) => Reflect.construct(target, filled(values), made),
    });
  };
  for (const member of Object.getOwnPropertyNames(Intl)) {
    if (Intl[member].supportedLocalesOf) giveDefault(Intl, member, 0);
  }
  for (const { prototype } of [String, Number, BigInt, Date]) {
    for (const method of LOCALE_METHODS) giveDefault(prototype, `toLocale${method}`, 0);
  }
  giveDefault(String.prototype, "localeCompare", 1);
  if (globalThis.navigator) {
    Object.defineProperties(navigator, {
      language: { value: locale },
      languages: { value: [locale] },
    });
  }
}
