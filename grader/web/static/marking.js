// The marking page: comments beside their lines, saved comments, and keys.
const form = document.getElementById("marking");
const writing = document.getElementById("writing");
const { comment, line, cell, file, anchor } = form.elements;
const home = writing.nextElementSibling;

function set(field, value) {
  if (!field) return; // only a notebook has cells
  field.value = value;
  field.dispatchEvent(new Event("input"));
}

function moveTo(row) {
  set(line, row.firstElementChild.textContent);
  set(cell, row.parentElement.dataset.cell ?? "");
  set(file, row.closest("[data-file]").dataset.file);
  anchor.value = row.id;
  row.after(writing);
}

function commentAt(row) {
  const staysPut = comment.value.trim() && row.nextElementSibling !== writing;
  document.getElementById("stays").hidden = !staysPut;
  if (!staysPut) moveTo(row);
  comment.focus();
}

form.addEventListener("click", ({ target }) => {
  if (target.matches("[data-file] .line > :first-child")) commentAt(target.parentElement);
  if (target.matches("[data-reuse]")) {
    set(comment, comment.value + (comment.value && " ") + target.textContent);
    comment.focus();
  }
});

const go = (where) => form.querySelector(`[name=go][value=${where}]`)?.click();
const KEYS = {
  n: () => go("next"),
  p: () => go("previous"),
  u: () => go("unmarked"),
  c: () => comment.focus(),
  m: () => form.querySelector(".criterion input")?.select(),
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isInField = target.matches("textarea, select, input:not([type=checkbox])");
  const item = !isInField && /^[1-9]$/.test(key) && form.querySelector(`[name=item][aria-keyshortcuts="${key}"]`);
  const action = item ? () => item.click() : (!isInField || target.closest(".criterion")) && KEYS[key];
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    form.requestSubmit();
  } else if (key === "Escape") {
    target.blur();
    if (!comment.value) set(line, ""), set(cell, ""), home.before(writing);
  } else if (action && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    action();
  }
});

// Text that has come back, after an error or a reload, goes to where it was typed.
const typedAt = comment.value && document.getElementById(`${cell?.value ? `C${cell.value}` : ""}L${line.value}-${file.value.replaceAll(" ", "_")}`);
if (typedAt) moveTo(typedAt);
else if (!comment.value) set(line, ""), set(cell, "");
