"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function whenChosen(element, action) {
  element.addEventListener("click", action);
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      action();
    }
  });
}

function setUpFilter(input) {
  const rows = all("tbody tr", input.parentElement);
  const texts = rows.map((row) => all("td", row).map((cell) => cell.textContent).join(" ").toLowerCase());
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
  });
}

// A test holds a node when one of its marks lies within the span of that node's leaves.
function setUpTree(view) {
  const nodes = all(".node", view);
  const tests = all(".test", view);
  const marks = new Map(tests.map((test) => {
    const path = test.querySelector("path").getAttribute("d");
    return [test, [...path.matchAll(/M(\d+)/g)].map((found) => Number(found[1]))];
  }));
  const holds = (test, node) => {
    const [left, right] = [Number(node.dataset.left), Number(node.dataset.right)];
    return marks.get(test).some((x) => left <= x && x < right);
  };

  for (const test of tests) {
    whenChosen(test, () => {
      const chosen = !test.classList.contains("chosen");
      for (const other of tests) other.classList.toggle("chosen", chosen && other === test);
      for (const node of nodes) node.classList.toggle("lit", chosen && holds(test, node));
    });
  }
  for (const node of nodes) {
    whenChosen(node, () => {
      node.classList.toggle("chosen");
      const wanted = all(".node.chosen", view);
      for (const test of tests) test.hidden = !wanted.every((each) => holds(test, each));
      const count = tests.filter((test) => !test.hidden).length;
      view.querySelector("output").textContent = wanted.length ? `${count} of ${tests.length} tests` : "";
    });
  }
}

function setUpMachine(view) {
  const drawing = view.querySelector(".drawing");
  if (!drawing) return;
  const edges = all(".edge", drawing);
  const mark = (name, ids) => edges.forEach((edge) => edge.classList.toggle(name, ids.includes(edge.id)));
  const pathOf = (test) => test.dataset.path.split(" ");

  for (const test of all("details", view)) {
    test.addEventListener("toggle", () => {
      const open = test.open ? test : view.querySelector("details[open]");
      drawing.classList.toggle("tracing", Boolean(open));
      mark("lit", open ? pathOf(open) : []);
    });
    all("tbody tr", test).forEach((step, index) => {
      step.addEventListener("mouseenter", () => mark("current", [pathOf(test)[index]]));
      step.addEventListener("mouseleave", () => mark("current", []));
    });
  }
}

function setUpZoom(button) {
  button.addEventListener("click", () => {
    const zoomed = button.parentElement.classList.toggle("zoomed");
    button.setAttribute("aria-pressed", zoomed);
    button.textContent = zoomed ? "Fit" : "Full size";
  });
}

function tipFor(element) {
  if (!element.matches(".heat_map rect")) return element.dataset.tip;
  const map = element.parentElement;
  const label = (side, axis) => map.querySelector(`[data-${side}="${element.getAttribute(axis)}"]`).textContent;
  const count = Number(element.dataset.count);
  const kind = element.getAttribute("class").replace("unasked", "not asked for");
  const verdict = count ? `in ${count} test${count === 1 ? "" : "s"}` : kind;
  return `${label("column", "x")}\n${label("row", "y")}\n${verdict}`;
}

const tip = document.getElementById("tip");
document.body.addEventListener("mousemove", (event) => {
  const text = tipFor(event.target);
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
});

all(".listing input").forEach(setUpFilter);
all(".tree_view .with-tests").forEach(setUpTree);
all(".machine_view").forEach(setUpMachine);
all(".zoom").forEach(setUpZoom);
