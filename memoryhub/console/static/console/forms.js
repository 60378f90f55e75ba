"use strict";

// Keeps an operator's work through a second click, an ended session, and a change of theme or language.

const SECOND_CLICK_MS = 2000;
const DRAFT = "draft";
// Only the pages of a project have it. The sign-in page and the error pages do not.
const main = document.querySelector("main[data-user]");

// A form is sent once. The pause ends by itself, since a download leaves the page where it is.
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  const staysHere = event.submitter?.formMethod === "dialog" || form.matches(".preferences, [method=dialog]");
  if (event.defaultPrevented || staysHere) return;
  const control = event.submitter ?? form;
  if (event.timeStamp - (sentAt.get(control) ?? -Infinity) < SECOND_CLICK_MS) event.preventDefault();
  else sentAt.set(control, event.timeStamp);
});

// The theme needs no new page. The language does, unless this one answered a form and cannot be asked for again.
let languageChanged = false;
document.addEventListener("submit", (event) => {
  const { target: form, submitter: choice } = event;
  if (!form.matches(".preferences")) return;
  languageChanged = choice.name === "language" && !main?.matches("[data-posted]");
  if (languageChanged) return;
  event.preventDefault();
  if (choice.name === "theme") document.documentElement.dataset.theme = choice.value;
  else document.getElementById("language-later").hidden = false;
  for (const button of choice.parentElement.children) button.ariaPressed = button === choice ? "true" : null;
  const body = new URLSearchParams(new FormData(form, choice));
  fetch(form.action, { method: "POST", body, redirect: "manual", keepalive: true });
});

function fieldsOf(form) {
  const kept = "textarea, select, input:not([type=password], [type=file], [name=csrfmiddlewaretoken])";
  return [...form.querySelectorAll(kept)].filter((field) => field.name);
}

function isTicked(field) {
  return field.matches("[type=checkbox], [type=radio]");
}

function placeOf(form) {
  const action = new URL(form.getAttribute("action") ?? "", location.href).pathname;
  return `${action} ${[...new Set(fieldsOf(form).map((field) => field.name))]}`;
}

// Hidden fields are kept too, so that a colleague's edit in the meantime is still noticed.
function draftOf(form) {
  const given = fieldsOf(form).filter((field) => !isTicked(field) || field.checked);
  return {
    place: placeOf(form),
    values: given.map((field) => [field.name, field.value]),
    text: form.querySelector("textarea")?.value ?? "",
  };
}

function putBack({ place, values, text }) {
  const form = [...main.querySelectorAll("form")].find((candidate) => placeOf(candidate) === place);
  if (!form) {
    const notice = document.getElementById("unsent");
    if (text) notice.querySelector(".said").textContent = text;
    notice.hidden &&= !text;
    return;
  }
  for (const field of fieldsOf(form)) {
    const own = values.filter(([name]) => name === field.name).map(([, value]) => value);
    if (isTicked(field)) field.checked = own.includes(field.value);
    else if (field.multiple) for (const option of field.options) option.selected = own.includes(option.value);
    else if (own.length) field.value = own[0];
  }
  form.querySelector(".field :is(input, textarea, select)")?.dispatchEvent(new Event("input", { bubbles: true }));
  touched.add(form);
}

// A draft is held in the tab until the next page of a project, and is put back only after an interruption.
const touched = new Set();
document.addEventListener("input", ({ target }) => target.form && touched.add(target.form));
document.addEventListener("submit", ({ target }) => target.querySelector("textarea") && touched.add(target));

window.addEventListener("pagehide", () => {
  const forms = [...touched].filter((form) => main?.contains(form));
  if (!forms.length) return;
  const draft = { user: main.dataset.user, page: location.pathname, forms: forms.map(draftOf) };
  sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, interrupted: languageChanged }));
});

// Whoever signs out leaves nothing in the tab.
document.addEventListener("submit", ({ target }) => target.matches("[data-sign-out]") && touched.clear());

function resume() {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (!draft) return;
  if (!main) {
    sessionStorage.setItem(DRAFT, JSON.stringify({ ...draft, interrupted: true }));
    document.querySelector("a[data-resume]")?.setAttribute("href", draft.page);
    return;
  }
  sessionStorage.removeItem(DRAFT);
  if (draft.interrupted && draft.user === main.dataset.user && draft.page.startsWith(location.pathname)) {
    draft.forms.forEach(putBack);
  }
}

document.addEventListener("DOMContentLoaded", resume);
window.addEventListener("pageshow", (event) => event.persisted && resume());
