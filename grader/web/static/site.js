// Every page works without this script. It adds waiting, dropping files, and an early size check.
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

async function follow(box) {
  const [status, bar] = [box.querySelector("[role=status]"), box.querySelector("progress")];
  for (let wait = Number(box.dataset.wait); ; ) {
    await pause(wait);
    let news;
    try {
      const response = await fetch(box.dataset.poll);
      if (response.redirected || response.status === 404) return location.reload();
      news = await response.json();
    } catch {
      news = { text: "The site does not answer at the moment. Nothing is lost. Trying again.", wait: 3 };
    }
    if (news.done) return location.reload();
    if (status.textContent !== news.text) status.textContent = news.text;
    if ("fraction" in news) bar.value = news.fraction;
    wait = news.wait;
  }
}

function checkSize(form) {
  const input = form.querySelector("[type=file]");
  const limit = Number(form.dataset.megabytes);
  input.addEventListener("change", () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0) / 2 ** 20;
    const fix = "Choose only the files that are asked for, and leave out folders such as .venv.";
    input.setCustomValidity(size > limit ? `That is ${Math.ceil(size)} MB, and the limit is ${limit} MB. ${fix}` : "");
    if (size > limit) input.reportValidity();
  });
}

function takeDrops(zone) {
  const input = zone.querySelector("input");
  // Anywhere on the page, since a browser would otherwise leave it to show the file.
  addEventListener("dragover", (event) => (event.preventDefault(), zone.classList.add("over")));
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const hasFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
    if (hasFolder) input.setCustomValidity("That is a folder. Drop the files in it, or a zip of it.");
    input.reportValidity();
  });
}

document.querySelectorAll("[data-poll]").forEach(follow);
document.querySelectorAll("form[data-megabytes]").forEach(checkSize);
document.querySelectorAll(".drop").forEach(takeDrops);
document.getElementById("problem")?.focus();
