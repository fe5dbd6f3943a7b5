// The heat map: colouring, zooming, dragging and finding a node.
{
  const HEATS = 5;
  const ZOOM_STEP = 1.5;
  const MAX_ZOOM = 3;
  const LEGIBLE_ZOOM = 0.85;

  // On a log scale, as the first edges of a story are walked far more often than the last.
  const heatOf = (walks, most) =>
    walks && 1 + Math.round(((HEATS - 1) * Math.log(walks)) / Math.log(Math.max(2, most)));

  const button = (text, onClick) => {
    const element = document.createElement("button");
    element.textContent = text;
    element.addEventListener("click", onClick);
    return element;
  };

  const cameraOf = (view) => {
    const svg = view.querySelector("svg");
    const { width, height } = svg.viewBox.baseVal;
    let scale = 1;
    const fitting = () => Math.min(1, view.clientWidth / width, view.clientHeight / height);
    const look = (x, y, zoom) => {
      scale = Math.max(fitting(), Math.min(MAX_ZOOM, zoom));
      svg.setAttribute("width", Math.floor(width * scale));
      svg.setAttribute("height", Math.floor(height * scale));
      svg.classList.toggle("far", scale < 0.3);
      view.scrollTo(x * scale - view.clientWidth / 2, y * scale - view.clientHeight / 2);
    };
    const placeOf = (node) => {
      const { e, f } = node.transform.baseVal[0].matrix;
      return [e, f];
    };
    const zoom = (factor) => {
      const selected = svg.querySelector(".nodes .selected");
      if (selected) return look(...placeOf(selected), scale * factor);
      const frame = view.getBoundingClientRect();
      const picture = svg.getBoundingClientRect();
      const x = (frame.left + view.clientWidth / 2 - picture.left) / scale;
      const y = (frame.top + view.clientHeight / 2 - picture.top) / scale;
      look(x, y, scale * factor);
    };
    const visit = (node, least) => look(...placeOf(node), Math.max(least, fitting()));
    view.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[key];
      if (factor && !ctrlKey && !metaKey) zoom(factor);
    });
    view.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") {
        view.scrollBy(-event.movementX, -event.movementY);
      }
    });
    const wheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15);
    };
    view.addEventListener("wheel", wheel, { passive: false });
    return { zoom, visit, fit: () => look(0, 0, 0) };
  };

  const setUp = (graph) => {
    const part = (selector) => graph.querySelector(selector);
    const { nodes, links, layers, whole } = JSON.parse(part("script").textContent);
    const boxes = [...part(".nodes").children];
    const paths = [...part(".edges").children];
    const camera = cameraOf(part(".view"));
    const edgeName = ([at, to]) => `${nodes[at]} → ${nodes[to]}`;

    const walksNow = () => layers[part(".layer").selectedIndex];
    let selected = -1;

    // The keyboard's way through the graph: each button leads to the edge's other end.
    const listEdges = (node) => {
      const touching = [...links.keys()].filter((n) => links[n].includes(node));
      touching.sort((a, b) => (links[b][0] === node) - (links[a][0] === node));
      const buttons = touching.map((n) => {
        const text = `${edgeName(links[n])}: ${walksNow()[n].toLocaleString("en")}`;
        return button(text, () => {
          goTo(links[n].find((end) => end !== node) ?? node);
          part(".touching button").focus({ preventScroll: true });
        });
      });
      part(".chosen").textContent = `Walks to and from ${nodes[node]}`;
      part(".touching").replaceChildren(...buttons);
    };

    // With a node selected, the edges that do not touch it fade. -1 selects none.
    const select = (node) => {
      selected = node;
      listEdges(Math.max(0, node));
      part(".edges").classList.toggle("faded", node >= 0);
      for (const [n, box] of boxes.entries()) box.classList.toggle("selected", n === node);
      for (const [n, path] of paths.entries()) {
        path.classList.toggle("selected", links[n].includes(node));
      }
    };

    const goTo = (node) => {
      select(node);
      if (node >= 0) camera.visit(boxes[node], 1);
    };

    const edgeButton = (link) => button(edgeName(link), () => goTo(link[0]));

    const colour = () => {
      const walks = walksNow();
      const most = walks.reduce((a, b) => Math.max(a, b), 1);
      const entered = new Set([0, ...links.filter((_, n) => walks[n]).flat()]);
      for (const [n, path] of paths.entries()) {
        path.setAttribute("class", `heat${heatOf(walks[n], most)}`);
        path.firstChild.textContent = `${edgeName(links[n])}, walks: ${walks[n]}`;
      }
      for (const [n, box] of boxes.entries()) box.classList.toggle("missed", !entered.has(n));
      select(selected);
      part(".most").textContent = most.toLocaleString("en");
      if (!whole) return;
      const unwalked = links.filter((_, n) => !walks[n]);
      part(".tally").textContent = `Never walked: ${unwalked.length} of ${links.length} edges`;
      part(".unwalked").replaceChildren(...unwalked.map(edgeButton));
    };

    let turn = 0;
    const find = () => {
      const wanted = part(".find").value.trim();
      const matches = [...nodes.keys()]
        .filter((n) => wanted && nodes[n].toLowerCase().includes(wanted.toLowerCase()))
        .sort((a, b) => (nodes[b] === wanted) - (nodes[a] === wanted));
      const index = turn % matches.length;
      const found = `${index + 1} of ${matches.length}${matches.length > 1 ? "; Enter for the next" : ""}`;
      part(".found").textContent = matches.length ? found : wanted && "no such node";
      goTo(matches[index] ?? -1);
    };

    part(".find").addEventListener("input", () => {
      turn = 0;
      find();
    });
    part(".find").addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      turn += 1;
      find();
    });
    part(".nodes").addEventListener("click", (event) => {
      const box = event.target.closest("g");
      select(box.classList.contains("selected") ? -1 : boxes.indexOf(box));
    });
    part(".layer").addEventListener("change", colour);
    part(".in").addEventListener("click", () => camera.zoom(ZOOM_STEP));
    part(".out").addEventListener("click", () => camera.zoom(1 / ZOOM_STEP));
    part(".fit").addEventListener("click", camera.fit);
    colour();
    camera.visit(boxes[0], LEGIBLE_ZOOM);
  };

  document.querySelectorAll(".graph").forEach(setUp);
}
