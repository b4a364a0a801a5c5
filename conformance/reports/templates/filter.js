// Narrows the rows that have `data-verdicts`. Without scripts the page shows everything, and has no filter.
const form = document.querySelector(".filters");
const all = (selector) => [...document.querySelectorAll(selector)];

function currentFilter() {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
}

function setFilter(values) {
  form.reset();
  for (const name of new FormData(form).keys()) {
    const field = form.elements[name];
    field.value = values.get(name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  applyFilter();
}

function applyFilter() {
  const { verdict, level, finding, text = "" } = Object.fromEntries(currentFilter());
  const words = text.toLowerCase().split(/\s+/);
  for (const row of all("[data-verdicts]")) {
    const matches =
      (!verdict || row.dataset.verdicts.split(" ").includes(verdict)) &&
      (!level || row.dataset.level === level) &&
      (!finding || row.dataset.findings.split(" ").includes(finding)) &&
      words.every((word) => row.dataset.text.toLowerCase().includes(word));
    row.classList.toggle("out", !matches);
  }
  for (const group of all("[data-group]")) {
    group.classList.toggle("out", !group.querySelector("[data-verdicts]:not(.out)"));
  }
  document.querySelector(".nothing").hidden = all("[data-verdicts]:not(.out)").length > 0;
}

form.hidden = false;
form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
