// Sorts, searches and pages each long table. Cells arrive formatted, and are only ever set as text.
"use strict";

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// A number for each cell to sort by; NaN for an empty one.
function sortKeys(cells, isText) {
  if (!isText) return cells.map((cell) => parseFloat(cell.replaceAll(",", "")));
  const distinct = [...new Set(cells)].sort(new Intl.Collator("en", { numeric: true }).compare);
  const ranks = new Map(distinct.map((cell, rank) => [cell, cell ? rank : NaN]));
  return cells.map((cell) => ranks.get(cell));
}

async function enliven(box) {
  const columns = await unpack(box.querySelector("script").textContent);
  const headings = [...box.querySelectorAll("th")];
  const search = box.querySelector("input");
  const [previous, next] = box.querySelectorAll("[data-step]");
  const size = Number(box.dataset.pageRows);
  const everyRow = columns[0].map((_, row) => row);
  let order = everyRow, matches = everyRow, start = 0, lines = null;

  function show() {
    const body = box.querySelector("tbody");
    body.replaceChildren();
    for (const row of matches.slice(start, start + size)) {
      const line = body.insertRow();
      columns.forEach((cells, column) => {
        const cell = line.insertCell();
        cell.className = headings[column].className;
        cell.textContent = cells[row];
        if (cell.className === "bar") cell.style.setProperty("--share", cells[row] || "0%");
      });
    }
    const end = Math.min(start + size, matches.length);
    const [from, to, total] = [start + 1, end, matches.length].map((n) => n.toLocaleString("en"));
    box.querySelector("[role=status]").textContent =
      end ? `${from} to ${to} of ${total} ${box.dataset.rows}` : "Nothing matches.";
    previous.hidden = next.hidden = matches.length <= size;
    previous.disabled = start === 0;
    next.disabled = end === matches.length;
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) {
      lines ??= everyRow.map((row) => columns.map((cells) => cells[row]).join("\n").toLowerCase());
    }
    matches = order.filter((row) => words.every((word) => lines[row].includes(word)));
    start = 0;
    show();
  }

  function sort(heading, column) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    const keys = sortKeys(columns[column], heading.className === "text");
    const blank = (row) => Number.isNaN(keys[row]);
    order = [...everyRow].sort((a, b) => blank(a) - blank(b) || sign * (keys[a] - keys[b]) || 0);
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    filter();
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sort(heading, column));
  });
  for (const button of [previous, next]) {
    button.addEventListener("click", () => {
      start += size * Number(button.dataset.step);
      show();
    });
  }
  search.addEventListener("input", filter);
  search.hidden = false;
  show();
}

document.querySelectorAll("[data-page-rows]").forEach(enliven);
