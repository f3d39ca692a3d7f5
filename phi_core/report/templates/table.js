// The table of galaxies. rows.js defines PHI_ROWS: {columns, concern, threshold, pages}, with values by column.
// Only one page of rows is ever in the document, and text only ever enters it as text.
"use strict";

const PAGE = 15;
const { columns, concern, threshold, pages } = PHI_ROWS;
const ids = columns[0].values;
const byId = (id) => document.getElementById(id);
const state = { sorted: null, descending: false, start: 0, rows: [] };

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function containing(column, text) {
  column.lower ??= column.values.map((value) => (value ?? "").toLowerCase());
  const wanted = text.toLowerCase();
  return (row) => column.lower[row].includes(wanted);
}

function numberTest(text) {
  const range = text.split("..");
  if (range.length === 2) {
    const [low, high] = [Number(range[0] || -Infinity), Number(range[1] || Infinity)];
    return (value) => value >= low && value <= high;
  }
  const [, sign, rest] = text.match(/^([<>]?=?)(.*)$/);
  const limit = Number(rest);
  const equal = sign !== "<" && sign !== ">";
  return (value) => (equal && value === limit) || (sign[0] === "<" && value < limit) || (sign[0] === ">" && value > limit);
}

function matching(column, text) {
  if (!column.numeric) return containing(column, text);
  const test = numberTest(text);
  return (row) => column.values[row] !== null && test(column.values[row]);
}

function filters() {
  const tests = columns.filter((c) => c.filter.value.trim()).map((c) => matching(c, c.filter.value.trim()));
  const search = byId("search").value.trim();
  if (search) {
    const anywhere = columns.filter((c) => !c.numeric).map((c) => containing(c, search));
    tests.push((row) => anywhere.some((test) => test(row)));
  }
  if (byId("worst").checked) tests.push((row) => concern[row] >= threshold);
  return tests;
}

function ordering(values, descending) {
  return (a, b) => {
    const [x, y] = [values[a], values[b]];
    if (x === null || y === null) return (x === null) - (y === null); // blanks go last either way
    return (descending ? -1 : 1) * ((x > y) - (x < y));
  };
}

function select() {
  const tests = filters();
  state.rows = Array.from(ids.keys()).filter((row) => tests.every((test) => test(row)));
  if (state.sorted) state.rows.sort(ordering(state.sorted.values, state.descending));
  else if (byId("worst").checked) state.rows.sort(ordering(concern, true));
  for (const column of columns) {
    column.heading.ariaSort = column !== state.sorted ? null : state.descending ? "descending" : "ascending";
  }
  show(0);
}

function idCell(row) {
  const id = ids[row];
  if (row in pages) return element("a", { href: pages[row] }, id);
  const quoted = /^[\w.+-]+$/.test(id) ? id : `'${id.replaceAll("'", "'\\''")}'`;
  const command = element("code", {}, `phi show OUT ${id.startsWith("-") ? "-- " : ""}${quoted}`);
  return element("button", { onclick: () => byId("hint").replaceChildren("To draw this galaxy, run ", command) }, id);
}

function cell(column, row) {
  const value = column.values[row] ?? "";
  if (column.numeric) return element("td", { className: "number" }, value);
  return element("td", { title: value }, column === columns[0] ? idCell(row) : value);
}

function show(start) {
  const [total, rows] = [state.rows.length, state.rows.slice(start, start + PAGE)];
  const line = (row) =>
    element("tr", { className: concern[row] >= threshold ? "concern" : "" }, ...columns.map((c) => cell(c, row)));
  state.start = start;
  byId("catalogue").tBodies[0].replaceChildren(...rows.map(line));
  byId("count").textContent = total ? `${start + 1} to ${start + rows.length} of ${total}` : "No galaxy matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= total;
}

function sortBy(column) {
  state.descending = state.sorted === column && !state.descending;
  state.sorted = column;
  select();
}

for (const column of columns) {
  column.heading = element("th", { title: column.description }, element("button", { onclick: () => sortBy(column) }, column.label));
  column.filter = element("input", { oninput: select, ariaLabel: `Filter ${column.name}` });
}
byId("catalogue").tHead.append(
  element("tr", {}, ...columns.map((column) => column.heading)),
  element("tr", {}, ...columns.map((column) => element("th", {}, column.filter))),
);
byId("search").oninput = select;
byId("worst").onchange = () => {
  state.sorted = null;
  select();
};
byId("previous").onclick = () => show(state.start - PAGE);
byId("next").onclick = () => show(state.start + PAGE);
select();
