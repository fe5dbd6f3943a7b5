// Serves the faulty TypeScript engines one after another, since starting Node for each would take
// most of the time of `faults --quick`. The op `become` names the fault. Each engine gets its own
// modules and globals, so no fault outlasts its turn. The argument is the folder of the build.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createContext, SourceTextModule, SyntheticModule } from "node:vm";

const build = process.argv[2];
const { OpError, serve } = await import(pathToFileURL(join(build, "kit", "index.js")));

/** Run the adapter, with a file from `edited` where there is one. Gives what it would serve. */
async function loadEngine(edited) {
  let served;
  const context = createContext({ TextEncoder });
  const kit = new SyntheticModule(
    ["OpError", "serve"],
    () => {
      kit.setExport("OpError", OpError);
      kit.setExport("serve", (hello, handlers) => {
        served = { hello, handlers };
      });
    },
    { context },
  );
  const modules = new Map([["./kit/index.js", kit]]);

  function moduleAt(file) {
    if (!modules.has(file)) {
      const path = join(existsSync(join(edited, file)) ? edited : build, file);
      const source = readFileSync(path, "utf8");
      modules.set(file, new SourceTextModule(source, { context, identifier: path }));
    }
    return modules.get(file);
  }

  const adapter = moduleAt("./adapter.js");
  await adapter.link(moduleAt);
  await adapter.evaluate();
  return served;
}

let engine = await loadEngine(build);

const handlers = {
  async become({ fault }) {
    const edited = join(build, "faults", fault);
    if (!existsSync(edited)) throw new OpError("no_fault", "it is not built; run `make build`");
    engine = await loadEngine(edited);
    return {};
  },
};
for (const op of Object.keys(engine.handlers)) {
  handlers[op] = (request) => engine.handlers[op](request);
}
serve(engine.hello, handlers);
