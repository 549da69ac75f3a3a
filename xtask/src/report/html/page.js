// Builds the grid and the search from the table that table.rs packs. Text is only ever set as text.
"use strict";

const PAGE_OF_CHECKS = 100;
const MOST_COLUMNS = 160;
// A cell must not tell its state by colour alone.
const MARKS = { bad: "×", notice: "!", accepted: "a", quiet: "–" };

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

async function unpack() {
  const bytes = Uint8Array.from(atob(document.getElementById("table").textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function checksOf(table) {
  const read = (steps) => {
    let index = 0;
    return steps.map((step) => table.texts[(index += step)] ?? "");
  };
  return table.profiles.flatMap((profile) => {
    const [names, notes, sources] = [profile.names, profile.notes, profile.sources].map(read);
    const listings = profile.listings.map((sides) => sides.map(read));
    return names.map((name, row) => ({
      name, row, listings,
      profile: profile.name,
      state: profile.states[row],
      note: notes[row],
      source: sources[row],
    }));
  });
}

// The first two segments of a name, or only the first where that would make too many columns.
function nameColumns(checks) {
  const names = [...new Set(checks.map((check) => check.name))];
  let columnOf;
  for (const segments of [2, 1, 0]) {
    const column = (name) => name.split("/").slice(0, segments).join("/") || "all";
    columnOf = new Map(names.map((name) => [name, column(name)]));
    if (new Set(columnOf.values()).size <= MOST_COLUMNS) break;
  }
  for (const check of checks) check.column = columnOf.get(check.name);
}

function listing(title, texts, sides) {
  if (texts.every((text) => !text)) return [];
  if (texts.length === 1) return [make("h3", {}, title), make("pre", {}, texts[0])];
  const lines = texts.map((text) => text.split("\n"));
  const cells = lines.map((own, side) => {
    const other = new Set(lines[1 - side]);
    const line = (text) => make("div", { className: other.has(text) ? "" : ["removed", "added"][side] }, text);
    return make("td", {}, ...own.map(line));
  });
  const heads = sides.map((side) => make("th", {}, `${title}, ${side}`));
  return [make("table", { className: "sides" }, make("tr", {}, ...heads), make("tr", {}, ...cells))];
}

function entry(table, check) {
  const [label, tone] = table.legend[check.state];
  const badge = make("span", { className: `badge ${tone}` }, label);
  const id = make("code", {}, `${check.name}@${check.profile}`);
  const summary = make("summary", {}, badge, " ", id, " ", make("small", {}, check.note.split("\n")[0]));
  const details = make("details", { className: "entry" }, summary);
  const fill = () => {
    const [assembly, ir] = check.listings.map((sides) => sides.map((texts) => texts[check.row]));
    details.append(
      ...listing("result", [check.note]),
      ...listing("source", [check.source]),
      ...listing("assembly", assembly, table.sides),
      ...listing("LLVM IR", ir, table.sides),
    );
    if (!table.complete && !ir[0]) {
      details.append(make("p", {}, "Some code is left out to keep the page small. A narrower run has it all."));
    }
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function showChecks(table, checks) {
  const list = document.getElementById("checks");
  const sorted = checks.toSorted((a, b) => b.state - a.state);
  let shown = 0;
  const more = make("button", {}, "Show more");
  more.onclick = () => {
    more.before(...sorted.slice(shown, (shown += PAGE_OF_CHECKS)).map((check) => entry(table, check)));
    more.hidden = shown >= sorted.length;
  };
  list.replaceChildren(more);
  more.onclick();
}

function showGrid(table, checks) {
  const rows = Map.groupBy(checks, (check) => check.profile);
  const columns = [...new Set(checks.map((check) => check.column))].sort();
  const cell = (inside) => {
    if (!inside) return make("td", {});
    const states = [...Map.groupBy(inside, (check) => check.state)].sort(([a], [b]) => b - a);
    const counts = states.map(([state, those]) => `${those.length} ${table.legend[state][0]}`).join(", ");
    const title = `${inside[0].column} on ${inside[0].profile}: ${counts}`;
    const tone = table.legend[states[0][0]][1];
    const button = make("button", { className: tone, title, ariaLabel: title }, MARKS[tone] ?? "");
    button.onclick = () => {
      document.querySelector("#grid [aria-pressed]")?.removeAttribute("aria-pressed");
      button.ariaPressed = "true";
      document.getElementById("found").textContent = title;
      showChecks(table, inside);
      document.getElementById("found").scrollIntoView({ block: "center", behavior: "smooth" });
    };
    return make("td", {}, button);
  };
  const heads = columns.map((column) => make("th", { scope: "col" }, make("span", {}, column)));
  const body = [...rows].map(([profile, own]) => {
    const cells = Map.groupBy(own, (check) => check.column);
    return make("tr", {}, make("th", { scope: "row" }, profile), ...columns.map((column) => cell(cells.get(column))));
  });
  const head = make("thead", {}, make("tr", {}, make("td", {}), ...heads));
  document.getElementById("grid").replaceChildren(make("table", {}, head, make("tbody", {}, ...body)));
}

async function main() {
  const table = await unpack();
  const checks = checksOf(table);
  nameColumns(checks);
  const search = document.getElementById("search");
  let onlyState = null;

  const refresh = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const haystack = (check) => (check.haystack ??= `${check.name}@${check.profile} ${check.note}`.toLowerCase());
    const matches = (check) =>
      (onlyState ?? check.state) === check.state && words.every((word) => haystack(check).includes(word));
    const found = checks.filter(matches);
    const isNarrowed = words.length > 0 || onlyState !== null;
    showGrid(table, found);
    showChecks(table, isNarrowed ? found : []);
    const count = `${found.length.toLocaleString("en")} ${found.length === 1 ? "check" : "checks"}`;
    document.getElementById("found").textContent = isNarrowed ? `${count} found` : `${count}. Click a cell to see its own.`;
  };

  const present = new Set(checks.map((check) => check.state));
  const buttons = [...present].sort((a, b) => b - a).map((state) => {
    const [label, tone] = table.legend[state];
    const button = make("button", { className: `badge ${tone}`, title: "Show only these" }, label);
    button.onclick = () => {
      onlyState = onlyState === state ? null : state;
      for (const other of buttons) other.ariaPressed = String(other === button && onlyState !== null);
      refresh();
    };
    return button;
  });
  document.getElementById("legend").append(...buttons);
  let timer;
  search.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 150);
  };
  refresh();
}

main().catch((error) => (document.getElementById("found").textContent = `The table of checks cannot be shown: ${error}`));
