// Keeps what the reader is at out from under a sticky bar. The bars wrap, so the style sheets are told their sizes.
function measureBars() {
  const { style } = document.documentElement;
  style.setProperty("--bar-height", `${document.querySelector("thead")?.offsetHeight ?? form.offsetHeight}px`);
  style.setProperty("--bar-width", `${document.querySelector("thead td")?.offsetWidth ?? 0}px`);
}

measureBars();
new ResizeObserver(measureBars).observe(document.querySelector("thead") ?? form);
// By itself a browser leaves an element where it is, if any of it lies inside the window.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
});
// A list that shrinks would take its filter out of the window, or leave its first matches above it.
form.addEventListener("input", () => {
  if (form.parentElement.getBoundingClientRect().top < 0) form.parentElement.scrollIntoView();
});
