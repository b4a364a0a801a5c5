// Keeps what the reader sees in the address: #TARGET?verdict=fail&text=pod&open=ID&closed=ID.
// All of it is in the fragment, since the query may be a signature of the server that holds the page.
const folds = new Map(all("details").map((fold) => [fold.closest("[id]"), fold]));
const openAtFirst = new Set(all("details[open]"));
let target = null;

function address() {
  const values = currentFilter();
  for (const [owner, fold] of folds) {
    if (owner !== target && fold.open !== openAtFirst.has(fold)) values.append(fold.open ? "open" : "closed", owner.id);
  }
  const query = String(values);
  const fragment = encodeURIComponent(target?.id ?? "").replaceAll("%2F", "/") + (query && `?${query}`);
  return location.href.split("#")[0] + (fragment && `#${fragment}`);
}

function parse(hash) {
  const [, id, query] = hash.match(/^#?([^?]*)(.*)/);
  const values = new URLSearchParams(query);
  try {
    return [document.getElementById(decodeURIComponent(id)), values];
  } catch {
    return [null, values]; // cut off inside an escape
  }
}

function reveal(element) {
  target = element;
  if (!target) return;
  if (target.closest(".out")) setFilter(new URLSearchParams());
  if (folds.has(target)) folds.get(target).open = true;
  const focused = target.querySelector(":scope > summary") ?? Object.assign(target, { tabIndex: -1 });
  focused.focus({ preventScroll: true });
  target.scrollIntoView();
}

function restore() {
  const [element, values] = parse(location.hash);
  setFilter(values);
  for (const [{ id }, fold] of folds) {
    fold.open = openAtFirst.has(fold) ? !values.getAll("closed").includes(id) : values.getAll("open").includes(id);
  }
  reveal(element);
}

// A link's `data-filter` takes the place of the whole filter.
function follow(link) {
  if ("filter" in link.dataset) setFilter(new URLSearchParams(link.dataset.filter));
  reveal(parse(link.hash)[0]);
  if (address() !== location.href) history.pushState(null, "", address());
}

function toggle(fold) {
  const owner = fold.closest("[id]");
  fold.open = !fold.open;
  if (fold.open) target = owner;
  else if (target === owner) target = null;
  history.replaceState(null, "", address());
}

document.addEventListener("click", (event) => {
  const clicked = event.target.closest("a[href^='#'], summary");
  if (!clicked || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (clicked.matches("a")) follow(clicked);
  else toggle(clicked.parentElement);
});
form.addEventListener("input", () => {
  if (!target?.matches("[data-verdicts]:not(.out)")) target = null;
  history.replaceState(null, "", address());
});
addEventListener("hashchange", restore);
restore();
