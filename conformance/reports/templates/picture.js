// A narrow bar cuts its text off.
document.addEventListener("mouseover", ({ target }) => {
  if (target.matches(".lane i, .lane > b")) target.title = target.textContent;
});
