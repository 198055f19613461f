const section = document.getElementById("students");
const body = section.querySelector("tbody");
const search = section.querySelector("input");
const headers = [...section.querySelectorAll("thead th")];
const rows = [...body.rows];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = rows.map((row) => plain(`${row.textContent} ${row.dataset.email}`));
const collator = new Intl.Collator(undefined, { numeric: true });

function filter() {
  const words = plain(search.value).split(/\s+/);
  rows.forEach((row, i) => (row.hidden = !words.every((word) => texts[i].includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  section.querySelector("[role=status]").textContent = `${shown} of ${rows.length} shown`;
}

function compare(a, b) {
  if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
  return collator.compare(a.textContent, b.textContent);
}

function sort(header, column) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.replaceChildren();
  body.append(...[...rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

headers.forEach((header, column) => header.querySelector("button").addEventListener("click", () => sort(header, column)));
search.addEventListener("input", filter);
search.parentElement.hidden = false;
filter();
