// A button's `data-copy` selects a link or a text of its case or finding.
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return copied;
  }
}

for (const button of all("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const source = button.closest("[id]").querySelector(button.dataset.copy);
    const status = document.querySelector(".copied");
    const copied = await copy(source.href ?? source.textContent);
    status.textContent = copied ? "Copied." : "The browser refused to copy. Select the text, and copy it by hand.";
    clearTimeout(status.timer);
    status.timer = setTimeout(() => status.replaceChildren(), copied ? 2000 : 6000);
  });
}
