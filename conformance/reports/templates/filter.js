"use strict";
// Without this script the page shows everything, and has no filter.
const form = document.querySelector(".filters");
const all = (selector) => [...document.querySelectorAll(selector)];

function filter() {
  const { verdict, level, text } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/);
  for (const row of all("[data-verdicts]")) {
    const matches =
      (!verdict || row.dataset.verdicts.split(" ").includes(verdict)) &&
      (!level || row.dataset.level === level) &&
      words.every((word) => row.dataset.text.toLowerCase().includes(word));
    row.classList.toggle("out", !matches);
  }
  for (const group of all("[data-group]")) {
    group.classList.toggle("out", !group.querySelector("[data-verdicts]:not(.out)"));
  }
  document.querySelector(".nothing").hidden = all("[data-verdicts]:not(.out)").length > 0;
}

function search(text) {
  form.reset();
  form.elements.text.value = text;
  filter();
}

function revealLinkedCase() {
  const target = all("details").find(({ id }) => [id, encodeURIComponent(id)].includes(location.hash.slice(1)));
  if (!target) return;
  if (target.classList.contains("out")) search("");
  target.open = true;
  target.scrollIntoView();
}

form.hidden = false;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
for (const link of all("[data-rule]")) {
  link.addEventListener("click", () => search(link.dataset.rule));
}
// A narrow bar cuts its text off.
document.addEventListener("mouseover", ({ target }) => {
  if (target.matches(".lane i, .lane > b")) target.title = target.textContent;
});
addEventListener("hashchange", revealLinkedCase);
addEventListener("pageshow", filter);
revealLinkedCase();
