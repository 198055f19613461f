// The marking page: comments beside their lines, saved comments, and keys.
const form = document.getElementById("marking");
const writing = document.getElementById("writing");
const { comment, line, file, anchor } = form.elements;
const home = writing.nextElementSibling;
let isUnsaved = "unsaved" in form.dataset;

function commentAt(row) {
  line.value = row.firstElementChild.textContent;
  file.value = row.parentElement.dataset.file;
  anchor.value = row.id;
  row.after(writing);
  comment.focus();
}

form.addEventListener("click", ({ target }) => {
  if (target.matches("[data-file] .line > :first-child")) commentAt(target.parentElement);
  if (target.matches("[data-reuse]")) {
    comment.value += (comment.value && " ") + target.textContent;
    isUnsaved = true;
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
  const isTyping = target.matches("textarea, select, input") && !target.closest(".criterion");
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    form.requestSubmit();
  } else if (key === "Escape") {
    target.blur();
    if (!comment.value) (line.value = ""), home.before(writing);
  } else if (key in KEYS && !(isTyping || event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS[key]();
  }
});

form.addEventListener("input", () => (isUnsaved = true));
form.addEventListener("submit", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
