// The step player. A user's viewer script shares the global scope, so all of this is in a block.
{
  const DRAWN_STEPS_PER_SECOND = 30;
  const READ_STEPS_PER_SECOND = 2;

  const visible = (text) =>
    text.replace(/(?! )[\p{C}\p{Z}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

  const fieldsOf = (step) => {
    if (!step) return new Map([["step", "none"]]);
    const variables = Object.keys(step.vars).sort();
    const fields = [
      ["at", step.at],
      ...variables.map((name) => [`vars.${name}`, step.vars[name]]),
      ["output", step.output],
      ["offered", step.offered],
    ];
    return new Map(fields.map(([name, value]) => [name, JSON.stringify(value)]));
  };

  const differs = (sides, name) => sides.some((side) => side.get(name) !== sides[0].get(name));

  const fieldElement = (name, value, marked) => {
    const field = document.createElement("span");
    const label = document.createElement("i");
    const text = document.createElement(marked ? "mark" : "code");
    field.className = "field";
    label.textContent = visible(name);
    text.textContent = visible(marked ? value.replaceAll(" ", "␣") : value);
    field.append(label, " ", text);
    return field;
  };

  const setUp = (player) => {
    const part = (selector) => player.querySelector(selector);
    const { program, choices, runs } = JSON.parse(part("script").textContent);
    const screens = player.querySelectorAll(".screen");
    const slider = part(".slider");
    const last = Number(slider.max);
    const sidesAt = (number) => runs.map((steps) => fieldsOf(steps[number]));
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

    const show = (number) => {
      slider.value = number;
      const choice = number ? `, after ${visible(JSON.stringify(choices[number - 1] ?? ""))}` : "";
      part(".position").textContent = `step ${number} of ${last}${choice}`;
      const sides = sidesAt(number);
      screens.forEach((screen, index) => {
        const fields = [...sides[index]]
          .filter(([name, value]) => differs(sides, name) || !["null", "[]"].includes(value))
          .map(([name, value]) => fieldElement(name, value, differs(sides, name)));
        screen.querySelector(".state").replaceChildren(...fields);
        if (program !== null) paint(screen.querySelector("canvas"), runs[index][number]);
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
      if (slider.valueAsNumber === last) show(0);
      const rate = program === null ? READ_STEPS_PER_SECOND : DRAWN_STEPS_PER_SECOND;
      timer = setInterval(advance, 1000 / rate);
      part(".play").textContent = "Pause";
    };

    const seek = (number) => {
      pause();
      show(number);
    };

    const parting = Array.from({ length: last + 1 }).findIndex((_, number) => {
      const sides = sidesAt(number);
      return sides.some((side) => [...side.keys()].some((name) => differs(sides, name)));
    });
    part(".difference").hidden = parting < 0;
    part(".difference").addEventListener("click", () => seek(parting));
    part(".play").addEventListener("click", () => (timer === null ? play() : pause()));
    slider.addEventListener("input", () => seek(slider.valueAsNumber));
    show(0);
  };

  document.querySelectorAll(".player").forEach(setUp);
}
