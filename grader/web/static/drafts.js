// Typed text is kept in this browser, for this person and this page, until it has been saved.
// So it outlasts a reload, an error, a lost connection and being signed out.
const { person, outcome } = document.body.dataset;
const KEEP_MS = 7 * 86400e3;
const fields = [...document.querySelectorAll("form[data-draft] :is(textarea, select, input:not([type]), [type=text], [data-draft-too])")];
const keyOf = (field) => `draft ${person} ${field.form.dataset.draft} ${field.name} ${field.type === "checkbox" ? field.value : ""}`;
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const savedValue = (field) => field.dataset.saved ?? (field.type === "checkbox" ? field.defaultChecked : field.defaultValue ?? "");

function keep(field) {
  const [value, over] = [valueOf(field), savedValue(field)];
  if (value === over) localStorage.removeItem(keyOf(field));
  else localStorage.setItem(keyOf(field), JSON.stringify({ value, over, time: Date.now() }));
}

function forgetWhatWasSaved() {
  const sent = JSON.parse(sessionStorage.getItem("sent") ?? "{}");
  sessionStorage.removeItem("sent");
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith("draft "))) {
    const draft = localStorage.getItem(key);
    if ((outcome === "saved" && sent[key] === draft) || JSON.parse(draft).time < Date.now() - KEEP_MS) localStorage.removeItem(key);
  }
}

function restore() {
  const notes = new Map();
  for (const field of fields) {
    const draft = JSON.parse(localStorage.getItem(keyOf(field)));
    if (!draft || draft.value === valueOf(field)) continue;
    const now = savedValue(field);
    field[field.type === "checkbox" ? "checked" : "value"] = draft.value;
    field.closest("details")?.setAttribute("open", "");
    if (field.matches("select, [name=line], [name=cell], [type=hidden]")) continue;
    const clash = now === draft.over ? "" : ` Meanwhile, ${field.dataset.name ?? "one field"} has been saved as ${now || "empty"}. Saving changes that.`;
    notes.set(field.form, (notes.get(field.form) ?? "What you had typed here is back. It is not saved yet.") + clash);
  }
  for (const [form, text] of notes) {
    form.prepend(Object.assign(document.createElement("p"), { className: "notice warn", role: "status", textContent: text }));
  }
}

try {
  if (outcome !== "asking") forgetWhatWasSaved();
  restore();
  for (const field of fields) field.addEventListener("input", () => keep(field));
  addEventListener("submit", ({ target, submitter }) => {
    if (outcome === "asking") return; // the form that led here is still to be saved
    const sent = submitter?.matches("[data-saves-nothing]") ? [] : fields.filter((field) => field.form === target);
    sessionStorage.setItem("sent", JSON.stringify(Object.fromEntries(sent.map((field) => [keyOf(field), localStorage.getItem(keyOf(field))]))));
  });
} catch {
  // This browser stores nothing, so it asks before the page is left.
  let isUnsaved = false;
  addEventListener("input", () => (isUnsaved = true));
  addEventListener("submit", () => (isUnsaved = false));
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
}
