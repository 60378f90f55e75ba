"use strict";

// An element with data-key="x" is pressed by that key, or focused if it is a field.
const FIELDS = "input:not([type=checkbox], [type=radio]), textarea, select";
const IME_KEY_CODE = 229;

function isTyping(event) {
  return event.isComposing || event.keyCode === IME_KEY_CODE || event.target.matches(FIELDS);
}

// A full-width "１" or "？" from a Chinese keyboard layout is the same key.
document.addEventListener("keydown", (event) => {
  if (isTyping(event) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = (event.key ?? "").normalize("NFKC");
  const scope = document.querySelector("dialog[open]") ?? document;
  const target = [...scope.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key);
  if (!target) return;
  event.preventDefault();
  if (target.matches(FIELDS)) target.focus();
  else target.click();
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("textarea") || event.isComposing || event.keyCode === IME_KEY_CODE) return;
  if (event.key === "Escape") event.target.blur();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});

const CLICKS = {
  open: (button) => document.getElementById(button.dataset.open).showModal(),
  print: () => window.print(),
  copy: async (button) => {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source);
    // There is no clipboard over plain HTTP; the selection is then left for the operator to copy.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(source.textContent);
    button.classList.add("copied");
  },
};

document.addEventListener("click", (event) => {
  for (const [name, act] of Object.entries(CLICKS)) {
    const button = event.target.closest(`[data-${name}]`);
    if (button) act(button);
  }
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-select-all]")) return;
  for (const box of target.form.querySelectorAll("tbody [type=checkbox]")) box.checked = target.checked;
});

// An answer goes as soon as its question is changed, so that nobody acts on the wrong one.
document.addEventListener("input", ({ target }) => {
  const answer = target.form?.dataset.answeredIn;
  if (!answer) return;
  htmx.trigger(target.form, "htmx:abort");
  document.getElementById(answer).replaceChildren();
});

// A search starts once an IME has committed its characters, not on the letters typed towards them.
for (const name of ["input", "compositionend"]) {
  document.addEventListener(name, (event) => {
    if (!event.isComposing) event.target.closest("#filters")?.dispatchEvent(new Event("filter"));
  });
}

// Search words stay out of the address, so after "back" the browser restores the field but not its results.
window.addEventListener("pageshow", () => {
  setTimeout(() => {
    const search = document.querySelector("#filters [type=search]");
    if (search && search.value !== search.defaultValue) search.form.dispatchEvent(new Event("filter"));
  });
});

// A page that refreshes itself rests while it is hidden, or while the keyboard is inside it.
document.addEventListener("htmx:beforeRequest", (event) => {
  const live = event.target.matches("[data-live]");
  if (live && (document.hidden || event.target.querySelector(":focus-visible"))) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", (event) => {
  document.getElementById("offline").hidden = Boolean(event.detail.successful);
});
