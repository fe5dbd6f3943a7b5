// The step player. A user's viewer script shares the global scope, so all of this is in a block.
{
  const DRAWN_STEPS_PER_SECOND = 30;
  const READ_STEPS_PER_SECOND = 2;
  // Of a larger state, only the fields that differ or that are asked for are shown.
  const MAX_FIELDS = 60;
  const TAGGED = { int: "", bool: "", null: "null", list: "list of ", map: "map of " };

  const visible = (text) =>
    text.replace(/(?! )[\p{C}\p{Z}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

  const floatText = (hex) => {
    const number = new Float64Array(BigUint64Array.of(BigInt(`0x${hex}`)).buffer)[0];
    return Object.is(number, -0) ? "-0.0" : String(number).replace(/^-?\d+$/, "$&.0");
  };

  // As `short_value` in state/showing.py.
  const variableText = (value) => {
    const [, tag, rest] = /^(\w+):(.*)$/s.exec(value) ?? [];
    if (tag === "f64" && /^[0-9a-f]{16}$/.test(rest)) return floatText(rest);
    if (value === "list:0") return "[]";
    if (value === "map:0") return "{}";
    if (Object.hasOwn(TAGGED, tag) && /^-?\w+$|^$/.test(rest)) return TAGGED[tag] + rest;
    return JSON.stringify(tag === "str" ? rest : value);
  };

  const fieldsOf = (step, end) => {
    if (!step) return new Map();
    const variables = Object.keys(step.vars).sort();
    return new Map([
      ["at", step.at],
      ...variables.map((name) => [`vars.${name}`, step.vars[name]]),
      ["output", step.output],
      ["offered", step.offered],
      ...Object.entries(end ?? {}),
    ]);
  };

  // A field's text on each side. Unlike values never look the same.
  const textsOf = (sides, name) => {
    const raw = sides.map((side) => JSON.stringify(side.get(name)) ?? "nothing");
    if (!name.startsWith("vars.")) return raw;
    const texts = sides.map((side) => (side.has(name) ? variableText(side.get(name)) : "nothing"));
    return new Set(texts).size === new Set(raw).size ? texts : raw;
  };

  const fieldElement = (name, value, failing, tolerated) => {
    const field = document.createElement("span");
    const label = document.createElement("i");
    const text = document.createElement(failing ? "mark" : "code");
    field.className = "field";
    label.textContent = visible(name);
    text.textContent = visible(failing && value[0] === '"' ? value.replaceAll(" ", "␣") : value);
    text.classList.toggle("tolerated", tolerated);
    field.append(label, " ", text);
    return field;
  };

  const setUp = (player) => {
    const part = (selector) => player.querySelector(selector);
    const data = JSON.parse(part("script").textContent);
    const { program, choices, ends } = data;
    const runs = data.runs.map((steps) => steps ?? data.runs[0]);
    const asked = new Set(data.asked);
    const screens = player.querySelectorAll(".screen");
    const slider = part(".slider");
    const [first, last] = [Number(slider.min), Number(slider.max)];
    let timer = null;

    const paint = (canvas, step) => {
      const context = canvas.getContext("2d");
      context.reset();
      try {
        if (step) draw(context, structuredClone(step), program);
      } catch (error) {
        part(".error").hidden = false;
        part(".error").textContent = `The viewer failed at step ${slider.value}: ${error}`;
      }
    };

    const namesToShow = (sides, failing, tolerated) => {
      const names = [...new Set(sides.flatMap((side) => [...side.keys()]))];
      const wanted = part(".filter").value.trim().toLowerCase();
      const wide = names.length > MAX_FIELDS;
      const isEmpty = (name) =>
        textsOf(sides, name).every((t) => /^(null|\[\]|""|nothing)$/.test(t));
      // The entries of a list or map are shown, so its size says nothing more.
      const isSize = (name) => sides.some((side) => /^(list|map):[1-9]/.test(side.get(name)));
      const chosen = names.filter((name) => {
        if (wanted) return name.toLowerCase().includes(wanted);
        if (failing.has(name) || tolerated.has(name) || asked.has(name)) return true;
        return name.startsWith("vars.") ? !wide && !isSize(name) : !isEmpty(name);
      });
      if (chosen.length > MAX_FIELDS) chosen.sort((a, b) => failing.has(b) - failing.has(a));
      const shown = chosen.slice(0, MAX_FIELDS);
      const count = (some) => some.filter((name) => name.startsWith("vars.")).length;
      part(".fields").hidden = !wide && !wanted;
      part(".shown").textContent = `${count(shown)} of ${count(names)} variables are shown`;
      return shown;
    };

    const show = (number) => {
      const index = number - first;
      slider.value = number;
      if (part(".step").valueAsNumber !== number) part(".step").value = number;
      part(".position").textContent = choices[index] ? `after ${visible(choices[index])}` : "";
      const sides = runs.map((steps, n) =>
        fieldsOf(steps[index], index === steps.length - 1 ? ends[n] : null),
      );
      const [failing, tolerated] = [data.failing, data.tolerated].map((by) => new Set(by[number]));
      const names = namesToShow(sides, failing, tolerated);
      part(".error").hidden = true;
      screens.forEach((screen, n) => {
        const fields = runs[n][index]
          ? names.map((name) =>
              fieldElement(name, textsOf(sides, name)[n], failing.has(name), tolerated.has(name)),
            )
          : [fieldElement("", "no such step", !tolerated.has("steps"), tolerated.has("steps"))];
        screen.querySelector(".state").replaceChildren(...fields);
        if (program !== null) paint(screen.querySelector("canvas"), runs[n][index]);
      });
    };

    const pause = () => {
      clearInterval(timer);
      timer = null;
      part(".play").textContent = "Play";
    };

    const advance = () => {
      show(Math.min(last, slider.valueAsNumber + 1));
      if (slider.valueAsNumber === last) pause();
    };

    const play = () => {
      if (slider.valueAsNumber === last) show(first);
      const rate = program === null ? READ_STEPS_PER_SECOND : DRAWN_STEPS_PER_SECOND;
      timer = setInterval(advance, 1000 / rate);
      part(".play").textContent = "Pause";
    };

    const seek = (number) => {
      pause();
      show(Math.max(first, Math.min(last, Math.round(number))));
    };

    const on = (selector, event, action) => part(selector).addEventListener(event, action);
    const [parting] = Object.keys(data.failing).map(Number);
    part(".difference").hidden = parting === undefined;
    on(".difference", "click", () => seek(parting));
    on(".play", "click", () => (timer === null ? play() : pause()));
    on(".back", "click", () => seek(slider.valueAsNumber - 1));
    on(".forward", "click", () => seek(slider.valueAsNumber + 1));
    on(".slider", "input", () => seek(slider.valueAsNumber));
    on(".step", "change", ({ target }) => seek(Number(target.value || slider.value)));
    on(".step", "focus", pause);
    on(".filter", "input", () => show(slider.valueAsNumber));
    seek(data.start ?? (first ? (parting ?? first) : 0));
  };

  document.querySelectorAll(".player").forEach(setUp);
}
